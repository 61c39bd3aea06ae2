#include "filters/compare/yiq.h"

void gf_yiq_ref(const gf_call *call)
{
    const gf_yiq_args *args = call->step->args;
    for (int y = call->out.top; y < call->out.bottom; y++)
        for (int x = 0; x < call->in.shape.width; x++)
            gf_row(&call->out, y)[x] =
                gf_yiq_mark(&call->in, &call->with, x, y, *args, gf_storage_of(call->in.shape));
}

static bool plan_yiq(gf_plan *plan, const gf_view *b, const gf_metric_options *options,
                     gf_error *err)
{
    enum { LARGEST_DISTANCE = 35215 };
    static const gf_kernels kernels = {GF_KERNELS(gf_yiq)};
    const gf_yiq_args args = {LARGEST_DISTANCE * options->threshold * options->threshold,
                              !options->include_antialiasing};
    gf_step *step = gf_plan_marks(plan, b, &kernels, &args, sizeof args, err);
    if (!step)
        return false;
    gf_step_set_window(step, 2, GF_REPLICATE); /* neighbours' neighbours */
    step->cost = b->shape.depth == GF_U8 ? 6.0f : 60.0f;
    return true;
}

const gf_metric gf_metric_yiq = {.name = "yiq", .plan = plan_yiq, .as_stored = true};
