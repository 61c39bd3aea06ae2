#include "filters/mix/mix.h"

#include "filters/op.h"
#include "filters/range/range.h"
#include "filters/second.h"

void gf_mix_ref(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++)
        gf_mix_row(call, y, call->out.shape.depth);
}

static const gf_kernels kernels = {GF_KERNELS(gf_mix)};

enum { WITH, WEIGHTS, OFFSET };

static const gf_param params[] = {
    [WITH] = {"with", GF_PARAM_IMAGE, "B", "The second image, of the same size.", .required = true},
    [WEIGHTS] = {"weights", GF_PARAM_PAIR, "a,b", "The weight of each image.", "0.5,0.5",
                 .min = -10000, .max = 10000},
    [OFFSET] = {"offset", GF_PARAM_NUMBER, "V", "Added to the sum; 1 is white.", "0", .min = -10000,
                .max = 10000, .unit = GF_SAMPLE_VALUE},
    {0},
};

static bool plan_mix(gf_plan *plan, const gf_value *values, gf_error *err)
{
    if (!gf_plan_match(plan, &values[WITH], err))
        return false;
    const gf_mix_args args = {(float)values[WEIGHTS].list[0], (float)values[WEIGHTS].list[1],
                              (float)(values[OFFSET].number * gf_full_value(plan->shape.depth))};
    gf_step *step = gf_plan_add(plan, &kernels, plan->shape, &args, sizeof args, err);
    if (!step)
        return false;
    gf_step_attach(step, &values[WITH], gf_has_alpha(step->in.layout));
    step->cost = 0.6f;
    const double offset = values[OFFSET].number;
    return !gf_offset_saturates(offset, values[WEIGHTS].list, 2) ||
           gf_plan_large_offset(plan, "--offset", offset, err);
}

const gf_op gf_op_mix = {
    .name = "mix",
    .summary = "Add two images with weights",
    .details = "a * IN + b * B + offset on every channel, alpha too. Both images are first "
               "promoted to the richer depth and layout. Within 1 level.",
    .params = params,
    .examples = (const char *const[]){"--weights 0.6,0.4", "", "--weights 1,-1 --offset 0.5",
                                      "--weights 300,-7.3", NULL},
    .plan = plan_mix,
};
