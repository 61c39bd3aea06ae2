#include "core/cgroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/compiler.h"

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
static int inherited_quota(const char *mount, const char *hierarchy, const char *group)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s%s", mount, hierarchy, group) >= PATH_MAX)
        return INT_MAX;
    const size_t root_length = strlen(mount) + strlen(hierarchy);
    int cpus = group_quota(path);
    for (char *slash; (slash = strrchr(path + root_length, '/'));) {
        *slash = '\0';
        const int above = group_quota(path);
        cpus = GF_MIN(cpus, above);
    }
    return cpus;
}

/* A line is ID:CONTROLLERS:GROUP. Version 2 names no controllers; version 1, in any order. */
static int listed_quota(char *line, const char *mount)
{
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    const char *group = strsep(&line, "\n");
    if (!group)
        return INT_MAX;
    if (!*controllers)
        return inherited_quota(mount, "", group);
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return inherited_quota(mount, "/cpu", group);
    return INT_MAX;
}

int gf_cgroup_cpus(const char *list, const char *mount)
{
    FILE *file = fopen(list, "re");
    if (!file)
        return INT_MAX;
    int cpus = INT_MAX;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        const int quota = listed_quota(line, mount);
        cpus = GF_MIN(cpus, quota);
    }
    fclose(file);
    return cpus;
}
