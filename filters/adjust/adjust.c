#include "filters/adjust/adjust.h"

#include "filters/op.h"
#include "filters/point/matrix.h"
#include "filters/rgba.h"

void gf_adjust_ref(const gf_call *call)
{
    const gf_adjust_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int x = 0; x < shape.width; x++) {
            gf_rgba pixel = gf_load_rgba(gf_row(&call->in, y), x, shape.layout, shape.depth);
            float v[3];
            for (int c = 0; c < 3; c++)
                v[c] = gf_value_of(pixel.v[c], shape.depth) * args->gain;
            gf_adjust_colors(v, args, args->kind, shape.depth);
            for (int c = 0; c < 3; c++)
                pixel.v[c] = gf_adjust_sample(v[c], shape.depth);
            gf_store_rgba(gf_row(&call->out, y), x, pixel, shape.layout, shape.depth);
        }
    }
}

static const double luma[3] = {0.213, 0.715, 0.072};

/* feColorMatrix's saturate and then its hueRotate, as one: the grey, plus the colour's difference
 * from it, scaled and turned. Green's column makes each row add up to 1. */
static void fill_rows(double rows[3][4], double saturation, double degrees)
{
    static const double turned[3][2] = {{-0.213, 0.928}, {0.143, -0.283}, {-0.787, 0.072}};
    const gf_angle angle = gf_reduce((float)(degrees * M_PI / 180));
    const double along = saturation * gf_cos_of(angle), across = saturation * gf_sin_of(angle);
    for (int c = 0; c < 3; c++) {
        for (int k = GF_RED; k <= GF_BLUE; k += 2)
            rows[c][k] = luma[k] + along * ((c == k) - luma[k]) + across * turned[c][k / 2];
        rows[c][GF_GREEN] = 1 - rows[c][GF_RED] - rows[c][GF_BLUE];
        rows[c][3] = 0;
    }
}

/* Where a point program will do, it is faster, and joins its neighbours. */
static bool plan_matrix(gf_plan *plan, double rows[3][4], gf_error *err)
{
    const gf_shape shape = plan->shape;
    const gf_program program = {1, {gf_matrix_op(rows, shape.depth)}};
    return gf_plan_program(plan, &program, shape.layout, shape.depth, err) != NULL;
}

static bool plan_table(gf_plan *plan, const gf_adjust_args *args, gf_error *err)
{
    const gf_depth depth = plan->shape.depth;
    gf_step *step = gf_plan_lookup(plan, 1, err);
    for (int level = 0; step && level < gf_bin_count(depth); level++) {
        float v[3] = {(float)level * args->gain};
        gf_adjust_colors(v, args, GF_TONE_ONLY, depth);
        gf_store(step->table, level, depth, gf_adjust_sample(v[0], depth));
    }
    return step != NULL;
}

enum { BRIGHTNESS, CONTRAST, SATURATION, HUE };

static const gf_param params[] = {
    [BRIGHTNESS] = {"brightness", GF_PARAM_NUMBER, "F", "Multiplies the colours.", "1", .max = 100,
                    .unit = GF_SAMPLE_VALUE},
    [CONTRAST] = {"contrast", GF_PARAM_NUMBER, "F", "Multiplies their distance from 0.5.", "1",
                  .max = 100, .unit = GF_SAMPLE_VALUE},
    [SATURATION] = {"saturation", GF_PARAM_NUMBER, "F", "Multiplies their distance from grey.", "1",
                    .max = 100, .unit = GF_SAMPLE_VALUE},
    [HUE] = {"hue", GF_PARAM_NUMBER, "DEGREES", "Turns red towards green.", "0", .min = -3600,
             .max = 3600},
    {0},
};

static gf_adjust_args args_for(const gf_value *values, gf_shape shape, double rows[3][4])
{
    const double contrast = values[CONTRAST].number, full = gf_full_value(shape.depth);
    const double saturation = values[SATURATION].number, hue = remainder(values[HUE].number, 360);
    const bool mixes = gf_colors(shape.layout) == 3 && (saturation != 1 || hue != 0);
    const double boost =
        mixes && saturation > 1 && hue != 0 && shape.depth != GF_F32 ? saturation : 1;
    gf_adjust_args args = {
        .kind = boost > 1 ? GF_BOOST_AND_MATRIX
                : mixes   ? GF_ONE_MATRIX
                          : GF_TONE_ONLY,
        .gain = (float)(boost * values[BRIGHTNESS].number * contrast / full),
        .offset = (float)(boost * (0.5 - contrast / 2)),
        .ceiling = (float)(boost * fmin(0.5 + contrast / 2, 1)),
    };
    fill_rows(rows, saturation / boost, hue);
    for (int c = 0; c < 3; c++) {
        args.boost[c] = (float)(luma[c] * (1 / boost - 1));
        args.matrix[c][0] = (float)(rows[c][GF_RED] * full);
        args.matrix[c][1] = (float)(rows[c][GF_BLUE] * full);
    }
    return args;
}

static bool plan_adjust(gf_plan *plan, const gf_value *values, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_adjust)};
    const gf_shape shape = plan->shape;
    double rows[3][4];
    const gf_adjust_args args = args_for(values, shape, rows);
    const bool keeps_tone = values[BRIGHTNESS].number == 1 && values[CONTRAST].number == 1;
    if (args.kind == GF_TONE_ONLY && keeps_tone)
        return true;
    if (args.kind == GF_TONE_ONLY && shape.depth != GF_F32)
        return plan_table(plan, &args, err);
    if (args.kind == GF_ONE_MATRIX && keeps_tone && shape.depth == GF_U8)
        return plan_matrix(plan, rows, err);
    gf_step *step = gf_plan_add(plan, &kernels, shape, &args, sizeof args, err);
    if (step)
        step->cost = 0.5f;
    return step != NULL;
}

const gf_op gf_op_adjust = {
    .name = "adjust",
    .summary = "Change brightness, contrast, saturation and hue",
    .details = "CSS's filter functions brightness, contrast, saturate and hue-rotate, in that "
               "order. Integers are kept within 0 to 1 after each, as in CSS, and rounded only at "
               "the end; floats are never clamped. Alpha is copied. Within 1 level.",
    .params = params,
    .examples = (const char *const[]){"--brightness 1.1 --contrast 1.2 --saturation 1.5 --hue 40",
                                      "--brightness 2 --contrast 40%", "--saturation 0",
                                      "--brightness 3 --contrast 0.5 --hue -100", NULL},
    .plan = plan_adjust,
};
