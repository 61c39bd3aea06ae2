gf_library(gf_engine */*.c)
target_link_libraries(gf_engine PUBLIC gf_filters gf_io)
