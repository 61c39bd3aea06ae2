#include "workflows/compare/light.h"

#include "filters/compare/pixels.h"

static bool adds_light(const uint8_t *row, int x, gf_storage s)
{
    const gf_rgba p = gf_rgba_at(row, x, s);
    return gf_value_of(p.alpha, s.depth) == 0 &&
           (gf_value_of(p.red, s.depth) != 0 || gf_value_of(p.green, s.depth) != 0 ||
            gf_value_of(p.blue, s.depth) != 0);
}

static bool has_light(const gf_cursor *file, const gf_view *picture)
{
    const gf_file_info *info = gf_reader_info(file->reader);
    if (!gf_has_alpha(info->shape.layout) || (info->alpha == GF_ALPHA_STRAIGHT && !info->picked))
        return false;
    const gf_storage s = gf_storage_of(picture->shape);
    for (int y = 0; y < picture->shape.height; y++)
        for (int x = 0; x < picture->shape.width; x++)
            if (adds_light(gf_row(picture, y), x, s))
                return true;
    return false;
}

/* An opaque image that is black but for the light. */
static bool extract_light(gf_view *light, const gf_view *picture, bool lit, gf_error *err)
{
    gf_shape shape = picture->shape;
    shape.layout = gf_layout_of(gf_colors(shape.layout), false, false);
    if (!gf_image_alloc(light, shape, err))
        return false;
    memset(light->data, 0, light->stride * shape.height);
    const gf_storage s = gf_storage_of(picture->shape);
    const size_t size = gf_pixel_bytes(shape), step = gf_pixel_bytes(picture->shape);
    for (int y = 0; lit && y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            if (adds_light(gf_row(picture, y), x, s))
                memcpy(gf_row(light, y) + x * size, gf_row(picture, y) + x * step, size);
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
