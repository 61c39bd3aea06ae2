/* The process and the machine, where there is one thread and no signals. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <wasi/libc-find-relpath.h>

#include "core/cpu.h"
#include "core/image.h"
#include "tools/process.h"

const char *const gf_isa_names[] = {"baseline", NULL};

gf_isa gf_cpu_isa(void)
{
    return GF_ISA_BASELINE;
}

int gf_cpu_count(void)
{
    return 1;
}

bool flush_output(void)
{
    return fflush(stdout) == 0 && !ferror(stdout);
}

bool interrupted(void)
{
    return false;
}

/* clang-format off */
void prepare_streams(void) {}
void catch_signals(void) {}
void die_if_interrupted(void) {}
void keep_freed_memory(void) {}
void allow_many_open_files(void) {}
void ask_for_queues(int count) { (void)count; }
void ask_for_few_queues(void) {}
/* clang-format on */

/* Paths go to Node as they were typed, since only it knows what C:\ or ../ means. */
int __wrap___wasilibc_find_relpath(const char *path, const char **prefix, char **relative,
                                   size_t size)
{
    enum { ANY_DIRECTORY = 3 };
    (void)size;
    *prefix = "";
    *relative = (char *)path;
    return ANY_DIRECTORY;
}

GF_FROM_NODE(real_path) int node_real_path(const char *path, char *resolved, size_t size);

char *realpath(const char *path, char *resolved)
{
    char own[PATH_MAX];
    if ((errno = node_real_path(path, resolved ? resolved : own, PATH_MAX)) != 0)
        return NULL;
    return resolved ? resolved : strdup(own);
}

bool __real_gf_check_size(int64_t width, int64_t height, int64_t max_pixels, gf_error *err);

/* size_t has 32 bits, and must hold an image of 16 bytes a pixel with its rows' padding. */
bool __wrap_gf_check_size(int64_t width, int64_t height, int64_t max_pixels, gf_error *err)
{
    enum { PADDING = 12, MOST_PIXELS = 1 << 27 };
    return __real_gf_check_size(width, height, max_pixels, err) &&
           ((width + PADDING) * height < MOST_PIXELS ||
            gf_fail(err, "%" PRId64 "x%" PRId64 " is too large for the WebAssembly build", width,
                    height));
}
