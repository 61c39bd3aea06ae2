# Language levels, warnings and the floating-point rules that equal pixels rest on.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)

# A fused multiply-add rounds once where a multiply and an add round twice, so none is implied.
# Without errno and traps, loops with sqrtf and comparisons vectorise; no result changes.
set(host_flags -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wshadow -Wvla)
if(CMAKE_C_COMPILER_ID MATCHES Clang) # it takes GF_INDEPENDENT for a demand to vectorise
  list(APPEND host_flags -Wno-pass-failed)
endif()
if(GPUFILTER_WERROR)
  list(APPEND host_flags -Werror)
endif()
if(GPUFILTER_SANITIZE)
  list(APPEND host_flags -fsanitize=${GPUFILTER_SANITIZE} -fno-sanitize-recover=all
       -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GPUFILTER_SANITIZE})
endif()
if(GPUFILTER_SANITIZE MATCHES "fuzzer-no-link")
  list(APPEND host_flags -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/coverage.ignore)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>"
                    "$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes;-Wstrict-prototypes>")

find_package(Threads REQUIRED)
