file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gf_api OBJECT ${sources})
target_compile_definitions(gf_api PRIVATE GF_VERSION="${PROJECT_VERSION}")
target_link_libraries(gf_api PUBLIC gf_workflows)

# The program does not use it: linked statically, that starts sooner and can be copied alone.
add_library(gf_shared SHARED)
set_target_properties(gf_shared PROPERTIES OUTPUT_NAME gpufilter EXPORT_NAME gpufilter SOVERSION 1
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(gf_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(gf_shared PRIVATE gf_api)
target_link_options(gf_shared PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed
                    LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(NOT GPUFILTER_SANITIZE)
  target_link_options(gf_shared PRIVATE LINKER:--no-undefined)
endif()
if(TARGET gf_opencv)
  add_dependencies(gf_shared gf_opencv)
endif()
