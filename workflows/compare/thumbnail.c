#include "workflows/compare/thumbnail.h"

#include "filters/resize/resize.h"
#include "workflows/compare/save.h"

enum { WIDTH = 144, HEIGHT = 108 };

static gf_area subject_of(gf_shape picture, const gf_change *changes, int count)
{
    gf_change best = {{0, 0, picture.width, 1}, 0};
    for (int i = 0; i < count; i++)
        if (changes[i].pixels > best.pixels)
            best = changes[i];
    return best.area;
}

/* Shrinks by a whole number, around the subject as far as the picture allows. */
static bool plan_close_up(gf_plan *plan, gf_area subject, gf_error *err)
{
    const gf_shape all = plan->shape;
    const int times = GF_MAX(GF_DIV_UP(subject.width, WIDTH), GF_DIV_UP(subject.height, HEIGHT));
    const int width = (int)GF_MIN((int64_t)times * WIDTH, all.width);
    const int height = (int)GF_MIN((int64_t)times * HEIGHT, all.height);
    const gf_region region = {
        GF_CLAMP(subject.x + (subject.width - width) / 2, 0, all.width - width),
        GF_CLAMP(subject.y + (subject.height - height) / 2, 0, all.height - height), width, height};
    return gf_plan_resize(plan, region, GF_DIV_UP(width, times), GF_DIV_UP(height, times), GF_AREA,
                          err);
}

bool gf_write_thumbnail(gf_context *context, gf_plan *plan, gf_source source,
                        const gf_change *changes, int change_count, const char *path, gf_error *err)
{
    if (!plan_close_up(plan, subject_of(plan->shape, changes, change_count), err))
        return gf_fail_in(err, "%s", path);
    const gf_write_options options = gf_picture_options(context);
    return gf_save_plan(context, plan, source, path, gf_output_format(path, "png", err), &options,
                        &(gf_times){0}, err);
}
