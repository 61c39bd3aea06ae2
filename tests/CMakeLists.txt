find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_LIBRARY)
  message(NOTICE "gpufilter: cmocka was not found, so the tests are not built")
  return()
endif()

gf_library(gf_test_support support/*.c)
target_link_libraries(gf_test_support PUBLIC gf_workflows ${CMOCKA_LIBRARY})

# Each unit/test_*.c is a program. Status 77 means that all of it was skipped.
file(GLOB programs CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE gf_test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
set_tests_properties(test_kernels_host PROPERTIES COST 100) # the longest starts first

# The whole program, with a malloc that tests/cli/test_memory.py can make fail.
add_executable(test_starved starve/starve.c)
target_link_libraries(test_starved PRIVATE gf_tools)
target_link_options(test_starved PRIVATE LINKER:--wrap=main,--wrap=pthread_create)

add_subdirectory(api)
if(GPUFILTER_SANITIZE MATCHES "fuzzer-no-link")
  add_subdirectory(fuzz)
endif()
