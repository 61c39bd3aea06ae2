add_library(gf_test_views OBJECT views.c tensors.c)
target_link_libraries(gf_test_views PUBLIC gf_test_support)

add_library(gf_test_stand_in_cuda OBJECT stand_in_cuda.c stand_in_queue.c)
target_link_libraries(gf_test_stand_in_cuda PUBLIC gf_test_support)
target_link_options(gf_test_stand_in_cuda INTERFACE
                    LINKER:--wrap=gf_cuda_open,--wrap=gf_cuda_queue_open
                    LINKER:--wrap=gf_foreign_import,--wrap=gf_foreign_export)

foreach(name test_api test_api_queue test_api_tensors)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE gf_test_views gf_test_stand_in_cuda gf_api)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

if(TARGET gf_python)
  gf_python_package(gf_python_stand_in ${PROJECT_BINARY_DIR}/python-stand-in gf_test_stand_in_cuda)
endif()

add_executable(test_starved_api whole_job.c ../starve/starve.c)
target_link_libraries(test_starved_api PRIVATE gf_api)
target_link_options(test_starved_api PRIVATE LINKER:--wrap=main,--wrap=pthread_create)

if(GF_HAVE_CUDA)
  add_executable(test_api_gpu test_api_gpu.cu)
  target_link_libraries(test_api_gpu PRIVATE gf_test_views gf_shared)
  add_test(NAME test_api_gpu COMMAND test_api_gpu)
  set_tests_properties(test_api_gpu PROPERTIES SKIP_RETURN_CODE 77)
endif()
