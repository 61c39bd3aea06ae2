# gf_check_nvcc(PROBLEM ADVICE) tries CMAKE_CUDA_COMPILER before enable_language(CUDA), whose failure
# would end the build. PROBLEM is a phrase, or empty if all is well. ADVICE is any further lines.

set(GF_OLDEST_NVCC 12.0) # the first with __vimin_s32_relu

# Compiles and links a small program, with the host compiler and the flags that CMake will pass.
function(gf_try_nvcc complaint)
  if(DEFINED ENV{CUDAHOSTCXX} AND NOT CMAKE_CUDA_COMPILER_LOADED)
    set(CMAKE_CUDA_HOST_COMPILER $ENV{CUDAHOSTCXX})
  endif()
  if(NOT DEFINED CMAKE_CUDA_FLAGS)
    set(CMAKE_CUDA_FLAGS $ENV{CUDAFLAGS})
  endif()
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND flags -ccbin=${CMAKE_CUDA_HOST_COMPILER})
  endif()
  if(GPUFILTER_CUDA_ARCH)
    list(APPEND flags -arch=sm_${GPUFILTER_CUDA_ARCH})
  else()
    list(APPEND flags -arch=sm_75)
  endif()

  set(directory ${PROJECT_BINARY_DIR}/CMakeFiles/nvcc)
  file(WRITE ${directory}/probe.cu [[
#include <cmath>
#include <functional>
#include <cub/version.cuh>
__global__ void kernel(const __grid_constant__ int) {}
int main() { kernel<<<1, 1>>>(0); }
]])
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} -std=c++17 ${flags} probe.cu -o probe
                  WORKING_DIRECTORY ${directory} RESULT_VARIABLE status
                  OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(status EQUAL 0)
    set(${complaint} "" PARENT_SCOPE)
  elseif(output MATCHES "[^\n]*(error|fatal)[^\n]*")
    set(${complaint} "${CMAKE_MATCH_0}" PARENT_SCOPE)
  else()
    string(STRIP "${output} (status ${status})" output)
    set(${complaint} "${output}" PARENT_SCOPE)
  endif()
endfunction()

function(gf_check_nvcc problem advice)
  set(${problem} "" PARENT_SCOPE)
  set(${advice} "" PARENT_SCOPE)
  if(NOT CMAKE_CUDA_COMPILER)
    set(${problem} "nvcc was not found" PARENT_SCOPE)
    return()
  endif()
  if(GF_WORKING_NVCC STREQUAL CMAKE_CUDA_COMPILER) # a failure is tried again, once it may be mended
    return()
  endif()

  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE banner ERROR_QUIET)
  set(another "\n  -DCMAKE_CUDA_COMPILER=PATH names another nvcc than ${CMAKE_CUDA_COMPILER}")
  if(NOT banner MATCHES "release ([0-9]+\\.[0-9]+)")
    set(${problem} "nvcc did not tell its version" PARENT_SCOPE)
    set(${advice} "${another}" PARENT_SCOPE)
    return()
  endif()
  set(version ${CMAKE_MATCH_1})
  if(version VERSION_LESS GF_OLDEST_NVCC)
    set(${problem} "nvcc ${version} is older than ${GF_OLDEST_NVCC}" PARENT_SCOPE)
    set(${advice} "${another}" PARENT_SCOPE)
    return()
  endif()

  gf_try_nvcc(complaint)
  set(another_host "\n  -DCMAKE_CUDA_HOST_COMPILER=PATH names another host compiler")
  if(NOT complaint)
    set(GF_WORKING_NVCC ${CMAKE_CUDA_COMPILER} CACHE INTERNAL "")
  elseif(complaint MATCHES "unsupported (GNU|clang) version")
    set(${problem} "nvcc ${version} does not support the host compiler" PARENT_SCOPE)
    set(${advice} "\n  ${complaint}${another_host}" PARENT_SCOPE)
  else()
    set(${problem} "nvcc ${version} could not compile a small program" PARENT_SCOPE)
    set(${advice} "\n  ${complaint}${another_host}${another}" PARENT_SCOPE)
  endif()
endfunction()
