# Each fuzz_*.c is a libFuzzer program; docs/formats.md says how to run them.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${fuzzers})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE gf_test_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
