#include "filters/field/colormap.h"

#include <float.h>
#include <stdlib.h>

#include "core/scan.h"
#include "filters/op.h"
#include "filters/range/extremes.h"
#include "filters/range/range.h"
#include "filters/stats/stats.h"

const char *const gf_colormap_names[] = {"gray", "viridis", "magma", "turbo", "coolwarm", NULL};

enum { GRAY, STOPS = 33 };

/* Evenly spaced colours as 0xRRGGBB, for each map after grey. Straight lines join them. */
static const uint32_t stops[][STOPS] = {
    /* Fitted to viridis, by Nathaniel Smith, Stefan van der Walt and Eric Firing (CC0). */
    {0x440154, 0x470D60, 0x48186A, 0x482274, 0x472D7B, 0x453681, 0x424086, 0x3F4989, 0x3B528B,
     0x375B8D, 0x33638D, 0x2F6B8E, 0x2C728E, 0x297A8E, 0x26818E, 0x23888E, 0x21908C, 0x1F978B,
     0x1E9F88, 0x21A685, 0x27AE80, 0x31B57B, 0x3DBC74, 0x4CC26C, 0x5CC963, 0x6ECE58, 0x82D44C,
     0x96D83F, 0xABDC32, 0xC0DF24, 0xD5E219, 0xEAE519, 0xFDE725},
    /* Fitted to magma, by Nathaniel Smith and Stefan van der Walt (CC0). */
    {0x000004, 0x030311, 0x0A0822, 0x130D33, 0x1D1146, 0x28125A, 0x36106B, 0x430F76, 0x51127C,
     0x5D177F, 0x691C81, 0x762181, 0x822581, 0x8F2A81, 0x9C2E7F, 0xA9327D, 0xB6377A, 0xC33B75,
     0xCF4170, 0xDB476A, 0xE65163, 0xEF5C5E, 0xF5695C, 0xF9785C, 0xFB8761, 0xFD9668, 0xFEA571,
     0xFEB47B, 0xFEC387, 0xFED194, 0xFDE0A1, 0xFCEEB0, 0xFCFDBF},
    /* Fitted to Turbo, by Anton Mikhailov of Google (Apache 2.0). */
    {0x30123B, 0x392A74, 0x4040A2, 0x4456C8, 0x476BE3, 0x477FF7, 0x4393FF, 0x37A7FB, 0x29BBEC,
     0x1CCDD8, 0x17DCC3, 0x1DE8B0, 0x30F299, 0x4CF97E, 0x6BFE63, 0x8AFF4C, 0xA3FD3B, 0xB8F734,
     0xCCED34, 0xDEE037, 0xEDD03A, 0xF8C03A, 0xFDAE35, 0xFE982C, 0xFB8022, 0xF56817, 0xEC520E,
     0xE14109, 0xD23105, 0xC12302, 0xAC1701, 0x950C01, 0x7A0403},
    /* Kenneth Moreland's cool to warm. */
    {0x3B4CC0, 0x445ACC, 0x4D68D7, 0x5775E1, 0x6282EA, 0x6C8EF1, 0x779AF7, 0x82A5FB, 0x8DB0FE,
     0x98B9FF, 0xA3C2FF, 0xAEC9FD, 0xB8D0F9, 0xC2D5F4, 0xCCD9EE, 0xD5DBE6, 0xDDDDDD, 0xE5D8D1,
     0xECD3C5, 0xF1CCB9, 0xF5C4AD, 0xF7BBA0, 0xF7B194, 0xF7A687, 0xF49A7B, 0xF18D6F, 0xEC7F63,
     0xE57058, 0xDE604D, 0xD55042, 0xCB3E38, 0xC0282F, 0xB40426},
};

static uint32_t color_at(int map, int index, bool bgr)
{
    enum { LAST = GF_PALETTE_SIZE - 1 };
    if (map == GRAY)
        return index * 0x010101u;
    const int position = index * (STOPS - 1), before = GF_MIN(position / LAST, STOPS - 2);
    const uint32_t share = position - before * LAST;
    uint32_t color = 0;
    for (int c = 0; c < 3; c++) {
        const uint32_t from = stops[map - 1][before] >> (16 - 8 * c) & 0xFF;
        const uint32_t to = stops[map - 1][before + 1] >> (16 - 8 * c) & 0xFF;
        color |= (from * (LAST - share) + to * share + LAST / 2) / LAST << 8 * (bgr ? 2 - c : c);
    }
    return color;
}

void gf_colormap_ref(const gf_call *call)
{
    const gf_colormap_args *args = call->step->args;
    const uint32_t *palette = call->table;
    const gf_shape in = call->in.shape;
    const int colors = gf_colors(call->out.shape.layout);
    for (int y = call->out.top; y < call->out.bottom; y++) {
        uint8_t *out = gf_row(&call->out, y);
        for (int x = 0; x < in.width; x++) {
            const gf_rgba pixel = gf_load_rgba(gf_row(&call->in, y), x, in.layout, in.depth);
            const uint32_t entry =
                gf_colormap_entry(pixel, args->range, gf_colors(in.layout), in.depth);
            for (int c = 0; c < colors; c++)
                *out++ = palette[entry] >> 8 * c;
            if (gf_has_alpha(in.layout))
                *out++ = gf_change_depth(pixel.v[GF_ALPHA], GF_U8, in.depth);
        }
    }
}

