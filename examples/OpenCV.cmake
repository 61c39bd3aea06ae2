# Finds OpenCV 4 or 5, and sets OPENCV_INCLUDE_DIR, OPENCV_CORE_LIBRARY and OPENCV_IMGCODECS_LIBRARY,
# or else OPENCV_PROBLEM. On Debian, find_package(OpenCV) would need all of OpenCV installed.
#
# The core library decides. Another version's headers would link too, but number the types otherwise.

# From a name such as libopencv_core.so.4.6.0 or libopencv_core.so.500. A static library's is empty.
function(opencv_major_of_library result library)
  file(REAL_PATH ${library} file)
  string(REGEX MATCH "\\.so\\.([0-9])[^/]*$" ending ${file})
  set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

function(opencv_major_of_headers result directory)
  set(line "")
  if(EXISTS ${directory}/opencv2/core/version.hpp)
    file(STRINGS ${directory}/opencv2/core/version.hpp line REGEX "define CV_VERSION_MAJOR")
  endif()
  string(REGEX MATCH "[0-9]+" major "${line}")
  set(${result} "${major}" PARENT_SCOPE)
endfunction()

function(find_opencv)
  find_library(OPENCV_CORE_LIBRARY opencv_core)
  if(OPENCV_CORE_LIBRARY)
    cmake_path(GET OPENCV_CORE_LIBRARY PARENT_PATH lib)
    find_library(OPENCV_IMGCODECS_LIBRARY opencv_imgcodecs PATHS ${lib} NO_DEFAULT_PATH NO_CACHE)
  endif()
  if(NOT OPENCV_CORE_LIBRARY OR NOT OPENCV_IMGCODECS_LIBRARY)
    set(OPENCV_PROBLEM "OpenCV was not found" PARENT_SCOPE)
    return()
  endif()

  opencv_major_of_library(major ${OPENCV_CORE_LIBRARY})
  set(folders opencv5 opencv4)
  if(major)
    set(folders opencv${major})
  endif()
  set(header opencv2/imgcodecs.hpp PATH_SUFFIXES ${folders} NO_CACHE)
  find_path(OPENCV_INCLUDE_DIR ${header} PATHS ${lib}/../include ${lib}/../../include NO_DEFAULT_PATH)
  find_path(OPENCV_INCLUDE_DIR ${header})
  opencv_major_of_headers(found "${OPENCV_INCLUDE_DIR}")
  if(NOT found OR (major AND NOT found EQUAL major))
    set(OPENCV_PROBLEM "the headers of ${OPENCV_CORE_LIBRARY} were not found" PARENT_SCOPE)
  endif()
  set(OPENCV_INCLUDE_DIR ${OPENCV_INCLUDE_DIR} PARENT_SCOPE)
  set(OPENCV_IMGCODECS_LIBRARY ${OPENCV_IMGCODECS_LIBRARY} PARENT_SCOPE)
endfunction()

find_opencv()
