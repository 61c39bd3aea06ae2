#include "workflows/compare/ignore.h"

#include "engine/session/load.h"
#include "filters/compare/pixels.h"
#include "io/fs/tree.h"

static bool shows(uint32_t sample, gf_depth depth)
{
    return gf_value_of(sample, depth) > 0.0f;
}

static void mark_mask(const gf_view *ignored, const gf_view *mask)
{
    const gf_storage s = gf_storage_of(mask->shape);
    for (int y = 0; y < mask->shape.height; y++) {
        for (int x = 0; x < mask->shape.width; x++) {
            const gf_rgba p = gf_rgba_at(gf_row(mask, y), x, s);
            if (shows(p.alpha, s.depth) &&
                (shows(p.red, s.depth) || shows(p.green, s.depth) || shows(p.blue, s.depth)))
                gf_row(ignored, y)[x] = GF_MARK_IGNORED;
        }
    }
}

/* A mask of another size was made for another picture, and would hide the wrong things. */
static bool check_mask(const char *name, gf_shape mask, const gf_pair *pair, gf_error *err)
{
    const gf_shape a = pair->a.shape, b = pair->b.shape;
    if ((mask.width == a.width && mask.height == a.height) ||
        (mask.width == b.width && mask.height == b.height))
        return true;
    return gf_fail(err, "%s: the mask is %dx%d, but the image is %dx%d", name, mask.width,
                   mask.height, a.width, a.height);
}

static bool add_mask(gf_context *context, const gf_compare_job *job, const gf_pair *pair,
                     const gf_view *ignored, gf_error *err)
{
    const char *path = job->options->mask;
    gf_input_options reading = job->reading;
    reading.read.frame = 0;
    reading.read.frame_given = reading.read.indices = false;
    reading.read.channels = NULL;
    const gf_format *format = reading.read.raw ? gf_image_format(path) : NULL;
    if (format && format != gf_raw_format())
        reading.read.raw = NULL;
    gf_view mask;
    const bool ok = gf_load_image(context, path, &reading, &mask, &(gf_times){0}, err) &&
                    check_mask(path, mask.shape, pair, err);
    if (ok)
        mark_mask(ignored, &mask);
    gf_image_free(&mask);
    return ok;
}

static void map_areas(const gf_compare_options *options, const gf_view *band)
{
    const gf_area rows = {0, band->top, band->shape.width, band->bottom - band->top};
    memset(band->data, GF_MARK_SAME, band->stride * rows.height);
    for (int i = 0; i < options->ignored_count; i++) {
        const gf_area area = gf_area_common(options->ignored[i], rows);
        for (int y = area.y; y < area.y + area.height; y++)
            memset(gf_row(band, y) + area.x, GF_MARK_IGNORED, area.width);
    }
}

void gf_mark_equal(const gf_compare_options *options, const gf_view *ignored, const gf_view *band)
{
    if (options->mask)
        gf_copy_rows(band, ignored);
    else
        map_areas(options, band);
}

void gf_mark_ignored(uint8_t *restrict marks, const uint8_t *ignored, int count)
{
    for (int x = 0; x < count; x++)
        marks[x] = GF_MAX(marks[x], ignored[x]);
}

bool gf_map_ignored(gf_context *context, const gf_compare_job *job, const gf_pair *pair,
                    gf_shape shape, gf_view *ignored, gf_error *err)
{
    const gf_compare_options *options = job->options;
    if ((!options->mask && options->ignored_count == 0) || gf_same_shape(ignored->shape, shape))
        return true;
    gf_image_free(ignored);
    if (!gf_image_alloc(ignored, shape, err))
        return false;
    map_areas(options, ignored);
    return !options->mask || add_mask(context, job, pair, ignored, err);
}

void gf_copy_ignored(const gf_view *to, const gf_view *from, const gf_view *ignored)
{
    const size_t size = gf_pixel_bytes(to->shape);
    for (int y = 0; y < to->shape.height; y++) {
        const uint8_t *row = gf_row(ignored, y), *end = row + to->shape.width;
        for (const uint8_t *run = row, *stop; (run = memchr(run, GF_MARK_IGNORED, end - run));
             run = stop) {
            stop = memchr(run, GF_MARK_SAME, end - run);
            stop = stop ? stop : end;
            const size_t offset = (run - row) * size;
            memcpy(gf_row(to, y) + offset, gf_row(from, y) + offset, (stop - run) * size);
        }
    }
}
