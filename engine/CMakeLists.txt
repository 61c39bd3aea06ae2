find_path(CJSON_HEADERS cjson/cJSON.h REQUIRED) # the library is loaded when settings are read

gf_library(gf_engine *.c batch/*.c compare/*.c regress/*.c)
target_include_directories(gf_engine SYSTEM PRIVATE ${CJSON_HEADERS})
target_link_libraries(gf_engine PUBLIC gf_filters gf_io)
