#include "engine/compare/light.h"

static bool adds_light(const float *pixel, int colors)
{
    return pixel[colors] == 0 &&
           (pixel[0] != 0 || pixel[colors / 2] != 0 || pixel[colors - 1] != 0);
}

static bool has_light(const gf_cursor *file, const gf_view *picture)
{
    const gf_shape shape = picture->shape;
    if (!gf_reader_info(file->reader)->linear || !gf_has_alpha(shape.layout) ||
        shape.depth != GF_F32)
        return false;
    const int colors = gf_colors(shape.layout);
    for (int y = 0; y < shape.height; y++)
        for (ptrdiff_t x = 0; x < shape.width; x++)
            if (adds_light((const float *)gf_row(picture, y) + x * (colors + 1), colors))
                return true;
    return false;
}

/* An opaque image that is black but for the light. */
static bool extract_light(gf_view *light, const gf_view *picture, bool lit, gf_error *err)
{
    gf_shape shape = picture->shape;
    const int colors = gf_colors(shape.layout);
    shape.layout = gf_layout_of(colors, false, false);
    if (!gf_image_alloc(light, shape, err))
        return false;
    memset(light->data, 0, light->stride * shape.height);
    for (int y = 0; lit && y < shape.height; y++) {
        for (ptrdiff_t x = 0; x < shape.width; x++) {
            const float *pixel = (const float *)gf_row(picture, y) + x * (colors + 1);
            if (adds_light(pixel, colors))
                memcpy((float *)gf_row(light, y) + x * colors, pixel, colors * sizeof *pixel);
        }
    }
    return true;
}

bool gf_compare_added_light(gf_frame *f, const gf_cursor files[2], gf_error *err)
{
    const bool in_a = has_light(&files[0], &f->pair.a), in_b = has_light(&files[1], &f->pair.b);
    if (!in_a && !in_b)
        return true;
    gf_pair light = {0};
    bool differs;
    const bool ok = extract_light(&light.a, &f->pair.a, in_a, err) &&
                    extract_light(&light.b, &f->pair.b, in_b, err) &&
                    gf_frame_add(f, &light, &differs, err);
    gf_pair_free(&light);
    return ok;
}
