/*
 * What the host's CPUs offer, and run-time dispatch.
 *
 * A file named *_cpu.c is compiled once per instruction level, and names what it exports with
 * GF_ISA_NAME. Its users declare those with GF_ISA_DECLARE and index a GF_ISA_TABLE by level.
 */
#ifndef GF_CORE_CPU_H
#define GF_CORE_CPU_H

#include "core/compiler.h"

GF_BEGIN_C

typedef enum gf_isa {
    GF_ISA_BASELINE,
    GF_ISA_AVX2,   /* x86-64-v3 */
    GF_ISA_AVX512, /* x86-64-v4 with VBMI: Ice Lake, Zen 4 and later */
    GF_ISA_COUNT
} gf_isa;

extern const char *const gf_isa_names[];

/* The best level that the CPU has; the environment's GPUFILTER_ISA can name a lower one. */
gf_isa gf_cpu_isa(void);

/* The CPUs that affinity and the control group's quota allow. */
int gf_cpu_count(void);

#define GF_PASTE_(a, b) a##_##b
#define GF_PASTE(a, b) GF_PASTE_(a, b)
#define GF_ISA_NAME(name) GF_PASTE(name, GF_ISA_SUFFIX)

/* clang-format off */
#ifdef GF_WITHOUT_AVX512
#define GF_ISA_DECLARE(type, name) extern type name##_baseline, name##_avx2
#define GF_ISA_TABLE(name) {&name##_baseline, &name##_avx2}
#elif defined __x86_64__
#define GF_ISA_DECLARE(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#define GF_ISA_TABLE(name) {&name##_baseline, &name##_avx2, &name##_avx512}
#else
#define GF_ISA_DECLARE(type, name) extern type name##_baseline
#define GF_ISA_TABLE(name) {&name##_baseline}
#endif
/* clang-format on */

GF_END_C

#endif
