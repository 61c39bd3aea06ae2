#include "filters/blend/blend.h"

#include "core/scan.h"
#include "filters/gravity.h"
#include "filters/op.h"
#include "filters/second.h"
#include "filters/tile.h"

void gf_blend_ref(const gf_call *call)
{
    const gf_blend_args *args = call->step->args;
    for (int y = call->out.top; y < call->out.bottom; y++)
        for (int x = 0; x < call->out.shape.width; x++)
            gf_blend_at(&call->out, &call->in, &call->with, x, y, *args);
}

static bool cut_tile(gf_tile *tile, gf_error *err)
{
    gf_blend_args *args = gf_tile_own_args(tile, sizeof *args, err);
    if (!args)
        return false;
    const gf_shape top = tile->step.with_shape;
    const gf_patch out = tile->out;
    tile->with.x = gf_extent_within(out.x.start - args->x, out.x.end - args->x, top.width);
    tile->with.y = gf_extent_within(out.y.start - args->y, out.y.end - args->y, top.height);
    args->x += tile->with.x.start - out.x.start;
    args->y += tile->with.y.start - out.y.start;
    return true;
}

static const gf_kernels kernels = {GF_KERNELS(gf_blend), .tile = cut_tile};

static const char *const modes[] = {
    "over",       "multiply",   "screen",     "overlay",    "darken",    "lighten", "color-dodge",
    "color-burn", "hard-light", "soft-light", "difference", "exclusion", NULL,
};

enum { WITH, OPACITY, MODE, AT, GRAVITY, WIDTH };

static const gf_param params[] = {
    [WITH] = {"with", GF_PARAM_IMAGE, "TOP", "The image to lay on top.", .required = true},
    [OPACITY] = {"opacity", GF_PARAM_NUMBER, "V", "Multiplies TOP's alpha.", "1", .min = 0,
                 .max = 1, .unit = GF_SAMPLE_VALUE},
    [MODE] = {"mode", GF_PARAM_CHOICE, .help = "How the colours combine.", .fallback = "over",
              .choices = modes},
    [AT] = {"at", GF_PARAM_POINT, "X,Y", "Moves TOP inwards from the sides that gravity names.",
            "0,0", .min = -GF_MAX_SIDE, .max = GF_MAX_SIDE},
    [GRAVITY] = GF_GRAVITY_PARAM("northwest", "The corner or side that TOP is placed against."),
    [WIDTH] = {"width", GF_PARAM_TEXT, "N%|N",
               .help = "First resizes TOP, in proportion, to this share of the image's width, or "
                       "to N pixels."},
    {0},
};

/* `anchor` is 0 for the near side, 1 for the middle and 2 for the far side. */
static int place(int anchor, int room, double offset)
{
    return anchor == 2 ? room - (int)offset : anchor * room / 2 + (int)offset;
}

static bool parse_width(const char *text, int base_width, double *width, gf_error *err)
{
    const char *at = text;
    if (gf_scan_number(&at, width) && *width > 0) {
        if (!*at && *width == floor(*width))
            return true;
        *width = fmax(floor(base_width * *width / 100 + 0.5), 1);
        if (strcmp(at, "%") == 0)
            return true;
    }
    gf_error_set(err,
                 "--width must be a percentage above 0, such as 25%%, or a whole number of "
                 "pixels, not '%.100s'",
                 text);
    return gf_suspect_commas(err, text);
}

/* All of TOP is resized, so it may not dwarf the image that clips it. */
static bool scale_top(const gf_plan *plan, const char *text, gf_shape *top, gf_error *err)
{
    enum { ALWAYS_ALLOWED = 1 << 24, TIMES_THE_IMAGE = 16 };
    double width;
    if (!parse_width(text, plan->shape.width, &width, err))
        return false;
    const double height = fmax(floor(top->height * width / top->width + 0.5), 1);
    const double image = (double)plan->shape.width * plan->shape.height;
    if (width * height > fmax(TIMES_THE_IMAGE * image, ALWAYS_ALLOWED))
        return gf_fail(err,
                       "--width %.100s would make TOP %.9gx%.9g, over %d times the image's area",
                       text, width, height, TIMES_THE_IMAGE);
    if (!gf_check_size((int64_t)width, (int64_t)height, plan->max_pixels, err))
        return gf_fail_in(err, "--width %.100s", text);
    top->width = (int)width;
    top->height = (int)height;
    return true;
}

static bool plan_blend(gf_plan *plan, const gf_value *values, gf_error *err)
{
    gf_shape top = values[WITH].image->shape;
    if ((values[WIDTH].given && !scale_top(plan, values[WIDTH].text, &top, err)) ||
        !gf_plan_promote(plan, &values[WITH], err))
        return false;
    const gf_shape base = plan->shape;
    const int gravity = (int)values[GRAVITY].integer;
    const gf_blend_args args = {
        .mode = (gf_blend_mode)values[MODE].integer,
        .opacity = (float)values[OPACITY].number,
        .x = place(gravity % 3, base.width - top.width, values[AT].list[0]),
        .y = place(gravity / 3, base.height - top.height, values[AT].list[1]),
    };
    gf_step *step = gf_plan_add(plan, &kernels, base, &args, sizeof args, err);
    if (!step)
        return false;
    gf_step_attach(step, &values[WITH], gf_has_alpha(top.layout));
    step->with_shape.width = top.width;
    step->with_shape.height = top.height;
    step->cost = args.mode == GF_OVER ? 0.9f : 3.0f;
    return true;
}

const gf_op gf_op_blend = {
    .name = "blend",
    .summary = "Lay one image over another",
    .details = "W3C source-over compositing, with the separable blend modes. TOP is clipped to the "
               "image, and the result has alpha if the image has. Within 1 level; exact where the "
               "pixels are opaque or transparent.",
    .params = params,
    .examples = (const char *const[]){"--gravity southeast --at 8,8 --opacity 0.8 --mode over", "",
                                      "--mode over", "--at -3,2 --opacity 0.3",
                                      "--at 5,-1 --mode over", "--at 5000,0", "--width 30%", NULL},
    .plan = plan_blend,
};