static void set_range(gf_step *step, gf_range range)
{
    gf_colormap_args *args = step->args;
    args->range = range;
    for (int i = 0; i < GF_PALETTE_SIZE; i++) {
        const int index = step->in.depth == GF_U8 ? (int)gf_palette_index((float)i, range) : i;
        ((uint32_t *)step->table)[i] = color_at(args->map, index, gf_is_bgr(step->out.layout));
    }
}

static bool find_extremes(gf_inspector *input, gf_binning *extremes, gf_error *err)
{
    if (input->shape.depth == GF_F32)
        return gf_inspect_extremes(input, extremes, err);
    const gf_stats *stats = gf_inspect_stats(input, GF_UNIT_BINNING, err);
    if (stats)
        *extremes = gf_colour_range(stats);
    return stats != NULL;
}

/* A flat image has no range of its own, and goes by black and white. */
static bool take_range(gf_step *step, gf_inspector *input, gf_error *err)
{
    gf_binning own;
    if (!find_extremes(input, &own, err))
        return false;
    set_range(step, own.low < own.high ? (gf_range){own.low, own.high}
                                       : (gf_range){0, gf_full_value(step->in.depth)});
    return true;
}

bool gf_plan_colormap(gf_plan *plan, int map, const gf_range *range, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_colormap)};
    const gf_shape in = plan->shape;
    const bool alpha = gf_has_alpha(in.layout);
    const gf_layout layout = gf_layout_of(map == GRAY ? 1 : 3, alpha, gf_is_bgr(in.layout));
    if (!range && !gf_plan_convert(plan, gf_layout_of(1, alpha, false), in.depth, err))
        return false;
    gf_step *step = gf_plan_add(plan, &kernels, (gf_shape){in.width, in.height, layout, GF_U8},
                                &(gf_colormap_args){.map = map}, sizeof(gf_colormap_args), err);
    if (!step || !gf_step_add_table(step, GF_PALETTE_SIZE * sizeof(uint32_t), err))
        return false;
    const float full = gf_full_value(in.depth);
    set_range(step,
              range ? (gf_range){range->low * full, range->high * full} : (gf_range){0, full});
    step->adapt = range ? NULL : take_range;
    step->cost = 0.25f;
    return true;
}

static bool parse_range(const char *text, gf_range *range, gf_error *err)
{
    const char *at = text;
    double low, high;
    if (gf_scan_sample(&at, &low) && gf_scan_char(&at, ':') && gf_scan_sample(&at, &high) && !*at &&
        fabs(low) <= FLT_MAX && fabs(high) <= FLT_MAX && (float)low != (float)high) {
        *range = (gf_range){(float)low, (float)high};
        return true;
    }
    gf_error_set(err,
                 "--range must be auto or two different numbers below 3.4e38, such as 0.2:0.8 or "
                 "20%%:80%%, not '%.100s'",
                 text);
    return gf_suspect_commas(err, text);
}

/* An integer image that would come out in about one colour shows that levels were meant. */
static bool check_integer_range(gf_range range, gf_depth depth, gf_error *err)
{
    enum { FEWEST_COLORS = 8 };
    const int colors = abs((int)gf_palette_index(1, range) - (int)gf_palette_index(0, range));
    const double full = gf_full_value(depth);
    return colors >= FEWEST_COLORS ||
           gf_fail(err,
                   "the picture would be all one colour: sample values go from 0 to 1, or 0%% to "
                   "100%%; if you meant levels out of %g, write --range %.6g:%.6g",
                   full, range.low / full, range.high / full);
}

static bool check_float_range(gf_plan *plan, gf_range range, gf_error *err)
{
    const double low = fminf(range.low, range.high), high = fmaxf(range.low, range.high);
    const double margin = (high - low) / GF_PALETTE_SIZE;
    const gf_tone_options options = {"colormap",   {"--range"},   {fmax(-low, high)},
                                     low + margin, high - margin, range.low > range.high};
    const gf_shape shape = plan->shape;
    return gf_plan_program(plan, &(gf_program){0}, shape.layout, shape.depth, err) &&
           gf_plan_check_curve(plan, &options, err);
}

enum { NAME, RANGE };

static const gf_param params[] = {
    [NAME] = {"name", GF_PARAM_CHOICE, .help = "How values become colours.", .fallback = "viridis",
              .choices = gf_colormap_names},
    [RANGE] = {"range", GF_PARAM_TEXT, "auto|LO:HI",
               "The values at the ends of the map, in which 1 or 100% is white; auto takes the "
               "least and greatest that are finite.",
               .fallback = "auto", .unit = GF_SAMPLE_VALUE},
    {0},
};

static bool plan_colormap(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const gf_depth depth = plan->shape.depth;
    const bool automatic = strcmp(values[RANGE].text, "auto") == 0;
    gf_range range = {0};
    plan->chose_layout = plan->chose_depth = true;
    return (automatic || (parse_range(values[RANGE].text, &range, err) &&
                          (depth == GF_F32 ? check_float_range(plan, range, err)
                                           : check_integer_range(range, depth, err)))) &&
           gf_plan_colormap(plan, (int)values[NAME].integer, automatic ? NULL : &range, err);
}

const gf_op gf_op_colormap = {
    .name = "colormap",
    .summary = "Show grey values in false colour",
    .details = "Takes the range to the 256 colours of a map, as field does, and gives 8 bits. A "
               "colour image goes by its grey. Values beyond the range get the end colours, and "
               "NaN the first. For a flat image, auto is 0:1. Alpha is kept. The same on every "
               "device.",
    .params = params,
    .examples = (const char *const[]){"--name viridis", "--range 0.2:80%", "--range 0.9:-0.5",
                                      "--name gray --range 0.1:0.7", NULL},
    .plan = plan_colormap,
};
