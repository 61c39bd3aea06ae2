add_library(gf_io INTERFACE)
target_link_libraries(gf_io INTERFACE gf_core)
