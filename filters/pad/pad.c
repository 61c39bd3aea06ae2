#include "filters/pad/pad.h"

#include "core/scan.h"
#include "filters/gravity.h"
#include "filters/op.h"
#include "filters/tile.h"

void gf_pad_ref(const gf_call *call)
{
    const gf_pad_args *pad = call->step->args;
    const gf_shape in = call->in.shape;
    const size_t bytes = gf_pixel_bytes(in);
    for (int v = call->out.top; v < call->out.bottom; v++) {
        for (int u = 0; u < call->out.shape.width; u++) {
            const int x = u - pad->x, y = v - pad->y;
            const bool inside = x >= 0 && x < in.width && y >= 0 && y < in.height;
            memcpy(gf_row(&call->out, v) + u * bytes,
                   inside ? gf_row(&call->in, y) + x * bytes : pad->pattern, bytes);
        }
    }
}

static gf_rows reads(const gf_step *step, gf_rows out)
{
    const int y = ((const gf_pad_args *)step->args)->y;
    const gf_extent rows = gf_extent_within(out.top - y, out.bottom - y, step->in.height);
    return (gf_rows){rows.start, rows.end};
}

/* A tile that misses the image still gets a pixel of it, which then lies outside the output. */
static gf_extent cut_extent(gf_extent out, int *offset, int size)
{
    const gf_extent in = gf_extent_within(out.start - *offset, out.end - *offset, size);
    *offset += in.start - out.start;
    return in;
}

static bool cut_tile(gf_tile *tile, gf_error *err)
{
    gf_pad_args *pad = gf_tile_own_args(tile, sizeof *pad, err);
    if (!pad)
        return false;
    tile->in.x = cut_extent(tile->out.x, &pad->x, tile->step.in.width);
    tile->in.y = cut_extent(tile->out.y, &pad->y, tile->step.in.height);
    return true;
}

static gf_step_map map(const gf_step *step)
{
    const gf_pad_args *pad = step->args;
    return (gf_step_map){.x = -pad->x, .y = -pad->y, .dx = 1, .dy = 1, .crops = true};
}

bool gf_plan_pad(gf_plan *plan, int x, int y, int64_t width, int64_t height,
                 gf_background background, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_pad), .reads = reads, .tile = cut_tile,
                                       .map = map};
    gf_fill fill;
    if (!gf_check_size(width, height, plan->max_pixels, err) ||
        !gf_plan_fill(plan, background, &fill, err))
        return false;
    const gf_shape out = {(int)width, (int)height, plan->shape.layout, plan->shape.depth};
    if (gf_same_shape(out, plan->shape))
        return true;

    gf_pad_args pad = {.x = x, .y = y};
    for (int i = 0; i < GF_PAD_PERIOD; i += gf_pixel_bytes(out))
        memcpy(pad.pattern + i, &fill, gf_pixel_bytes(out));
    if (!gf_plan_add(plan, &kernels, out, &pad, sizeof pad, err))
        return false;
    gf_plan_moves_or_fills(plan, &fill);
    return true;
}

bool gf_plan_pad_to(gf_plan *plan, int64_t width, int64_t height, int64_t gravity,
                    gf_background background, gf_error *err)
{
    return gf_check_size(width, height, plan->max_pixels, err) &&
           gf_plan_pad(plan, gf_gravity_x(gravity, (int)width - plan->shape.width),
                       gf_gravity_y(gravity, (int)height - plan->shape.height), width, height,
                       background, err);
}

enum { SIZE, GRAVITY, MARGIN, BACKGROUND };

static const gf_param params[] = {
    [SIZE] = {"size", GF_PARAM_TEXT, "WxH", .help = "The result's size; N is NxN."},
    [GRAVITY] = GF_GRAVITY_PARAM("center", "Where the image goes in that size."),
    [MARGIN] = {"margin", GF_PARAM_TEXT, "N|T,R,B,L",
                .help = "Instead of a size: the pixels to add on every side, or at the top, right, "
                        "bottom and left."},
    [BACKGROUND] = GF_BACKGROUND_PARAM,
    {0},
};

static bool pad_to_size(gf_plan *plan, const gf_value *values, gf_background background,
                        gf_error *err)
{
    const char *text = values[SIZE].text;
    int64_t width = 0, height;
    const bool parsed = gf_scan_integer(&text, &width);
    height = width;
    if (!parsed || (gf_scan_char(&text, 'x') && !gf_scan_integer(&text, &height)) || *text ||
        width < 1 || height < 1)
        return gf_fail(err, "--size must be WxH or N, such as 640x480, not '%.100s'",
                       values[SIZE].text);
    if (width < plan->shape.width || height < plan->shape.height)
        return gf_fail(
            err,
            "the %dx%d image does not fit in --size %.100s; resize --fit contain shrinks it first",
            plan->shape.width, plan->shape.height, values[SIZE].text);
    return gf_plan_pad_to(plan, width, height, values[GRAVITY].integer, background, err);
}

static bool pad_by_margin(gf_plan *plan, const char *margin, gf_background background,
                          gf_error *err)
{
    enum { TOP, RIGHT, BOTTOM, LEFT, SIDES };
    const char *text = margin;
    double given[SIDES];
    const int count = gf_scan_numbers(&text, given, SIDES);
    int sides[SIDES];
    for (int i = 0; i < SIDES; i++) {
        const double side = !*text && (count == 1 || count == SIDES) ? given[i % count] : -1;
        if (side < 0 || side > GF_MAX_SIDE || side != floor(side))
            return gf_fail(
                err, "--margin must be N or T,R,B,L, in whole numbers from 0 to %d, not '%.100s'",
                GF_MAX_SIDE, margin);
        sides[i] = (int)side;
    }
    return gf_plan_pad(plan, sides[LEFT], sides[TOP],
                       sides[LEFT] + plan->shape.width + sides[RIGHT],
                       sides[TOP] + plan->shape.height + sides[BOTTOM], background, err);
}

static bool plan_pad(gf_plan *plan, const gf_value *values, gf_error *err)
{
    const gf_background background = gf_background_of(&values[BACKGROUND], plan->background);
    if (values[SIZE].given == values[MARGIN].given)
        return gf_fail(err, "give either --size or --margin");
    return values[SIZE].given ? pad_to_size(plan, values, background, err)
                              : pad_by_margin(plan, values[MARGIN].text, background, err);
}

const gf_op gf_op_pad = {
    .name = "pad",
    .summary = "Add a border, or extend to a size",
    .details = "It never crops: an image larger than the size is an error. The image gains colour "
               "or alpha if the background has them. Exact.",
    .params = params,
    .examples =
        (const char *const[]){"--margin 10,40,10,40 --background '#204060'", "--margin 1",
                              "--margin 0,0,3,0", "--margin 70,5,70,333 --background transparent",
                              "--size 701x300 --background 0.2,0.2,0.2", NULL},
    .plan = plan_pad,
    .adds_area = gf_always_adds_area,
};
