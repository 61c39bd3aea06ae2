# gf_library(NAME PATTERN...) makes a static library of the files that match. A file's name says how
# it is built: *_cpu.c once per instruction level (see core/cpu.h), *.cu only if there is an nvcc.

set(GF_ISAS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND GF_ISAS avx2)
  if(GPUFILTER_AVX512)
    list(APPEND GF_ISAS avx512)
  else()
    add_compile_definitions(GF_WITHOUT_AVX512)
  endif()
endif()
set(GF_FLAGS_avx2 -mavx2 -mfma -mbmi -mbmi2 -mtune=skylake)
set(GF_FLAGS_avx512 ${GF_FLAGS_avx2} -mavx512f -mavx512bw -mavx512vl -mavx512dq -mavx512vbmi
    -mtune=icelake-server -mprefer-vector-width=512)
# A second, narrower vector loop for the end of each row doubles the build time and gains nothing.
# Vectors wider than the level's registers stay inside inline functions, so their ABI is no matter.
set(GF_FLAGS_tuned $<$<C_COMPILER_ID:GNU>:--param=vect-epilogues-nomask=0> -Wno-psabi)
# GCC 14 and 15 for Arm give wrong pixels if they schedule filters/linear/double_cpu.c, whose vectors
# are wider than a register. Other kernels have such vectors too. -fno-ivopts also cures it, and
# -fno-strict-aliasing does not.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64" AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  list(APPEND GF_FLAGS_tuned -fno-schedule-insns -fno-schedule-insns2)
endif()
if(GPUFILTER_SANITIZE)
  list(APPEND GF_FLAGS_tuned -DGF_SANITIZED)
  # These checks treble the build time. The baseline has them, for the same addresses.
  foreach(isa avx2 avx512)
    list(APPEND GF_FLAGS_${isa} -fno-sanitize=null,object-size,pointer-overflow)
  endforeach()
endif()

function(gf_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  set(tuned ${sources})
  list(FILTER tuned INCLUDE REGEX "_cpu\\.c$")
  list(FILTER sources EXCLUDE REGEX "_cpu\\.c$")
  if(NOT GF_HAVE_CUDA)
    list(FILTER sources EXCLUDE REGEX "\\.cu$")
  endif()
  add_library(${name} STATIC ${sources})

  if(tuned)
    foreach(isa ${GF_ISAS})
      add_library(${name}_${isa} OBJECT ${tuned})
      target_compile_definitions(${name}_${isa} PRIVATE GF_ISA_SUFFIX=${isa})
      target_compile_options(${name}_${isa} PRIVATE ${GF_FLAGS_tuned} ${GF_FLAGS_${isa}})
      target_sources(${name} PRIVATE $<TARGET_OBJECTS:${name}_${isa}>)
    endforeach()
  endif()
endfunction()
