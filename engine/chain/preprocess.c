#include "engine/chain/preprocess.h"

#include "core/hash.h"
#include "filters/geometry/geometry.h"
#include "filters/pad/pad.h"
#include "filters/point/point.h"
#include "filters/resize/pillow.h"

static bool is_format(const gf_file_info *file, const char *name)
{
    return strcmp(file->format, name) == 0;
}

/* Pillow takes 16-bit grey for numbers, and clips them. Of colours it keeps the high byte,
 * but in a PPM file it rounds them. */
static bool plan_8_bits(gf_plan *plan, const gf_file_info *file, gf_error *err)
{
    const bool clips = file->shape.layout == (file->keyed ? GF_GRAYA : GF_GRAY);
    if (plan->shape.depth == GF_F32)
        return gf_fail(err,
                       "its samples are not 8 or 16-bit unsigned integers, as a batch's must be");
    if (plan->shape.depth == GF_U16 && (clips || !is_format(file, "ppm"))) {
        const gf_step *step = gf_plan_lookup(plan, 1, err);
        if (!step)
            return false;
        for (int level = 0; level <= UINT16_MAX; level++)
            ((uint16_t *)step->table)[level] = 257 * (clips ? GF_MIN(level, 255) : level >> 8);
    }
    return gf_plan_convert(plan, plan->shape.layout, GF_U8, err);
}

/* Colours that it hid then show. */
static bool drop_alpha(gf_plan *plan, gf_error *err)
{
    const gf_shape in = plan->shape;
    const gf_program pick = {1, {{GF_OP_PICK, in.depth, {GF_RED, GF_GREEN, GF_BLUE, GF_OPAQUE}}}};
    return !gf_has_alpha(in.layout) ||
           gf_plan_program(plan, &pick, gf_layout_of(gf_colors(in.layout), false, false), in.depth,
                           err);
}

/* From 0 up to 1. `state` is a seed, and a count of the numbers so far. */
static double draw(uint64_t state[2])
{
    state[1]++;
    return (double)(gf_hash(state, 2 * sizeof *state) >> 11) * 0x1p-53;
}

/* RandomResizedCrop's distribution, in arithmetic that is the same on every machine. */
static gf_box draw_box(gf_shape in, const gf_box_ranges *ranges, uint64_t seed)
{
    enum { TRIES = 10 };
    const double *scale = ranges->scale, *ratio = ranges->ratio;
    uint64_t state[2] = {seed};
    for (int i = 0; i < TRIES; i++) {
        const double area = (scale[0] + (scale[1] - scale[0]) * draw(state)) * in.width * in.height;
        const double aspect = ratio[0] * gf_pow((float)(ratio[1] / ratio[0]), (float)draw(state));
        const double width = rint(sqrt(area * aspect)), height = rint(sqrt(area / aspect));
        if (width >= 1 && width <= in.width && height >= 1 && height <= in.height) {
            const int x = (int)((in.width - width + 1) * draw(state));
            return (gf_box){x, (int)((in.height - height + 1) * draw(state)), (int)width,
                            (int)height};
        }
    }
    const int width = (int)GF_CLAMP(rint(in.height * ratio[1]), 1, in.width);
    const int height = (int)GF_CLAMP(rint(in.width / ratio[0]), 1, in.height);
    return (gf_box){(in.width - width) / 2, (in.height - height) / 2, width, height};
}

static gf_extent overlap(int start, int length, int size)
{
    return (gf_extent){GF_MAX(start, 0), GF_MIN(start + length, size)};
}

/* The plan's image is the patch `inside` the box. */
static bool fill_box(gf_plan *plan, gf_box box, gf_patch inside, gf_error *err)
{
    const gf_background black = {.given = true, .rgba = {0, 0, 0, 1}};
    return gf_plan_pad(plan, inside.x.start - box.x, inside.y.start - box.y, box.width, box.height,
                       black, err);
}

static bool plan_box(gf_plan *plan, gf_box box, gf_error *err)
{
    const gf_shape in = plan->shape;
    const gf_patch inside = {overlap(box.x, box.width, in.width),
                             overlap(box.y, box.height, in.height)};
    const int width = gf_length(inside.x), height = gf_length(inside.y);
    if (width <= 0 || height <= 0)
        return gf_fail(err, "the box %dx%d%+d%+d lies outside its %dx%d pixels", box.width,
                       box.height, box.x, box.y, in.width, in.height);
    return ((width == in.width && height == in.height) ||
            gf_plan_crop(plan, inside.x.start, inside.y.start, width, height, err)) &&
           fill_box(plan, box, inside, err);
}

/* CenterCrop rounds a half to even, and where it pads, puts the odd pixel last. */
static int centre(int size, int crop)
{
    return crop > size ? -((crop - size) / 2) : (int)rint((size - crop) / 2.0);
}

/* What the crop would leave out is never resampled. */
static bool resize_and_crop(gf_plan *plan, const gf_preprocessing *how, gf_error *err)
{
    const gf_shape in = plan->shape;
    int64_t width = how->width ? how->width : in.width;
    int64_t height = how->height ? how->height : in.height;
    if (how->shorter_side) {
        width = width * how->shorter_side / GF_MIN(in.width, in.height);
        height = height * how->shorter_side / GF_MIN(in.width, in.height);
    }
    if (!gf_check_size(width, height, how->crop_width ? INT64_MAX : plan->max_pixels, err))
        return false;
    const int w = (int)width, h = (int)height;
    const gf_box crop = how->crop_width
                            ? (gf_box){centre(w, how->crop_width), centre(h, how->crop_height),
                                       how->crop_width, how->crop_height}
                            : (gf_box){0, 0, w, h};
    const gf_patch inside = {overlap(crop.x, crop.width, w), overlap(crop.y, crop.height, h)};
    if (w == in.width && h == in.height)
        return plan_box(plan, crop, err);
    return gf_plan_pillow_patch(plan, w, h, inside, how->filter, err) &&
           fill_box(plan, crop, inside, err);
}

/* Grey becomes RGB last, which changes nothing but the time. Pillow always turns a TIFF upright. */
bool gf_plan_preprocessing(gf_plan *plan, const gf_file_info *file, bool orient,
                           gf_preprocessing *how, gf_error *err)
{
    enum { UPRIGHT = 1, MIRRORED };
    if (!drop_alpha(plan, err) || !plan_8_bits(plan, file, err) ||
        !gf_plan_orient(plan, orient || is_format(file, "tiff") ? file->orientation : UPRIGHT, err))
        return false;
    if (how->box.width == 0)
        how->box = how->random ? draw_box(plan->shape, how->random, how->seed)
                               : (gf_box){0, 0, plan->shape.width, plan->shape.height};
    return plan_box(plan, how->box, err) && resize_and_crop(plan, how, err) &&
           gf_plan_orient(plan, how->flip ? MIRRORED : UPRIGHT, err) &&
           gf_plan_convert(plan, GF_RGB, GF_U8, err);
}
