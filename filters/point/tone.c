/* invert, threshold, levels, sigmoid and equalize: each colour sample goes through a curve. */
#include "core/scan.h"
#include "filters/op.h"
#include "filters/point/point.h"

static gf_instruction curve_op(gf_curve curve, double a, double b, double c)
{
    return (gf_instruction){
        GF_OP_CURVE,
        GF_F32,
        {curve, gf_float_bits((float)a), gf_float_bits((float)b), gf_float_bits((float)c)}};
}

static void tabulate(void *table, const gf_instruction *op, gf_depth depth)
{
    for (int level = 0; level < gf_bin_count(depth); level++) {
        const uint32_t result =
            gf_curve_sample(gf_change_depth(level, GF_F32, depth), op->arg, (gf_curve)op->arg[0]);
        gf_store(table, level, depth, gf_change_depth(result, depth, GF_F32));
    }
}

static gf_step *add_curve(gf_plan *plan, gf_instruction op, gf_error *err)
{
    const gf_shape shape = plan->shape;
    gf_step *step = shape.depth == GF_F32
                        ? gf_plan_program(plan, &(gf_program){1, {op}}, shape.layout, GF_F32, err)
                        : gf_plan_lookup(plan, 1, err);
    if (step && step->table)
        tabulate(step->table, &op, shape.depth);
    else if (step && op.arg[0] != GF_THRESHOLD)
        step->cost = op.arg[0] == GF_LEVELS ? 24 : 3;
    return step;
}

static bool plan_invert(gf_plan *plan, const gf_value *values, gf_error *err)
{
    (void)values;
    const gf_shape shape = plan->shape;
    const gf_program program = {1, {{.opcode = GF_OP_INVERT, .depth = shape.depth}}};
    return gf_plan_program(plan, &program, shape.layout, shape.depth, err) != NULL;
}

const gf_op gf_op_invert = {
    .name = "invert",
    .summary = "Make a negative",
    .details = "Each colour becomes 1 - v. Alpha is copied. Exact for 8 and 16 bits.",
    .examples = (const char *const[]){"", NULL},
    .plan = plan_invert,
};

/* The last level of the darker class, in the split with the most variance between classes. */
static int otsu_level(const gf_stats *stats)
{
    const int bins = gf_bin_count(stats->shape.depth), colors = gf_colors(stats->shape.layout);
    double count = 0, sum = 0, dark_count = 0, dark_sum = 0, best = 0;
    for (int c = 0; c < colors; c++) {
        for (int level = 0; level < bins; level++) {
            count += (double)stats->channels[c].histogram[level];
            sum += (double)stats->channels[c].histogram[level] * level;
        }
    }
    int chosen = 0;
    for (int level = 0; level < bins; level++) {
        for (int c = 0; c < colors; c++) {
            dark_count += (double)stats->channels[c].histogram[level];
            dark_sum += (double)stats->channels[c].histogram[level] * level;
        }
        if (dark_count == 0 || dark_count == count)
            continue;
        const double gap = (sum - dark_sum) / (count - dark_count) - dark_sum / dark_count;
        const double variance = dark_count * (count - dark_count) * gap * gap;
        chosen = variance > best ? level : chosen;
        best = GF_MAX(best, variance);
    }
    return chosen;
}

static void adapt_otsu(gf_step *step, const gf_stats *stats)
{
    const double level = (otsu_level(stats) + 0.5) / (gf_bin_count(step->in.depth) - 1);
    const gf_instruction op = curve_op(GF_THRESHOLD, level, 0, 0);
    if (step->in.depth == GF_F32)
        ((gf_program *)step->args)->code[0] = op;
    else
        tabulate(step->table, &op, step->in.depth);
}

static bool plan_threshold(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const char *text = values[0].text;
    const bool otsu = strcmp(text, "otsu") == 0;
    double level = 0.5;
    if (!otsu && (!gf_scan_number(&text, &level) || *text || level < 0 || level > 1)) {
        gf_error_set(err, "--level must be a number from 0 to 1, or otsu, not '%.100s'",
                     values[0].text);
        return gf_suspect_commas(err, values[0].text);
    }
    gf_step *step = add_curve(plan, curve_op(GF_THRESHOLD, level, 0, 0), err);
    if (step && otsu)
        step->adapt = adapt_otsu;
    return step != NULL;
}

const gf_op gf_op_threshold = {
    .name = "threshold",
    .summary = "Make each colour channel black or white",
    .details = "Samples above the level become 1, and the others 0. Otsu's method finds one level "
               "from all colour channels together. Alpha is copied.",
    .params = (const gf_param[]){{"level", GF_PARAM_TEXT, "V|otsu",
                                  "A number from 0 to 1, or otsu.", .fallback = "0.5"},
                                 {0}},
    .examples = (const char *const[]){"--level otsu", "", "--level 0.2", NULL},
    .plan = plan_threshold,
};

