/* invert, threshold, levels and sigmoid: each colour sample goes through a curve. */
#include "core/scan.h"
#include "filters/op.h"
#include "filters/point/histogram.h"
#include "filters/point/point.h"
#include "filters/range/range.h"
#include "filters/threshold/local.h"

/* Results within one part in this many of black or white look blank. */
enum { BLANK = 64 };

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

enum { LEVEL, RADIUS, OFFSET };

static const gf_param threshold_params[] = {
    [LEVEL] = {"level", GF_PARAM_TEXT, "V|otsu|local",
               "A number from 0 to 1, a percentage, otsu or local. For a float image, any number.",
               .fallback = "0.5", .unit = GF_SAMPLE_VALUE},
    [RADIUS] = {"radius", GF_PARAM_INTEGER, "R", "For local: the window is 2R+1 pixels square.",
                "15", .min = 1, .max = GF_LOCAL_MAX_RADIUS},
    [OFFSET] = {"offset", GF_PARAM_NUMBER, "V", "For local: what is taken from the mean.", "0.04",
                .min = -1e6, .max = 1e6, .unit = GF_SAMPLE_VALUE},
    {0},
};

static bool plan_threshold(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const char *text = values[LEVEL].text;
    if (strcmp(text, "local") == 0)
        return gf_plan_local_threshold(plan, (int)values[RADIUS].integer, values[OFFSET].number,
                                       err);
    if (values[RADIUS].given || values[OFFSET].given)
        return gf_fail(err, "--%s needs --level local", values[RADIUS].given ? "radius" : "offset");
    if (strcmp(text, "otsu") == 0)
        return gf_plan_otsu(plan, err);
    double level;
    if (!gf_scan_sample(&text, &level) || *text) {
        gf_error_set(err, "--level must be a number, a percentage, otsu or local, not '%.100s'",
                     values[LEVEL].text);
        return gf_suspect_commas(err, values[LEVEL].text);
    }
    const gf_tone_options options = {"threshold",  {"--level"},  {level},
                                     (float)level, (float)level, false};
    const bool ok =
        gf_plan_curve(plan, gf_curve_op(GF_THRESHOLD, level, 0, 0), err) &&
        (level == 0 /* which suits any scale */ || gf_plan_check_curve(plan, &options, err));
    plan->scale = GF_UNIT_SCALE;
    return ok;
}

const gf_op gf_op_threshold = {
    .name = "threshold",
    .summary = "Make each colour channel black or white",
    .details =
        "Samples above the level become 1, and the others 0. Otsu's method finds one level "
        "from all colour channels together, over a float image's own range if it leaves 0 "
        "to 1. A local level is the mean of the channel in a window around each sample, less "
        "the offset, with the image's edges repeated; it suits unevenly lit pages. Alpha is "
        "copied.",
    .params = threshold_params,
    .examples = (const char *const[]){"--level otsu", "", "--level 20%", "--level local",
                                      "--level local --radius 1 --offset 0",
                                      "--level local --radius 257 --offset -1%", NULL},
    .plan = plan_threshold,
};

enum { BLACK, WHITE, GAMMA };

static const gf_param levels_params[] = {
    [BLACK] = {"black", GF_PARAM_NUMBER, "V", "The value that becomes 0.", "0", .min = -1e9,
               .max = 1e9, .unit = GF_SAMPLE_VALUE},
    [WHITE] = {"white", GF_PARAM_NUMBER, "V", "The value that becomes 1.", "1", .min = -1e9,
               .max = 1e9, .unit = GF_SAMPLE_VALUE},
    [GAMMA] = {"gamma", GF_PARAM_NUMBER, "G", "Above 1 brightens.", "1", .min = 0.01, .max = 100},
    {0},
};

static bool plan_levels(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const double black = values[BLACK].number, white = values[WHITE].number;
    if ((float)black == (float)white)
        return gf_fail(err, "--black and --white must differ");
    plan->fractions = true;
    const double margin = fabs(white - black) / BLANK;
    const gf_tone_options options = {"levels",
                                     {"--black", "--white"},
                                     {black, white},
                                     .low = fmin(black, white) + margin,
                                     .high = fmax(black, white) - margin,
                                     .reversed = black > white};
    const bool only_gamma = black == 0 && white == 1; /* which suits any scale */
    return gf_plan_curve(plan, gf_curve_op(GF_LEVELS, black, white, 1 / values[GAMMA].number),
                         err) &&
           (only_gamma || gf_plan_check_curve(plan, &options, err));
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
                  .min = -1e9, .max = 1e9, .unit = GF_SAMPLE_VALUE},
    {0},
};

static bool plan_sigmoid(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const double gain = values[GAIN].number, midpoint = values[MIDPOINT].number;
    plan->fractions = true;
    const double reach = log(BLANK - 1) / fabs(gain);
    const gf_tone_options options = {"sigmoid",        {"--midpoint"},   {midpoint},
                                     midpoint - reach, midpoint + reach, gain < 0};
    const bool ok = gf_plan_curve(plan, gf_curve_op(GF_SIGMOID, gain, midpoint, 0), err) &&
                    gf_plan_check_curve(plan, &options, err);
    plan->scale = GF_UNIT_SCALE;
    return ok;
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
