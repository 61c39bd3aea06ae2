#include "workflows/compare/window.h"

#include "core/clock.h"
#include "engine/exec/render.h"
#include "filters/point/point.h"

enum { PART_BYTES = 1 << 20, LEAST_PART_ROWS = 64, MOST_PARTS = 16 };

gf_window gf_window_for(gf_context *context, gf_reader *a, gf_reader *b, gf_shape shape,
                        int overlap)
{
    gf_window w = {context, .readers = {a, b}};
    int rows = GF_MAX((int)(PART_BYTES / gf_stride(shape)), LEAST_PART_ROWS), granule = 1;
    for (int i = 0; i < 2 && w.readers[i]; i++) {
        const gf_file_info *info = gf_reader_info(w.readers[i]);
        w.images[i].shape =
            (gf_shape){info->shape.width, info->shape.height, shape.layout, shape.depth};
        w.height = GF_MAX(w.height, info->shape.height);
        rows = GF_MAX(rows, info->band_rows);
        granule = GF_MAX(granule, info->granule);
    }
    w.part_rows = GF_MIN(GF_ROUND_UP(GF_MAX(rows, overlap), granule), w.height);
    w.parts = GF_CLAMP(gf_threads_per_file(context) / 2, 1, MOST_PARTS);
    const int64_t most = (int64_t)GF_LONG_SLIDE * w.parts * w.part_rows + overlap;
    w.most_rows = (int)GF_MIN(most, w.height);
    return w;
}

bool gf_window_open(gf_window *w, gf_error *err)
{
    for (int i = 0; i < 2 && w->readers[i]; i++) {
        gf_view *image = &w->images[i];
        image->stride = (ptrdiff_t)gf_stride(image->shape);
        if (!(image->data = w->buffers[i] = gf_alloc(image->stride * w->most_rows, err)))
            return false;
    }
    return true;
}

void gf_window_close(gf_window *w)
{
    for (int i = 0; i < 2; i++)
        free(w->buffers[i]);
}

static bool read_and_promote(gf_context *context, gf_reader *reader, const gf_view *band,
                             gf_error *err)
{
    gf_view stored = *band;
    stored.shape = gf_reader_info(reader)->shape;
    stored.stride = (ptrdiff_t)gf_stride(stored.shape);
    gf_plan plan = gf_plan_start(gf_alone(stored).shape);
    const bool ok = (stored.data = gf_alloc(stored.stride * plan.shape.height, err)) &&
                    gf_reader_read(reader, &stored, err) &&
                    gf_plan_convert(&plan, band->shape.layout, band->shape.depth, err) &&
                    gf_render(context, context->cpu, &plan, (gf_source){.image = gf_alone(stored)},
                              (gf_sink){.image = gf_alone(*band)}, &(gf_times){0}, err);
    if (!ok)
        gf_reader_cancel(reader);
    gf_plan_free(&plan);
    free(stored.data);
    return ok;
}

typedef struct slide {
    const gf_window *window;
    int files, first_row, part_rows;
    double seconds[2 * MOST_PARTS];
} slide;

static bool read_part(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    slide *s = arg;
    const gf_window *w = s->window;
    const gf_view *image = &w->images[item % s->files];
    gf_reader *reader = w->readers[item % s->files];
    const int top = s->first_row + item / s->files * s->part_rows;
    if (top >= image->bottom)
        return true;
    const gf_view band = gf_band(image, top, GF_MIN(top + s->part_rows, image->bottom));
    const double start = gf_now();
    const bool ok = gf_same_shape(gf_reader_info(reader)->shape, band.shape)
                        ? gf_reader_read(reader, &band, err)
                        : read_and_promote(w->context, reader, &band, err);
    s->seconds[item] = gf_now() - start;
    return ok;
}

static bool extend(gf_window *w, int length, gf_times *times, gf_error *err)
{
    slide s = {w, w->readers[1] ? 2 : 1, w->bottom, .part_rows = length * w->part_rows};
    const int left = w->height - s.first_row;
    const int parts = GF_MIN(GF_DIV_UP(left, s.part_rows), w->parts), items = s.files * parts;
    w->bottom += GF_MIN(parts * s.part_rows, left);
    for (int i = 0; i < s.files; i++)
        w->images[i].bottom = GF_MIN(w->bottom, w->images[i].shape.height);
    const bool ok = !gf_interrupted(w->context) &&
                    gf_pool_run(w->context->pool, items, items, read_part, &s, err);
    for (int i = 0; i < items; i++)
        times->decode += s.seconds[i];
    return ok;
}

bool gf_window_slide(gf_window *w, int top, int length, gf_times *times, gf_error *err)
{
    for (int i = 0; i < 2 && w->readers[i]; i++) {
        gf_view *image = &w->images[i];
        const int first = GF_MIN(top, image->bottom);
        if (w->in_place[i])
            image->data = gf_row(image, first);
        else
            memmove(image->data, gf_row(image, first), (image->bottom - first) * image->stride);
        image->top = first;
    }
    return extend(w, length, times, err);
}

void gf_window_move_into(gf_window *w, int file, const gf_view *whole)
{
    const gf_view rows = gf_band(whole, w->images[file].top, w->images[file].bottom);
    if (!w->in_place[file])
        gf_copy_rows(&rows, &w->images[file]);
    w->images[file] = rows;
    w->in_place[file] = true;
}

bool gf_window_finish(gf_window *w, const gf_pair *pair, int top, gf_times *times, gf_error *err)
{
    for (int i = 0; i < 2; i++) {
        w->images[i] = gf_band(&w->images[i], top, w->bottom);
        gf_window_move_into(w, i, i ? &pair->b : &pair->a);
    }
    while (w->bottom < w->height)
        if (!extend(w, 2 * GF_LONG_SLIDE, times, err))
            return false;
    return true;
}