/* The darkest level present becomes black, and the rest rise by their share of the samples. */
static void flatten_histogram(void *table, const uint64_t *histogram, gf_depth depth)
{
    const int bins = gf_bin_count(depth);
    uint64_t darkest = 0, total = 0, passed = 0;
    for (int level = 0; level < bins; level++) {
        darkest = darkest ? darkest : histogram[level];
        total += histogram[level];
    }
    const uint64_t others = total - darkest;
    for (int level = 0; level < bins; level++) {
        passed += histogram[level];
        const uint64_t above = passed > darkest ? passed - darkest : 0;
        gf_store(table, level, depth,
                 others ? (above * (bins - 1) + others / 2) / others : (uint64_t)level);
    }
}

static void adapt_equalize(gf_step *step, const gf_stats *stats)
{
    const gf_shape shape = step->in;
    for (int c = 0; c < gf_colors(shape.layout); c++)
        flatten_histogram((uint8_t *)step->table + c * gf_table_bytes(shape.depth),
                          stats->channels[gf_channel_position(shape.layout, c)].histogram,
                          gf_table_depth(shape.depth));
}

static bool plan_equalize(gf_plan *plan, const gf_value *values, gf_error *err)
{
    (void)values;
    gf_step *step = gf_plan_lookup(plan, gf_colors(plan->shape.layout), err);
    if (step)
        step->adapt = adapt_equalize;
    return step != NULL;
}

const gf_op gf_op_equalize = {
    .name = "equalize",
    .summary = "Spread each colour channel's histogram evenly",
    .details = "The darkest level becomes 0, and each other level the share of the remaining "
               "samples that are no brighter. A flat channel stays as it is. Floats are treated "
               "as 16-bit levels. Alpha is copied. Within 1 level.",
    .examples = (const char *const[]){"", NULL},
    .plan = plan_equalize,
};

enum { BLACK, WHITE, GAMMA };

static const gf_param levels_params[] = {
    [BLACK] = {"black", GF_PARAM_NUMBER, "V", "The value that becomes 0.", "0", .min = -1e9,
               .max = 1e9},
    [WHITE] = {"white", GF_PARAM_NUMBER, "V", "The value that becomes 1.", "1", .min = -1e9,
               .max = 1e9},
    [GAMMA] = {"gamma", GF_PARAM_NUMBER, "G", "Above 1 brightens.", "1", .min = 0.01, .max = 100},
    {0},
};

static bool plan_levels(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const double black = values[BLACK].number, white = values[WHITE].number;
    if ((float)black == (float)white)
        return gf_fail(err, "--black and --white must differ");
    return add_curve(plan, curve_op(GF_LEVELS, black, white, 1 / values[GAMMA].number), err) !=
           NULL;
}

const gf_op gf_op_levels = {
    .name = "levels",
    .summary = "Stretch contrast and change gamma",
    .details = "Each colour becomes ((v - black) / (white - black)) ^ (1 / gamma). Floats below "
               "black keep their sign. Alpha is copied. Within 1 level.",
    .params = levels_params,
    .examples = (const char *const[]){"--black 0.1 --white 0.9 --gamma 1.8",
                                      "--black 0.7 --white 0.2", "--gamma 0.3", NULL},
    .plan = plan_levels,
};

enum { GAIN, MIDPOINT };

static const gf_param sigmoid_params[] = {
    [GAIN] = {"gain", GF_PARAM_NUMBER, "G", "The steepness.", "10", .min = -10000, .max = 10000},
    [MIDPOINT] = {"midpoint", GF_PARAM_NUMBER, "V", "The value that becomes 0.5.", "0.5",
                  .min = -1e9, .max = 1e9},
    {0},
};

static bool plan_sigmoid(gf_plan *plan, const gf_value *values, gf_error *err)
{
    return add_curve(plan, curve_op(GF_SIGMOID, values[GAIN].number, values[MIDPOINT].number, 0),
                     err) != NULL;
}

const gf_op gf_op_sigmoid = {
    .name = "sigmoid",
    .summary = "Raise contrast with an S-curve",
    .details = "Each colour becomes 1 / (1 + exp(-gain * (v - midpoint))). Alpha is copied. "
               "Within 1 level.",
    .params = sigmoid_params,
    .examples = (const char *const[]){"--gain 12", "--gain -300 --midpoint 0.4", NULL},
    .plan = plan_sigmoid,
};
