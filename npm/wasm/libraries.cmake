# The libraries that decide what a file's pixels are, without their assembly, and mostly without
# their encoders. Each is unpacked in a folder of LIBRARIES.

# library(NAME FOLDER PATTERN...)
function(library name folder)
  list(TRANSFORM ARGN PREPEND ${LIBRARIES}/${folder}/)
  file(GLOB sources ${ARGN})
  add_library(${name} STATIC ${sources})
  target_compile_options(${name} PRIVATE -w -ffile-prefix-map=${LIBRARIES}/=)
  target_include_directories(${name} SYSTEM PUBLIC ${LIBRARIES}/${folder})
endfunction()

include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include)

library(z zlib adler32.c compress.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c)

library(png libpng1.6 png.c pngerror.c pngget.c pngmem.c pngr*.c pngset.c pngtrans.c)
configure_file(${LIBRARIES}/libpng1.6/scripts/pnglibconf.h.prebuilt include/pnglibconf.h COPYONLY)
target_link_libraries(png PUBLIC z)

library(isal libisal igzip/igzip_inflate.c igzip/igzip.c igzip/hufftables_c.c crc/crc64_base.c)
target_compile_definitions(isal PRIVATE crc64_ecma_refl_base=crc64_ecma_refl
                           decode_huffman_code_block_stateless_base=decode_huffman_code_block_stateless)
target_include_directories(isal PRIVATE ${LIBRARIES}/libisal/include)
file(CREATE_LINK ${LIBRARIES}/libisal/include ${PROJECT_BINARY_DIR}/include/isa-l SYMBOLIC)

library(lcms lcms2 src/*.c)
target_include_directories(lcms SYSTEM PUBLIC ${LIBRARIES}/lcms2/include)
target_compile_definitions(lcms PRIVATE CMS_NO_PTHREADS HAVE_GMTIME_R)

library(cjson cjson cJSON.c)
file(CREATE_LINK ${LIBRARIES}/cjson ${PROJECT_BINARY_DIR}/include/cjson SYMBOLIC)

library(jpeg libjpeg-turbo jaricom.c jcapimin.c jcmarker.c jcomapi.c jcparam.c jdapi*.c jdarith.c
        jdcoefct.c jdcolor.c jddctmgr.c jdhuff.c jdinput.c jdma*.c jdmerge.c jdphuff.c jdpostct.c
        jdsample.c jerror.c jidct*.c jmem*.c jquant*.c jsimd_none.c jutils.c)
function(configure_jpeg)
  set(JPEG_LIB_VERSION 62)
  set(VERSION 2.1)
  set(LIBJPEG_TURBO_VERSION_NUMBER 2001000)
  set(D_ARITH_CODING_SUPPORTED 1)
  set(BITS_IN_JSAMPLE 8)
  set(INLINE inline)
  set(SIZE_T 4)
  foreach(header jconfig.h jconfigint.h jversion.h)
    configure_file(${LIBRARIES}/libjpeg-turbo/${header}.in include/${header})
  endforeach()
endfunction()
configure_jpeg()
