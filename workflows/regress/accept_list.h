/* The list that --accept reads: a line for each image, with its fingerprint and then its path. */
#ifndef GF_WORKFLOWS_REGRESS_ACCEPT_LIST_H
#define GF_WORKFLOWS_REGRESS_ACCEPT_LIST_H

#include <limits.h>

#include "core/memory.h"

enum { GF_DIGEST_DIGITS = 12 };

/* Digests of the baseline's bytes and of the actual image's; 0 where there is no file. */
typedef struct gf_fingerprint {
    uint64_t digests[2];
} gf_fingerprint;

/* From gf_crc64() of a file. Reports outlive releases, so this can never change. */
GF_INLINE uint64_t gf_digest_of(uint64_t checksum)
{
    return GF_MAX(checksum >> (64 - 4 * GF_DIGEST_DIGITS), 1);
}

typedef struct gf_accepted {
    const char *path;
    gf_fingerprint fingerprint;
} gf_accepted;

/* All zero is an empty list. */
typedef struct gf_accept_list {
    gf_accepted *items; /* by path */
    int count;
    gf_buffer text; /* holds the paths */
} gf_accept_list;

/* "-" is standard input. A list of nothing is an error. Free the list even after one. */
bool gf_accept_list_read(gf_accept_list *list, const char *path, gf_error *err);
void gf_accept_list_free(gf_accept_list *list);

bool gf_accept_list_has(const gf_accept_list *list, const char *path);
bool gf_accept_list_has_below(const gf_accept_list *list, const char *directory);

typedef struct gf_accept_line {
    char text[2 * GF_DIGEST_DIGITS + 2 + 3 * PATH_MAX];
} gf_accept_line;

/*
 * Writes printable ASCII that any shell's `echo '...'` passes on unchanged, and returns it. With
 * an empty path, that is the fingerprint alone.
 */
const char *gf_format_accepted(gf_accept_line *line, gf_accepted item);

#endif
