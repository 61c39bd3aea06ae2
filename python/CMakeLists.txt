# The package is put together in python/ under the build directory, ready for PYTHONPATH. pip builds
# it through scikit-build-core, which sets SKBUILD and installs the component "python".

find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND AND SKBUILD)
  message(FATAL_ERROR "gpufilter: Python's headers were not found; Debian has them in python3-dev")
elseif(NOT Python_FOUND)
  message(STATUS "gpufilter: Python 3.11 or later was not found with its headers, so its package is not built")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(gf_python_objects OBJECT ${sources})
target_include_directories(gf_python_objects SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_link_libraries(gf_python_objects PUBLIC ${CMAKE_DL_LIBS})

# gf_python_package(TARGET DIRECTORY LIBRARY...) links the extension, and the rest of the package to it.
function(gf_python_package target directory)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_library(${target} MODULE)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                        LIBRARY_OUTPUT_DIRECTORY ${directory}/gpufilter)
  target_link_libraries(${target} PRIVATE gf_python_objects gf_api ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--as-needed
                      LINKER:--version-script,${here}/native/exports.map)

  file(GLOB files CONFIGURE_DEPENDS ${here}/gpufilter/*.py*)
  foreach(module ${GF_MODULES})
    add_dependencies(${target} ${module})
    list(APPEND files ${PROJECT_BINARY_DIR}/$<TARGET_FILE_NAME:${module}>)
  endforeach()
  add_custom_command(TARGET ${target} POST_BUILD COMMAND ln -sf ${files} ${directory}/gpufilter)
endfunction()

set(GF_MODULES "")
foreach(module gf_opencv gf_openexr gf_heif)
  if(TARGET ${module})
    list(APPEND GF_MODULES ${module})
  endif()
endforeach()
set(GF_MODULES ${GF_MODULES} PARENT_SCOPE)

gf_python_package(gf_python ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS gf_python ${GF_MODULES} DESTINATION gpufilter COMPONENT python EXCLUDE_FROM_ALL)
