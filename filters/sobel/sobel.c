#include "filters/sobel/sobel.h"

#include "filters/op.h"

void gf_sobel_ref(const gf_call *call)
{
    const gf_sobel_args *args = call->step->args;
    const gf_view *out = &call->out;
    for (int y = out->top; y < out->bottom; y++)
        for (int i = 0; i < gf_row_samples(out->shape); i++)
            gf_store(gf_row(out, y), i, out->shape.depth,
                     gf_sobel_sample(&call->in, i, y, call->step->border, *args));
}

static size_t scratch(const gf_step *step, gf_tier tier, int rows)
{
    (void)rows;
    return tier == GF_TIER_CPU && step->border == GF_CONSTANT ? gf_row_bytes(step->in) : 0;
}

static const gf_kernels kernels = {GF_KERNELS(gf_sobel), .scratch = scratch};

enum { DIRECTION, SCALE, BORDER };

static const gf_param params[] = {
    [DIRECTION] = {"direction", GF_PARAM_CHOICE, .help = "Which gradient to measure.",
                   .fallback = "both", .choices = (const char *const[]){"both", "x", "y", NULL}},
    [SCALE] = {"scale", GF_PARAM_NUMBER, "S", "Multiplies the result.", "1", .min = 0, .max = 1e6},
    [BORDER] = GF_BORDER_PARAM,
    {0},
};

static bool plan_sobel(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const gf_sobel_args args = {(gf_direction)values[DIRECTION].integer,
                                (float)values[SCALE].number};
    gf_step *step = gf_plan_add(plan, &kernels, plan->shape, &args, sizeof args, err);
    if (!step)
        return false;
    gf_step_set_window(step, 1, (gf_border)values[BORDER].integer);
    step->cost = step->in.depth == GF_U8 ? 0.35f : 1.4f;
    return true;
}

const gf_op gf_op_sobel = {
    .name = "sobel",
    .summary = "Find edges",
    .details = "Each colour channel becomes the length of its 3x3 Sobel gradient, "
               "sqrt(gx*gx + gy*gy), or the absolute value of gx or gy alone. Alpha is copied. "
               "Exact at scale 1.",
    .params = params,
    .examples = (const char *const[]){"--direction both", "", "--scale 0.25", "--scale 2.7", NULL},
    .plan = plan_sobel,
};
