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
            gf_adjust_colors(v, args, args->matrix_count, shape.depth);
            for (int c = 0; c < 3; c++)
                pixel.v[c] = gf_adjust_sample(v[c], shape.depth);
            gf_store_rgba(gf_row(&call->out, y), x, pixel, shape.layout, shape.depth);
        }
    }
}

/* The columns for red and blue of feColorMatrix's saturate and hueRotate: the grey, plus `along`
 * times the colour's difference from it, plus `across` times that turned by a right angle. */
static void add_matrix(gf_adjust_args *args, double along, double across)
{
    static const double luma[2] = {0.213, 0.072};
    static const double turned[3][2] = {{-0.213, 0.928}, {0.143, -0.283}, {-0.787, 0.072}};
    float(*matrix)[2] = args->matrices[args->matrix_count++];
    for (int c = 0; c < 3; c++)
        for (int k = 0; k < 2; k++)
            matrix[c][k] =
                (float)(luma[k] + along * ((c == 2 * k) - luma[k]) + across * turned[c][k]);
}

/* Without a clamp between two functions, a point program does, and joins its neighbours. */
static bool plan_matrix(gf_plan *plan, const gf_adjust_args *args, gf_error *err)
{
    const gf_shape shape = plan->shape;
    double rows[3][4];
    for (int c = 0; c < 3; c++) {
        const double red = args->matrices[0][c][0], blue = args->matrices[0][c][1];
        memcpy(rows[c], (const double[]){red, 1 - red - blue, blue, 0}, sizeof rows[c]);
    }
    const gf_program program = {1, {gf_matrix_op(rows, shape.depth)}};
    return gf_plan_program(plan, &program, shape.layout, shape.depth, err) != NULL;
}

static bool plan_table(gf_plan *plan, const gf_adjust_args *args, gf_error *err)
{
    const gf_depth depth = plan->shape.depth;
    gf_step *step = gf_plan_lookup(plan, 1, err);
    for (int level = 0; step && level < gf_bin_count(depth); level++)
        gf_store(step->table, level, depth,
                 gf_adjust_sample(gf_adjust_tone((float)level * args->gain, args, depth), depth));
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

static bool plan_adjust(gf_plan *plan, const gf_value *values, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_adjust)};
    const gf_shape shape = plan->shape;
    const double brightness = values[BRIGHTNESS].number, contrast = values[CONTRAST].number;
    const double hue = remainder(values[HUE].number, 360);
    gf_adjust_args args = {.gain = (float)(brightness * contrast / gf_full_value(shape.depth)),
                           .offset = (float)(0.5 - contrast / 2),
                           .ceiling = (float)(0.5 + contrast / 2)};
    if (gf_colors(shape.layout) == 3 && values[SATURATION].number != 1)
        add_matrix(&args, values[SATURATION].number, 0);
    if (gf_colors(shape.layout) == 3 && hue != 0) {
        const gf_angle angle = gf_reduce((float)(hue * M_PI / 180));
        add_matrix(&args, gf_cos_of(angle), gf_sin_of(angle));
    }
    const bool keeps_tone = brightness == 1 && contrast == 1;
    if (args.matrix_count == 0 && keeps_tone)
        return true;
    if (args.matrix_count == 1 && keeps_tone && shape.depth == GF_U8)
        return plan_matrix(plan, &args, err);
    if (args.matrix_count == 0 && shape.depth != GF_F32)
        return plan_table(plan, &args, err);
    gf_step *step = gf_plan_add(plan, &kernels, shape, &args, sizeof args, err);
    if (step)
        step->cost = 0.35f;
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
