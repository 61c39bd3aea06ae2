/* Compares the images of two directory trees. docs/regress.md describes what it does. */
#ifndef GF_WORKFLOWS_REGRESS_SUITE_H
#define GF_WORKFLOWS_REGRESS_SUITE_H

#include "io/fs/paths.h"
#include "workflows/compare/comparison.h"
#include "workflows/regress/accept_list.h"
#include "workflows/regress/report_files.h"
#include "workflows/regress/settings.h"

typedef enum gf_side { GF_BASELINE, GF_ACTUAL, GF_SIDES } gf_side;

typedef enum gf_verdict {
    GF_SAME,
    GF_CHANGED,
    GF_ADDED,
    GF_MISSING,
    GF_UNJUDGED, /* an error */
    GF_VERDICTS
} gf_verdict;

/* A path that one tree has, or both. */
typedef struct gf_case {
    char *path; /* relative to the trees */
    bool present[GF_SIDES];
    gf_verdict verdict;
    gf_shape shapes[GF_SIDES]; /* upright; empty for a side that was not read, or lacks the frame */
    gf_comparison *comparison; /* NULL unless it is the same or changed */
    char *error;               /* NULL unless it is unjudged */
    bool repairable;           /* the error is a damaged baseline, and the actual image is sound */
    gf_fingerprint fingerprint; /* where the suite takes them, unless the files are copies */
    gf_report_file pictures[GF_PICTURE_ROLES];
} gf_case;

/* The size that holds both sides, which is that of the diff picture. */
GF_INLINE gf_shape gf_case_extent(const gf_case *c)
{
    const gf_shape a = c->shapes[GF_BASELINE], b = c->shapes[GF_ACTUAL];
    return (gf_shape){.width = GF_MAX(a.width, b.width), .height = GF_MAX(a.height, b.height)};
}

typedef struct gf_suite {
    const char *trees[GF_SIDES];
    const char *const *include, *const *exclude; /* globs, ended by NULL */
    const gf_settings *settings;
    gf_input_options reading;
    gf_choice device;
    const char *report;  /* NULL, or the directory that gets pictures of what fails */
    bool updating;       /* then the baseline's directory need not exist yet */
    bool skip_missing;   /* a baseline without an actual image is not read, failed or removed */
    bool fingerprinting; /* must be set with `accepted` */
    const gf_accept_list *accepted; /* NULL, or the only images to compare and to update */

    /* The rest starts as zero, and is filled in. */
    gf_case *cases; /* by path */
    int count, verdicts[GF_VERDICTS];
    gf_path inner[GF_SIDES]; /* where a tree lies strictly inside the other; or else empty */
    bool related;            /* the trees have an image in common, be it included or not */
    bool has_actual;         /* the actual tree has an image, be it included or not */
    gf_buffer drafts; /* those left in the baseline by a killed update; a NUL ends each path */
    char device_name[128];
    int gpu_decoded; /* files */
} gf_suite;

GF_INLINE bool gf_case_skipped(const gf_suite *suite, const gf_case *c)
{
    return suite->skip_missing && c->verdict == GF_MISSING;
}

/* Whether it is changed, added, unjudged, or missing and not skipped. */
GF_INLINE bool gf_case_failed(const gf_suite *suite, const gf_case *c)
{
    return c->verdict != GF_SAME && !gf_case_skipped(suite, c);
}

/* Whether it failed in a way that a reviewer can accept. */
GF_INLINE bool gf_case_reviewable(const gf_suite *suite, const gf_case *c)
{
    return gf_case_failed(suite, c) && !c->error;
}

GF_INLINE int gf_count_skipped(const gf_suite *suite)
{
    return suite->skip_missing ? suite->verdicts[GF_MISSING] : 0;
}

GF_INLINE int gf_count_failed(const gf_suite *suite)
{
    return suite->count - suite->verdicts[GF_SAME] - gf_count_skipped(suite);
}

/* Finds the cases, and fails if there are none. Free the suite even after an error. */
bool gf_suite_pair(gf_suite *suite, gf_error *err);
void gf_suite_free(gf_suite *suite);

/* Gives every case its verdict. An image that cannot be read is one of those, not a failure. */
bool gf_suite_judge(gf_context *context, gf_suite *suite, gf_error *err);

/*
 * Makes the failed cases pass, by copying and removing files. Every copy is complete before the
 * first file is touched. It refuses if a case is unjudged beyond repair, if there are no actual
 * images, if files would be removed and the trees are unrelated, or if an image in `accepted` is
 * not as it was reviewed.
 */
bool gf_suite_update(const gf_suite *suite, gf_error *err);

/* Makes `cause` the case's verdict. Fails only for want of memory. */
bool gf_case_fail(gf_case *c, const gf_error *cause, gf_error *err);

#endif
