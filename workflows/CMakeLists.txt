find_path(CJSON_HEADERS cjson/cJSON.h REQUIRED) # the library is loaded when settings are read

gf_library(gf_workflows */*.c)
target_include_directories(gf_workflows SYSTEM PRIVATE ${CJSON_HEADERS})
target_link_libraries(gf_workflows PUBLIC gf_engine)
