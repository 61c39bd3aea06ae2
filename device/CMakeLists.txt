gf_library(gf_device *.c *.cu)
target_link_libraries(gf_device PUBLIC gf_core ${CMAKE_DL_LIBS})
set_source_files_properties(no_cuda.c PROPERTIES
                            COMPILE_DEFINITIONS GF_WHY_NO_CUDA="${GF_WHY_NO_CUDA}")
