gf_library(gf_filters *.c */*.c */*.cu)
target_link_libraries(gf_filters PUBLIC gf_core)

# What a formula's kernel needs when it is compiled at run time, in the order of inclusion.
gf_embed_headers(gf_filters gf_kernel_headers
                 core/compiler.h core/error.h core/image.h core/pixel.h filters/expr/elementary.h
                 filters/expr/functions.h filters/expr/inputs.h filters/expr/frame.cuh)
target_link_libraries(gf_filters PUBLIC ${CMAKE_DL_LIBS})
