# `diff` and `regress` as one WebAssembly module, from the program's own sources and the same PNG,
# JPEG and colour libraries. scripts/build-wasm fetches those into LIBRARIES, and runs this.
cmake_minimum_required(VERSION 3.22)

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER clang CACHE STRING "A clang that can target WebAssembly")
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(gpufilter-wasm LANGUAGES C)

get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR}/../.. ABSOLUTE)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${root}/CMakeLists.txt)
file(STRINGS ${root}/CMakeLists.txt version REGEX "^project\\(gpufilter VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")

# The floating-point rules are those of cmake/Compiler.cmake.
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-O2 -ffp-contract=off -fno-math-errno -fno-trapping-math -msimd128
                    -mbulk-memory -mnontrapping-fptoint -msign-ext -mexception-handling
                    "SHELL:-mllvm -wasm-enable-sjlj" -ffile-prefix-map=${root}/=)
add_compile_definitions(_Thread_local=) # there is one thread
include_directories(SYSTEM include)
include(libraries.cmake)

# The engine refers to much that no comparison calls. A function that is in none of these files
# becomes an import, which would stop the run with an error that names it.
set(patterns
    core/*.c device/*.c engine/*/*.c
    filters/*.c filters/compare/*.c filters/expr/light.c filters/geometry/*.c filters/point/*.c
    filters/range/*.c filters/resize/*.c
    io/*.c io/colour/*.c io/fs/*.c io/gpu/*.c io/jpeg/*.c io/metadata/*.c io/png/*.c io/pnm/*.c
    workflows/compare/*.c workflows/regress/*.c
    tools/command.c tools/comparison.c tools/diff.c tools/help.c tools/hints.c tools/json.c
    tools/main.c tools/options.c tools/regress.c tools/suite/*.c tools/text.c tools/topic.c)
list(TRANSFORM patterns PREPEND ${root}/)
file(GLOB shared CONFIGURE_DEPENDS ${patterns})

# These need Linux or another library. This folder has what takes their place.
foreach(file core/cgroup core/cpu core/system device/driver engine/session/job_list filters/registry
        io/fs/attributes io/fs/output io/jpeg/compressor io/jpeg/strip io/jpeg/strip_cpu
        io/jpeg/transform io/jpeg/write io/library io/png/check)
  list(REMOVE_ITEM shared ${root}/${file}.c)
endforeach()
file(GLOB own CONFIGURE_DEPENDS *.c)

add_executable(gpufilter.wasm ${own} ${shared})
target_include_directories(gpufilter.wasm PRIVATE ${root})
target_compile_definitions(gpufilter.wasm PRIVATE _GNU_SOURCE GF_ISA_SUFFIX=baseline
                           GF_VERSION="${version}")
set_source_files_properties(${root}/tools/main.c PROPERTIES COMPILE_OPTIONS
                            "-UGF_VERSION;-DGF_VERSION=\"${version} (WebAssembly)\"")
# A GPU's usual memory is a constant that does not fit size_t.
target_compile_options(gpufilter.wasm PRIVATE
                       -Wall -Wextra -Werror -Wno-constant-conversion -Wno-psabi -Wno-pass-failed
                       "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/posix.h")
target_link_libraries(gpufilter.wasm PRIVATE png jpeg lcms cjson isal z)
target_link_options(gpufilter.wasm PRIVATE
                    LINKER:-z,stack-size=8388608,--stack-first,--max-memory=4294967296
                    LINKER:--import-undefined
                    LINKER:--wrap=find_command,--wrap=gf_check_size,--wrap=__wasilibc_find_relpath
                    LINKER:--strip-all,--fatal-warnings)

set(PROJECT_SOURCE_DIR ${root}) # where gf_embed_headers looks
include(${root}/cmake/Embed.cmake)
file(GLOB_RECURSE modules RELATIVE ${root} CONFIGURE_DEPENDS ${root}/tools/suite/*.js)
gf_embed_headers(gpufilter.wasm page_js ${modules})
foreach(kind html css)
  gf_embed_headers(gpufilter.wasm page_${kind} tools/suite/page.${kind})
endforeach()
