#include "api/boundary.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A larger size is an uninitialised one. */
enum { LARGEST_STRUCT = 1 << 16 };

static size_t size_of(const void *given)
{
    return *(const size_t *)given;
}

bool gf_check_struct(const void *given, size_t least, const char *name, gf_error *err)
{
    return (size_of(given) >= least && size_of(given) <= LARGEST_STRUCT) ||
           gf_fail(err, "the size of a %s is %zu; set it to sizeof(%s)", name, size_of(given),
                   name);
}

bool gf_read_struct(void *to, size_t size, const void *from, size_t least, const char *name,
                    gf_error *err)
{
    memset(to, 0, size);
    if (!from)
        return true;
    if (!gf_check_struct(from, least, name, err))
        return false;
    for (size_t i = size; i < size_of(from); i++)
        if (((const uint8_t *)from)[i])
            return gf_fail(err, "a %s sets a field that gpufilter " GF_VERSION " lacks", name);
    memcpy(to, from, GF_MIN(size, size_of(from)));
    return true;
}

void gf_write_struct(void *to, const void *from, size_t size)
{
    memcpy((size_t *)to + 1, (const size_t *)from + 1, GF_MIN(size, size_of(to)) - sizeof(size_t));
}

bool gf_check_range(const char *name, int64_t value, int64_t min, int64_t max, gf_error *err)
{
    return (value >= min && value <= max) ||
           gf_fail(err, "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64, name, min, max,
                   value);
}

void gf_set_failure(gf_failure *why, const gf_error *err, gf_failure_code otherwise)
{
    if (!why)
        return;
    snprintf(why->message, sizeof why->message, "%.*s", (int)sizeof why->message - 1, err->text);
    const gf_failure_code codes[] = {[GF_FROM_INPUT] = otherwise,
                                     [GF_FROM_SYSTEM] = GF_FAILED_FILE,
                                     [GF_FROM_MEMORY] = GF_FAILED_MEMORY,
                                     [GF_FROM_DEVICE] = GF_FAILED_DEVICE};
    why->code = codes[gf_error_source_of(err)];
}
