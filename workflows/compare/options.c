#include "workflows/compare/options.h"

#include <stdlib.h>

#include "core/scan.h"

enum {
    METRIC,
    TOLERANCE,
    THRESHOLD,
    INCLUDE_ANTIALIASING,
    MAX_DIFF_PIXELS,
    MAX_DIFF_RATIO,
    MAX_SIZE_DIFF,
    MIN_PSNR,
    MIN_SSIM,
    SSIM,
    IGNORE,
    MASK,
};

const gf_param gf_compare_params[] = {
    [METRIC] = {"metric", GF_PARAM_CHOICE, .help = "What makes a pixel differ.",
                .fallback = "exact", .choices = gf_metric_names},
    [TOLERANCE] = {"tolerance", GF_PARAM_NUMBER, "LEVELS",
                   "For exact: how many 8-bit levels a channel may be off.", "0", .min = 0,
                   .max = 255},
    [THRESHOLD] = {"threshold", GF_PARAM_NUMBER, "T",
                   "For yiq: pixelmatch's threshold. Playwright uses 0.2.", "0.1", .min = 0,
                   .max = 1},
    [INCLUDE_ANTIALIASING] = {"include-antialiasing", GF_PARAM_FLAG,
                              .help = "For yiq: count antialiased pixels too."},
    [MAX_DIFF_PIXELS] = {"max-diff-pixels", GF_PARAM_INTEGER, "N",
                         "Pass with up to this many differing pixels.", .min = 0, .max = 1e14},
    [MAX_DIFF_RATIO] = {"max-diff-ratio", GF_PARAM_NUMBER, "R",
                        "Pass with up to this share of differing pixels.", .min = 0, .max = 1},
    [MAX_SIZE_DIFF] = {"max-size-diff", GF_PARAM_INTEGER, "N",
                       "Judge the overlap if widths and heights differ by up to this many pixels.",
                       "0", .min = 0, .max = GF_MAX_SIDE},
    [MIN_PSNR] = {"min-psnr", GF_PARAM_NUMBER, "DB", "Judge by PSNR instead of counting pixels.",
                  .min = 0, .max = 1000},
    [MIN_SSIM] = {"min-ssim", GF_PARAM_NUMBER, "S", "Judge by SSIM instead of counting pixels.",
                  .min = -1, .max = 1},
    [SSIM] = {"ssim", GF_PARAM_FLAG, .help = "Report SSIM too."},
    [IGNORE] = {"ignore", GF_PARAM_TEXT, "WxH+X+Y", "Leave out this area. May repeat.",
                .repeats = true},
    [MASK] = {"mask", GF_PARAM_IMAGE, "FILE", .help = "Leave out where this image is not black."},
    {0},
};

/* It may reach outside the image, as the box of a half-hidden element does. */
static bool parse_area(const char *whole, gf_area *area, gf_error *err)
{
    const char *text = whole;
    int64_t width, height, x, y;
    if (!gf_scan_size(&text, &width, &height) || !gf_scan_integer(&text, &x) ||
        !gf_scan_integer(&text, &y) || *text)
        return gf_fail(err, "--ignore must be WxH+X+Y, such as 200x30+10+20, not '%.100s'", whole);
    if (GF_MAX(GF_MAX(width, height), GF_MAX(x, y)) > GF_MAX_SIDE || GF_MIN(x, y) < -GF_MAX_SIDE)
        return gf_fail(err, "--ignore %.100s has a number over the limit of %d", whole,
                       GF_MAX_SIDE);
    *area = (gf_area){(int)x, (int)y, (int)width, (int)height};
    return true;
}

static double given_or(const gf_value *value, double otherwise)
{
    return value->given ? value->number : otherwise;
}

bool gf_compare_configure(const gf_options *given, gf_compare_options *options, gf_error *err)
{
    const gf_value *values = given->values;
    const bool judged_otherwise =
        values[MAX_DIFF_RATIO].given || values[MIN_PSNR].given || values[MIN_SSIM].given;
    *options = (gf_compare_options){
        .metric = gf_metrics[values[METRIC].integer],
        .tuning = {values[TOLERANCE].number, values[THRESHOLD].number,
                   values[INCLUDE_ANTIALIASING].given},
        .max_diff_pixels = given_or(&values[MAX_DIFF_PIXELS], judged_otherwise ? INFINITY : 0),
        .max_diff_ratio = given_or(&values[MAX_DIFF_RATIO], INFINITY),
        .min_psnr = given_or(&values[MIN_PSNR], -INFINITY),
        .min_ssim = given_or(&values[MIN_SSIM], -INFINITY),
        .ssim = values[SSIM].given || values[MIN_SSIM].given,
        .max_size_diff = (int)values[MAX_SIZE_DIFF].integer,
        .mask = values[MASK].text,
    };
    const char *areas[GF_MAX_REPEATS + 1];
    gf_options_list(given, IGNORE, areas);
    for (const char **area = areas; *area; area++)
        if (!parse_area(*area, &options->ignored[options->ignored_count++], err))
            return false;
    return true;
}

bool gf_compare_check_unused(const gf_options *given, gf_error *err)
{
    static const gf_metric *const users[] = {[TOLERANCE] = &gf_metric_exact,
                                             [THRESHOLD] = &gf_metric_yiq,
                                             [INCLUDE_ANTIALIASING] = &gf_metric_yiq};
    const int64_t chosen = given->values[METRIC].integer;
    for (int i = 0; i < GF_COUNT(users); i++)
        if (users[i] && users[i] != gf_metrics[chosen] && given->values[i].given)
            return gf_fail(err, "--%s is for --metric %s, but the metric is %s",
                           gf_compare_params[i].name, users[i]->name, gf_metric_names[chosen]);
    return true;
}

bool gf_sizes_allowed(const gf_compare_options *options, gf_shape a, gf_shape b)
{
    return a.width > 0 && b.width > 0 &&
           GF_MAX(abs(a.width - b.width), abs(a.height - b.height)) <= options->max_size_diff;
}

bool gf_compare_asks_for_ssim(const gf_options *given)
{
    return given->values[SSIM].given;
}
