# A project of its own, which uses an installed gpufilter.
cmake_minimum_required(VERSION 3.22)
project(gpufilter_examples LANGUAGES C CXX)

find_package(gpufilter 0.1 REQUIRED)

add_executable(edges edges.c)
target_link_libraries(edges PRIVATE gpufilter::gpufilter)

include(OpenCV.cmake)
if(NOT OPENCV_PROBLEM)
  add_executable(mat mat.cpp)
  target_include_directories(mat SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
  target_link_libraries(mat PRIVATE gpufilter::gpufilter ${OPENCV_IMGCODECS_LIBRARY}
                        ${OPENCV_CORE_LIBRARY})
endif()
