gf_library(gf_core *.c)
target_link_libraries(gf_core PUBLIC Threads::Threads m)
