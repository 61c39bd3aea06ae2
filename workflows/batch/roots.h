/* The source and the destination: how they lie to each other, and where a batch may write. */
#ifndef GF_WORKFLOWS_BATCH_ROOTS_H
#define GF_WORKFLOWS_BATCH_ROOTS_H

#include "core/error.h"
#include "io/fs/paths.h"

/* The directory in the destination that holds the records. */
#define GF_RECORDS_DIRECTORY ".gpufilter"

typedef struct gf_roots {
    const char *source, *destination; /* as they were given */
    gf_path real_source, real_destination;
    bool same;
    const char *inner_source, *inner_destination; /* relative to the other, if strictly inside it */
} gf_roots;

/* Creates nothing: the destination need not exist. */
bool gf_roots_find(gf_roots *roots, const char *source, const char *destination, gf_error *err);

/* Whether a path under the source is something that batches wrote, rather than an input. */
bool gf_roots_hide(const gf_roots *roots, const char *input);

bool gf_make_destination(const gf_roots *roots, gf_error *err);

/* Makes the directories above an output, and refuses one that would land anywhere else. */
bool gf_make_way(const gf_roots *roots, const char *output, gf_error *err);

/* As much of that as can be known without making any. */
bool gf_check_way(const gf_roots *roots, const char *output, gf_error *err);

#endif
