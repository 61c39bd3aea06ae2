gf_library(gf_filters *.c */*.c */*.cu)
target_link_libraries(gf_filters PUBLIC gf_core)
