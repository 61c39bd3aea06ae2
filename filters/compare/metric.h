/*
 * A metric decides which pixels of two images differ. It plans steps that read A as their input and
 * B as their second input, and that end in an 8-bit grey image of marks.
 */
#ifndef GF_FILTERS_COMPARE_METRIC_H
#define GF_FILTERS_COMPARE_METRIC_H

#include "filters/plan.h"

GF_BEGIN_C

typedef enum gf_mark {
    GF_MARK_SAME,
    GF_MARK_EXCUSED, /* antialiasing or rendering noise: drawn, but not counted */
    GF_MARK_DIFFERS,
    GF_MARK_IGNORED, /* set by the engine, never by a metric */
} gf_mark;

typedef struct gf_metric_options {
    double tolerance;          /* exact: in 8-bit levels */
    double threshold;          /* yiq */
    bool include_antialiasing; /* yiq */
} gf_metric_options;

typedef struct gf_metric {
    const char *name; /* in reports; the verdicts under a released name never change */

    /*
     * B has the plan's shape, which is never BGR. The steps run in one pass, so they may have
     * halos, tables and scratch, but not adapt(). Equal images are not shown to them.
     */
    bool (*plan)(gf_plan *plan, const gf_view *b, const gf_metric_options *options, gf_error *err);

    /* It sees the files as they are: with no change of profile, and with what lies in ignored
     * areas. Other metrics find A's pixels in both images there, so that no change leaks out. */
    bool as_stored;

    bool host_only; /* its steps have no CUDA kernels */
} gf_metric;

/* What --metric takes, ended by NULL, and the metric behind each name. */
extern const char *const gf_metric_names[];
extern const gf_metric *const gf_metrics[];

extern const gf_metric gf_metric_exact, gf_metric_yiq, gf_metric_screen1, gf_metric_screen2;

/* As gf_plan_add(), for a step that reads B beside the plan's image. */
gf_step *gf_plan_pair(gf_plan *plan, const gf_view *b, const gf_kernels *kernels, gf_shape out,
                      const void *args, size_t args_size, gf_error *err);

/* The same for one that makes marks. */
gf_step *gf_plan_marks(gf_plan *plan, const gf_view *b, const gf_kernels *kernels, const void *args,
                       size_t args_size, gf_error *err);

GF_END_C

#endif
