cmake_minimum_required(VERSION 3.22)
project(gpufilter VERSION 0.1.0 LANGUAGES C CXX)

option(GPUFILTER_CUDA "Build the CUDA kernels if nvcc is found" ON)
set(GPUFILTER_CUDA_ARCH "" CACHE STRING "One GPU architecture, such as 90; empty for Turing and newer")
option(GPUFILTER_OPENCV "Build the OpenCV module if OpenCV is found" ON)
option(GPUFILTER_TESTS "Build the tests if cmocka is found" ON)
option(GPUFILTER_BENCH "Build the benchmarks" OFF)
option(GPUFILTER_WERROR "Treat warnings as errors" OFF)
set(GPUFILTER_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

include(cmake/Compiler.cmake)
include(cmake/Cuda.cmake)
include(cmake/Library.cmake)

add_subdirectory(core)
add_subdirectory(io)

if(GPUFILTER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
