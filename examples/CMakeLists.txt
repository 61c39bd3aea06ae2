# A project of its own, which uses an installed gpufilter.
cmake_minimum_required(VERSION 3.22)
project(gpufilter_examples LANGUAGES C CXX)

find_package(gpufilter 0.1 REQUIRED)

add_executable(edges edges.c)
target_link_libraries(edges PRIVATE gpufilter::gpufilter)

# Not find_package(OpenCV), which on Debian needs all of OpenCV installed.
find_path(OPENCV_HEADERS opencv2/imgcodecs.hpp PATH_SUFFIXES opencv4)
find_library(OPENCV_CORE opencv_core)
find_library(OPENCV_IMGCODECS opencv_imgcodecs)
if(OPENCV_HEADERS AND OPENCV_CORE AND OPENCV_IMGCODECS)
  add_executable(mat mat.cpp)
  target_include_directories(mat SYSTEM PRIVATE ${OPENCV_HEADERS})
  target_link_libraries(mat PRIVATE gpufilter::gpufilter ${OPENCV_IMGCODECS} ${OPENCV_CORE})
endif()
