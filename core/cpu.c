#include "core/cpu.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *const gf_isa_names[] = {"baseline", "avx2", "avx512", NULL};

static gf_isa hardware_isa(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return GF_ISA_BASELINE;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512vl") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vbmi"))
        return GF_ISA_AVX2;
    return GF_ISA_AVX512;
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

static bool read_line(const char *directory, const char *name, char *line, int size)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const bool ok = fgets(line, size, file) != NULL;
    fclose(file);
    return ok;
}

/* One group's quota in whole CPUs. Version 2 keeps quota and period in one file, version 1 two. */
static int group_quota(const char *group)
{
    char first[64], second[64], *rest = second;
    long quota = 0;
    if (read_line(group, "cpu.max", first, sizeof first))
        quota = strtol(first, &rest, 10);
    else if (read_line(group, "cpu.cfs_quota_us", first, sizeof first) &&
             read_line(group, "cpu.cfs_period_us", second, sizeof second))
        quota = strtol(first, NULL, 10);
    const long period = quota > 0 ? strtol(rest, NULL, 10) : 0;
    return period > 0 ? (int)GF_MIN(GF_DIV_UP(quota, period), INT_MAX) : INT_MAX;
}

/* The tightest quota from a group up to the root of its hierarchy. */
static int inherited_quota(const char *root, const char *group)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", root, group);
    int cpus = group_quota(path);
    for (char *slash; (slash = strrchr(path + strlen(root), '/'));) {
        *slash = '\0';
        const int above = group_quota(path);
        cpus = GF_MIN(cpus, above);
    }
    return cpus;
}

static int cgroup_quota(void)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return INT_MAX;
    int cpus = INT_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        const char *group = strchr(line, '/');
        int quota = INT_MAX;
        if (group && strncmp(line, "0::", 3) == 0)
            quota = inherited_quota("/sys/fs/cgroup", group);
        else if (group && (strstr(line, ":cpu:") || strstr(line, ":cpu,")))
            quota = inherited_quota("/sys/fs/cgroup/cpu", group);
        cpus = GF_MIN(cpus, quota);
    }
    fclose(file);
    return cpus;
}

int gf_cpu_count(void)
{
    cpu_set_t allowed;
    const int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                         ? CPU_COUNT(&allowed)
                         : (int)sysconf(_SC_NPROCESSORS_ONLN);
    const int quota = cgroup_quota();
    return GF_CLAMP(cpus, 1, quota);
}
