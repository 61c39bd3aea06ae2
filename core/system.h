/* System calls that glibc 2.28 does not wrap, or that the kernel or a sandbox may refuse. */
#ifndef GF_CORE_SYSTEM_H
#define GF_CORE_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

unsigned gf_thread_id(void);

/* Sets errno if it fails. */
bool gf_random_id(uint64_t *id);

/* The number of the mount that holds `path`, or 0. Before Linux 6.8, numbers are reused. */
uint64_t gf_mount_id(const char *path);

#endif
