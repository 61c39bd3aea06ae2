file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(gpufilter ${sources})
target_compile_definitions(gpufilter PRIVATE GF_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpufilter PRIVATE gf_engine)
# Loading the C++ library, of which CUDA needs a few functions, would add half to the start-up time.
if(NOT GPUFILTER_SANITIZE)
  target_link_options(gpufilter PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
endif()
install(TARGETS gpufilter)
