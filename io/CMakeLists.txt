find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(DEFLATE_LIBRARY NAMES libdeflate.a deflate REQUIRED) # static, it costs no start-up

# These are loaded when a file needs them (see library.h), so only their headers are wanted here.
find_path(TIFF_HEADERS tiffio.h REQUIRED)
find_path(GIF_HEADERS gif_lib.h REQUIRED)
find_path(WEBP_HEADERS webp/mux.h REQUIRED)
find_path(LCMS_HEADERS lcms2_plugin.h REQUIRED)
find_path(EXPAT_HEADERS expat.h REQUIRED)
find_path(TURBOJPEG_HEADERS turbojpeg.h REQUIRED)

gf_library(gf_io *.c */*.c */gpu/*.c */gpu/*.cu)
target_include_directories(gf_io SYSTEM PRIVATE ${TIFF_HEADERS} ${GIF_HEADERS} ${WEBP_HEADERS}
                           ${LCMS_HEADERS} ${EXPAT_HEADERS} ${TURBOJPEG_HEADERS})
target_link_libraries(gf_io PUBLIC gf_device PNG::PNG JPEG::JPEG ZLIB::ZLIB ${ISAL_LIBRARY}
                      ${DEFLATE_LIBRARY} ${CMAKE_DL_LIBS})

file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(library.c PROPERTIES
                            COMPILE_DEFINITIONS GF_LIB_FROM_BIN="${lib_from_bin}")

# gf_module(TARGET FILE SOURCE) makes a shared object that library.h loads when a file needs it.
function(gf_module target file source)
  add_library(${target} MODULE ${source})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file})
  if(GPUFILTER_SANITIZE)
    # This check needs a C++ runtime that clang leaves out of a C program.
    target_compile_options(${target} PRIVATE -fno-sanitize=vptr)
    # AddressSanitizer intercepts exceptions, and looks for the real ones only at start-up.
    target_link_libraries(gf_io PUBLIC "-Wl,--push-state,--no-as-needed,-lstdc++,--pop-state")
  endif()
endfunction()

# Debian's CMake files for OpenEXR fail unless Imath's Python bindings are installed too.
find_path(OPENEXR_HEADERS ImfHeader.h PATH_SUFFIXES OpenEXR)
find_path(IMATH_HEADERS ImathBox.h PATH_SUFFIXES Imath)
find_library(OPENEXR_LIBRARY OpenEXR)
find_library(IEX_LIBRARY Iex)
find_library(IMATH_LIBRARY Imath)
if(OPENEXR_HEADERS AND IMATH_HEADERS AND OPENEXR_LIBRARY AND IEX_LIBRARY AND IMATH_LIBRARY)
  gf_module(gf_openexr gpufilter-openexr exr/module.cpp)
  target_include_directories(gf_openexr SYSTEM PRIVATE ${OPENEXR_HEADERS} ${IMATH_HEADERS})
  target_link_libraries(gf_openexr PRIVATE ${OPENEXR_LIBRARY} ${IEX_LIBRARY} ${IMATH_LIBRARY}
                        ZLIB::ZLIB)
  add_dependencies(gf_io gf_openexr)
else()
  message(NOTICE "gpufilter: OpenEXR 3 was not found, so this build lacks that format")
endif()

find_path(HEIF_HEADERS libheif/heif.h)
find_library(HEIF_LIBRARY heif)
if(HEIF_HEADERS AND HEIF_LIBRARY)
  gf_module(gf_heif gpufilter-heif heif/module.cpp)
  target_include_directories(gf_heif SYSTEM PRIVATE ${HEIF_HEADERS})
  target_sources(gf_heif PRIVATE heif/dav1d.cpp)
  target_link_libraries(gf_heif PRIVATE ${HEIF_LIBRARY} ${CMAKE_DL_LIBS})
  add_dependencies(gf_io gf_heif)
else()
  message(NOTICE "gpufilter: libheif was not found, so this build lacks HEIC and AVIF")
endif()

if(NOT GPUFILTER_OPENCV)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/examples/OpenCV.cmake)
if(OPENCV_PROBLEM)
  message(NOTICE "gpufilter: ${OPENCV_PROBLEM}, so this build lacks JPEG 2000 and others")
  return()
endif()

gf_module(gf_opencv gpufilter-opencv opencv/module.cpp)
target_include_directories(gf_opencv SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
target_link_libraries(gf_opencv PRIVATE ${OPENCV_IMGCODECS_LIBRARY} ${OPENCV_CORE_LIBRARY})
