add_library(gf_test_views OBJECT views.c)
target_link_libraries(gf_test_views PUBLIC gf_test_support)

add_executable(test_api test_api.c)
target_link_libraries(test_api PRIVATE gf_test_views gf_api)
target_link_options(test_api PRIVATE
                    LINKER:--wrap=gf_cuda_open,--wrap=gf_foreign_import,--wrap=gf_foreign_export)
add_test(NAME test_api COMMAND test_api)

add_executable(test_starved_api whole_job.c ../starve/starve.c)
target_link_libraries(test_starved_api PRIVATE gf_api)
target_link_options(test_starved_api PRIVATE LINKER:--wrap=main,--wrap=pthread_create)

if(GF_HAVE_CUDA)
  add_executable(test_api_gpu test_api_gpu.cu)
  target_link_libraries(test_api_gpu PRIVATE gf_test_views gf_shared)
  add_test(NAME test_api_gpu COMMAND test_api_gpu)
  set_tests_properties(test_api_gpu PROPERTIES SKIP_RETURN_CODE 77)
endif()
