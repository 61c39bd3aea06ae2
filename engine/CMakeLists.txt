find_library(CJSON_LIBRARY cjson REQUIRED)

gf_library(gf_engine *.c batch/*.c compare/*.c regress/*.c)
target_link_libraries(gf_engine PUBLIC gf_filters gf_io ${CJSON_LIBRARY})
