/* The share of the CPUs that Linux's control groups allow, as in a container. */
#ifndef GF_CORE_CGROUP_H
#define GF_CORE_CGROUP_H

/*
 * The tightest quota, rounded up to whole CPUs, or INT_MAX if there is none. `list` is a file like
 * /proc/self/cgroup, and `mount` a directory like /sys/fs/cgroup.
 */
int gf_cgroup_cpus(const char *list, const char *mount);

#endif
