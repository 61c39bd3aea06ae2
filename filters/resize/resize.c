/* The two operations that resample, and the sizes that they take. */
#include "filters/resize/resize.h"

#include "core/scan.h"
#include "filters/geometry/crop.h"
#include "filters/gravity.h"
#include "filters/op.h"
#include "filters/pad/pad.h"
#include "filters/resize/pillow.h"

const char *const gf_resize_filter_names[] = {"nearest", "area",     "linear",
                                              "cubic",   "lanczos3", NULL};

/* A side of 0 is free to follow the other. */
typedef struct size {
    int64_t width, height;
} size;

static bool scan_side(const char **text, int64_t *side)
{
    return **text != '+' && gf_scan_integer(text, side) && *side >= 1 && *side <= GF_MAX_SIDE;
}

/* N, WxH, Wx or xH. */
static bool parse_sides(const char *text, size *sides)
{
    *sides = (size){0, 0};
    if (*text != 'x' && !scan_side(&text, &sides->width))
        return false;
    if (!*text)
        sides->height = sides->width;
    else if (!gf_scan_char(&text, 'x') || (*text && !scan_side(&text, &sides->height)))
        return false;
    return !*text && sides->width + sides->height;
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

static size fit_outside(gf_shape image, size box)
{
    return fit_inside(image, is_wider(image, box) ? (size){0, box.height} : (size){box.width, 0});
}

static size at_most(gf_shape image, size box)
{
    return (size){GF_MIN(box.width, image.width), GF_MIN(box.height, image.height)};
}

static gf_region all_of(gf_shape image)
{
    return (gf_region){0, 0, image.width, image.height};
}

/* The largest part of the image that has the box's proportions. */
static gf_region part_of(gf_shape image, size box, int64_t gravity)
{
    gf_region part = all_of(image);
    if (is_wider(image, box))
        part.width = (double)(image.height * box.width) / (double)box.height;
    else
        part.height = (double)(image.width * box.height) / (double)box.width;
    part.x = (image.width - part.width) * gf_gravity_left(gravity);
    part.y = (image.height - part.height) * gf_gravity_top(gravity);
    return part;
}

enum { SIZE, FIT, FILTER, GRAVITY, NO_ENLARGE, LIKE, BACKGROUND };
enum { INSIDE, COVER, EXACT, CONTAIN, OUTSIDE };
enum { LIKE_PILLOW = 1 };

static const gf_param resize_params[] = {
    [SIZE] = {"size", GF_PARAM_TEXT, "N|WxH|Wx|xH|N%",
              "A box, where N is NxN; one side, with the other in proportion; or a percentage.",
              .required = true},
    [FIT] = {"fit", GF_PARAM_CHOICE,
             .help = "How the image meets a box. inside is the largest that fits in it, and "
                     "contain pads that "
                     "to the box. outside is the smallest that fills it, and cover crops that to "
                     "the box. exact stretches.",
             .fallback = "inside",
             .choices =
                 (const char *const[]){"inside", "cover", "exact", "contain", "outside", NULL}},
    [FILTER] = {"filter", GF_PARAM_CHOICE, .help = "How pixels are weighted.",
                .fallback = "lanczos3", .choices = gf_resize_filter_names},
    [GRAVITY] =
        GF_GRAVITY_PARAM("center", "The part that cover keeps, or where contain puts the image."),
    [NO_ENLARGE] =
        {"no-enlarge", GF_PARAM_FLAG,
         .help = "Never scale up. contain still pads to the box; cover may give less than it."},
    [LIKE] = {"like", GF_PARAM_CHOICE,
              .help =
                  "Whose arithmetic to use. pillow gives the bytes of Pillow 12's Image.resize, "
                  "for 8-bit images.",
              .fallback = "gpufilter",
              .choices = (const char *const[]){"gpufilter", "pillow", NULL}},
    [BACKGROUND] = GF_BACKGROUND_PARAM,
    {0},
};

static bool refuse_size(const char *text, gf_error *err)
{
    gf_error_set(err, "--size must be N, WxH, Wx, xH or N%%, with sides of 1 to %d, not '%.100s'",
                 GF_MAX_SIDE, text);
    return strchr(text, '%') && gf_suspect_commas(err, text);
}

static bool resample(gf_plan *plan, gf_region region, size out, const gf_value *values,
                     gf_error *err)
{
    return gf_check_size(out.width, out.height, plan->max_pixels, err) &&
           (values[LIKE].integer == LIKE_PILLOW ? gf_plan_pillow_resize : gf_plan_resize)(
               plan, region, (int)out.width, (int)out.height,
               (gf_resize_filter)values[FILTER].integer, err);
}

static bool resample_all(gf_plan *plan, size out, const gf_value *values, gf_error *err)
{
    const gf_shape in = plan->shape;
    return resample(plan, all_of(in), values[NO_ENLARGE].given ? at_most(in, out) : out, values,
                    err);
}

static bool cover(gf_plan *plan, size box, const gf_value *values, gf_error *err)
{
    const gf_shape in = plan->shape;
    const int64_t gravity = values[GRAVITY].integer;
    if (!values[NO_ENLARGE].given || (box.width <= in.width && box.height <= in.height))
        return resample(plan, part_of(in, box, gravity), box, values, err);
    box = at_most(in, box);
    return gf_plan_crop_to(plan, (int)box.width, (int)box.height, gravity, err);
}

static bool plan_resize(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const gf_shape in = plan->shape;
    size box;
    double percent;
    if (parse_percentage(values[SIZE].text, &percent))
        return resample_all(plan,
                            (size){(int64_t)fmax(in.width * percent / 100 + 0.5, 1),
                                   (int64_t)fmax(in.height * percent / 100 + 0.5, 1)},
                            values, err);
    if (!parse_sides(values[SIZE].text, &box))
        return refuse_size(values[SIZE].text, err);

    switch (box.width && box.height ? values[FIT].integer : INSIDE) {
    case COVER:
        return cover(plan, box, values, err);
    case EXACT:
        return resample_all(plan, box, values, err);
    case OUTSIDE:
        return resample_all(plan, fit_outside(in, box), values, err);
    case CONTAIN:
        return resample_all(plan, fit_inside(in, box), values, err) &&
               gf_plan_pad_to(plan, box.width, box.height, values[GRAVITY].integer,
                              gf_background_of(&values[BACKGROUND], plan->background), err);
    default:
        return resample_all(plan, fit_inside(in, box), values, err);
    }
}

static bool adds_area(const gf_value *values)
{
    return values[FIT].integer == CONTAIN;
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
                                      "--size 1x2", "--size 40 --no-enlarge", NULL},
    .plan = plan_resize,
    .adds_area = adds_area,
};

static bool thumbnail_shape(gf_shape in, const gf_value *values, gf_shape *out, gf_error *err)
{
    size box;
    if (!parse_sides(values[SIZE].text, &box))
        return gf_fail(err, "--size must be N, WxH, Wx or xH, with sides of 1 to %d, not '%.100s'",
                       GF_MAX_SIDE, values[SIZE].text);
    box = fit_inside(in, at_most(in, box));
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
    .params =
        (const gf_param[]){[SIZE] = {"size", GF_PARAM_TEXT, "N|WxH|Wx|xH",
                                     "The box to fit inside, where N is NxN, or one side of it.",
                                     .required = true},
                           {0}},
    .examples = (const char *const[]){"--size 128", "--size 600x30", NULL},
    .plan = plan_thumbnail,
    .shrinks_to = thumbnail_shape,
};
