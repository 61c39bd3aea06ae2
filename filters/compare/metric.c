#include "filters/compare/metric.h"

const char *const gf_metric_names[] = {"exact", "yiq", "screen", "screen1", "screen2", NULL};
const gf_metric *const gf_metrics[] = {&gf_metric_exact, &gf_metric_yiq, &gf_metric_screen2,
                                       &gf_metric_screen1, &gf_metric_screen2};

_Static_assert(GF_COUNT(gf_metric_names) == GF_COUNT(gf_metrics) + 1, "a name for each metric");

gf_step *gf_plan_pair(gf_plan *plan, const gf_view *b, const gf_kernels *kernels, gf_shape out,
                      const void *args, size_t args_size, gf_error *err)
{
    gf_step *step = gf_plan_add(plan, kernels, out, args, args_size, err);
    if (step) {
        step->with = b;
        step->with_shape = b->shape;
    }
    return step;
}

gf_step *gf_plan_marks(gf_plan *plan, const gf_view *b, const gf_kernels *kernels, const void *args,
                       size_t args_size, gf_error *err)
{
    const gf_shape marks = {b->shape.width, b->shape.height, GF_GRAY, GF_U8};
    return gf_plan_pair(plan, b, kernels, marks, args, args_size, err);
}
