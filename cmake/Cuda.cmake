# Finds nvcc and sets GF_HAVE_CUDA. The runtime is linked statically and looks for the driver only
# when first used, so one binary serves machines with and without a GPU.

include(${CMAKE_CURRENT_LIST_DIR}/CheckNvcc.cmake)

set(GF_HAVE_CUDA OFF)
if(NOT GPUFILTER_CUDA)
  set(GF_WHY_NO_CUDA "CUDA was switched off")
  message(STATUS "gpufilter: ${GF_WHY_NO_CUDA}, so this build is CPU-only")
  return()
endif()

find_program(CMAKE_CUDA_COMPILER nvcc HINTS $ENV{CUDA_HOME}/bin /usr/local/cuda/bin)
gf_check_nvcc(GF_WHY_NO_CUDA advice)
if(GF_WHY_NO_CUDA)
  message(NOTICE "gpufilter: ${GF_WHY_NO_CUDA}, so this build is CPU-only${advice}")
  return()
endif()

set(CMAKE_CUDA_ARCHITECTURES OFF) # named below
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
set(GF_HAVE_CUDA ON)
add_compile_definitions(GF_HAVE_CUDA)

if(GPUFILTER_CUDA_ARCH)
  set(cuda_flags -gencode=arch=compute_${GPUFILTER_CUDA_ARCH},code=sm_${GPUFILTER_CUDA_ARCH})
else()
  # Machine code serves its whole major version; the PTX serves every other GPU after Turing.
  set(cuda_flags -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_80,code=sm_80
                 -gencode=arch=compute_80,code=compute_80 -gencode=arch=compute_80,code=sm_90)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND cuda_flags -gencode=arch=compute_80,code=sm_100 -gencode=arch=compute_80,code=sm_120)
  endif()
endif()

list(APPEND cuda_flags --fmad=false -Xfatbin=-compress-all -Xcompiler=-Wall,-Wextra,-ffp-contract=off)
if(GPUFILTER_WERROR)
  list(APPEND cuda_flags -Werror=all-warnings)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
