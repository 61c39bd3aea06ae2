gf_library(gf_device *.c *.cu)
target_link_libraries(gf_device PUBLIC gf_core)
