#include "core/cpu.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/cgroup.h"

const char *const gf_isa_names[] = {"baseline", "avx2", "avx512", NULL};

static gf_isa hardware_isa(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return GF_ISA_BASELINE;
#ifndef GF_WITHOUT_AVX512
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vbmi"))
        return GF_ISA_AVX512;
#endif
    return GF_ISA_AVX2;
#else
    return GF_ISA_BASELINE;
#endif
}

gf_isa gf_cpu_isa(void)
{
    const gf_isa best = hardware_isa();
    const char *cap = getenv("GPUFILTER_ISA");
    for (gf_isa isa = GF_ISA_BASELINE; cap && isa < best; isa++)
        if (strcmp(cap, gf_isa_names[isa]) == 0)
            return isa;
    return best;
}

int gf_cpu_count(void)
{
    cpu_set_t allowed;
    const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? CPU_COUNT(&allowed)
                         : (int)sysconf(_SC_NPROCESSORS_ONLN);
    const int quota = gf_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup");
    return GF_CLAMP(cpus, 1, quota);
}
