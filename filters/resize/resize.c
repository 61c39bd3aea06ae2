/* The two operations that resample, and the sizes that they take. */
#include "filters/resize/resize.h"

#include "core/scan.h"
#include "filters/op.h"

/* A side of 0 is free to follow the other. */
typedef struct size {
    int64_t width, height;
} size;

static bool scan_side(const char **text, int64_t *side)
{
    return **text != '+' && gf_scan_integer(text, side) && *side >= 1 && *side <= GF_MAX_SIDE;
}

/* WxH, Wx or xH. */
static bool parse_sides(const char *text, size *sides)
{
    *sides = (size){0, 0};
    return (*text == 'x' || scan_side(&text, &sides->width)) && gf_scan_char(&text, 'x') &&
           (!*text || scan_side(&text, &sides->height)) && !*text && sides->width + sides->height;
}

static bool parse_percentage(const char *text, double *percent)
{
    return gf_scan_number(&text, percent) && strcmp(text, "%") == 0 && *percent > 0 &&
           *percent <= 100.0 * GF_MAX_SIDE;
}

/* side * to / from, rounded, and never nothing. */
static int64_t in_proportion(int64_t side, int64_t to, int64_t from)
{
    return GF_MAX((2 * side * to + from) / (2 * from), 1);
}

static bool is_wider(gf_shape image, size box)
{
    return image.width * box.height > image.height * box.width;
}

static size fit_inside(gf_shape image, size box)
{
    if (!box.height || (box.width && is_wider(image, box)))
        return (size){box.width, in_proportion(image.height, box.width, image.width)};
    return (size){in_proportion(image.width, box.height, image.height), box.height};
}

static gf_region all_of(gf_shape image)
{
    return (gf_region){0, 0, image.width, image.height};
}

/* The largest part in the middle of the image that has the box's proportions. */
static gf_region middle_of(gf_shape image, size box)
{
    gf_region part = all_of(image);
    if (is_wider(image, box))
        part.width = (double)(image.height * box.width) / (double)box.height;
    else
        part.height = (double)(image.width * box.height) / (double)box.width;
    part.x = (image.width - part.width) / 2;
    part.y = (image.height - part.height) / 2;
    return part;
}

enum { SIZE, FIT, FILTER };
enum { INSIDE, COVER, EXACT };

static const gf_param resize_params[] = {
    [SIZE] = {"size", GF_PARAM_TEXT, "WxH|Wx|xH|N%",
              "A box, one side with the other in proportion, or a percentage.", .required = true},
    [FIT] = {"fit", GF_PARAM_CHOICE,
             .help = "How the image meets a WxH box: whole and in proportion, filling it with the "
                     "middle part, or stretched.",
             .fallback = "inside",
             .choices = (const char *const[]){"inside", "cover", "exact", NULL}},
    [FILTER] = {"filter", GF_PARAM_CHOICE, .help = "How pixels are weighted.",
                .fallback = "lanczos3",
                .choices =
                    (const char *const[]){"nearest", "area", "linear", "cubic", "lanczos3", NULL}},
    {0},
};

static bool refuse_size(const char *text, gf_error *err)
{
    gf_error_set(err, "--size must be WxH, Wx, xH or N%%, with sides of 1 to %d, not '%.100s'",
                 GF_MAX_SIDE, text);
    return strchr(text, '%') && gf_suspect_commas(err, text);
}

static bool plan_resize(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const gf_shape in = plan->shape;
    gf_region region = all_of(in);
    size out;
    double percent;
    if (parse_percentage(values[SIZE].text, &percent))
        out = (size){(int64_t)fmax(in.width * percent / 100 + 0.5, 1),
                     (int64_t)fmax(in.height * percent / 100 + 0.5, 1)};
    else if (!parse_sides(values[SIZE].text, &out))
        return refuse_size(values[SIZE].text, err);
    else if (values[FIT].integer == INSIDE || !out.width || !out.height)
        out = fit_inside(in, out);
    else if (values[FIT].integer == COVER)
        region = middle_of(in, out);
    return gf_check_size(out.width, out.height, plan->max_pixels, err) &&
           gf_plan_resize(plan, region, (int)out.width, (int)out.height,
                          (gf_resize_filter)values[FILTER].integer, err);
}

const gf_op gf_op_resize = {
    .name = "resize",
    .summary = "Shrink or enlarge",
    .details = "The geometry is Pillow's: pixel centres lie at halves, the filter widens when "
               "shrinking, and its weights are renormalised at the edges. Area is the mean of the "
               "pixels whose centres an output covers, and cubic is Catmull-Rom. Computed sides "
               "round to the nearest pixel, and are at least 1. Colour is weighted by alpha, so "
               "hidden colour never shows. Within 1 level.",
    .params = resize_params,
    .examples = (const char *const[]){"--size 50% --filter lanczos3", "--size 100%", "--size 137%",
                                      "--size 23%", "--size 3%", "--size 97x61", "--size 700x9",
                                      "--size 1x2", NULL},
    .plan = plan_resize,
};

static bool thumbnail_shape(gf_shape in, const gf_value *values, gf_shape *out, gf_error *err)
{
    const char *text = values[SIZE].text;
    size box;
    if (scan_side(&text, &box.width) && !*text)
        box.height = box.width;
    else if (!parse_sides(values[SIZE].text, &box) || !box.width || !box.height)
        return gf_fail(err, "--size must be N or WxH, with sides of 1 to %d, not '%.100s'",
                       GF_MAX_SIDE, values[SIZE].text);
    box = fit_inside(in, (size){GF_MIN(box.width, in.width), GF_MIN(box.height, in.height)});
    *out = (gf_shape){(int)box.width, (int)box.height, in.layout, in.depth};
    return true;
}

static bool plan_thumbnail(gf_plan *plan, const gf_value *values, gf_error *err)
{
    gf_shape out;
    return thumbnail_shape(plan->shape, values, &out, err) &&
           gf_plan_resize(plan, all_of(plan->shape), out.width, out.height, GF_LANCZOS3, err);
}

const gf_op gf_op_thumbnail = {
    .name = "thumbnail",
    .summary = "Shrink to fit a box, quickly from JPEG",
    .details = "As resize with Lanczos 3, but it never enlarges. At the head of a chain, a JPEG is "
               "first decoded at the smallest of 1/2, 1/4 or 1/8 of its size that leaves twice "
               "the result's. The same on every device.",
    .params = (const gf_param[]){[SIZE] = {"size", GF_PARAM_TEXT, "N|WxH",
                                           "The box to fit inside; N is NxN.", .required = true},
                                 {0}},
    .examples = (const char *const[]){"--size 128", "--size 600x30", NULL},
    .plan = plan_thumbnail,
    .shrinks_to = thumbnail_shape,
};
