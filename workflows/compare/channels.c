#include "workflows/compare/channels.h"

#include "core/pixel.h"
#include "engine/exec/render.h"
#include "filters/geometry/geometry.h"

GF_INLINE void copy_channel(const gf_view *gray, const gf_view *image, int channel, gf_depth depth)
{
    const int step = gf_channels(image->shape.layout);
    for (int y = 0; y < image->shape.height; y++)
        for (int x = 0; x < image->shape.width; x++)
            gf_store(gf_row(gray, y), x, depth,
                     gf_load(gf_row(image, y), x * step + channel, depth));
}

static bool extract(gf_view *gray, const gf_view *image, int channel, gf_error *err)
{
    const gf_shape shape = {image->shape.width, image->shape.height, GF_GRAY, image->shape.depth};
    if (!gf_image_alloc(gray, shape, err))
        return false;
    GF_WITH_DEPTH(shape.depth, copy_channel, gray, image, channel);
    return true;
}

static bool add_channels(gf_frame *f, const gf_pair *pair, int count, gf_error *err)
{
    bool ok = true;
    for (int c = 0; ok && c < count; c++) {
        gf_pair gray = {0};
        bool differs;
        ok = extract(&gray.a, &pair->a, c, err) && extract(&gray.b, &pair->b, c, err) &&
             gf_frame_add(f, &gray, &differs, err);
        gf_pair_free(&gray);
    }
    return ok;
}

static bool check_unchanged(const char *path, gf_shape again, gf_shape first, gf_error *err)
{
    return (again.width == first.width && again.height == first.height) ||
           gf_fail(err, "%s: it changed while it was read", path);
}

static bool load(gf_frame *f, const gf_cursor files[2], const gf_source sources[2], gf_pair *pair,
                 gf_error *err)
{
    return gf_pair_load(f->run->context, f->run->job, sources, pair, &f->result.usage.times, err) &&
           check_unchanged(files[0].path, pair->a.shape, f->pair.a.shape, err) &&
           check_unchanged(files[1].path, pair->b.shape, f->pair.b.shape, err);
}

static bool load_remainders(gf_frame *f, const gf_cursor files[2], int order, gf_pair *pair,
                            gf_error *err)
{
    gf_source sources[2] = {0};
    bool ok = true;
    for (int i = 0; ok && i < 2; i++) {
        gf_read_options read = files[i].options;
        read.remainder = order;
        read.srgb = false;
        ok = (sources[i].reader = gf_cursor_reopen(&files[i], &read, err)) != NULL;
    }
    ok = ok && load(f, files, sources, pair, err);
    gf_reader_close(sources[0].reader);
    gf_reader_close(sources[1].reader);
    return ok;
}

int gf_remainder_count(const gf_cursor *file)
{
    const gf_file_info *info = gf_reader_info(file->reader);
    const bool offered = strcmp(info->format, "tiff") == 0 || strcmp(info->format, "npy") == 0;
    if (!offered || file->start < 0 || file->options.opencv ||
        info->sample_type == GF_SAMPLES_AS_HELD)
        return 0;
    return gf_stored_bytes(info->sample_type, info->shape.depth) / (int)sizeof(float);
}

static int remainders_to_compare(const gf_frame *f, const gf_cursor files[2])
{
    const int a = gf_remainder_count(&files[0]), b = gf_remainder_count(&files[1]);
    return f->run->job->options->metric == &gf_metric_exact && a && b ? GF_MAX(a, b) : 0;
}

static bool turn_upright(const gf_frame *f, const gf_cursor *file, gf_view *plane, gf_error *err)
{
    const int orientation = gf_reader_info(file->reader)->orientation;
    if (!f->run->job->reading.orient || orientation == 1)
        return true;
    gf_context *context = f->run->context;
    gf_view stored = *plane;
    *plane = (gf_view){0};
    gf_plan plan = gf_plan_start(stored.shape);
    const bool ok = gf_plan_orient(&plan, orientation, err) &&
                    gf_render_image(context, context->cpu, &plan, (gf_source){.image = stored},
                                    plane, &(gf_times){0}, err);
    gf_plan_free(&plan);
    gf_image_free(&stored);
    return ok;
}

static bool add_planes(gf_frame *f, const gf_cursor files[2], gf_view *a, gf_view *b, bool *differs,
                       gf_error *err)
{
    gf_pair pair = {0};
    bool found = false;
    const bool ok = turn_upright(f, &files[0], a, err) && turn_upright(f, &files[1], b, err) &&
                    load(f, files, (gf_source[]){{.image = *a}, {.image = *b}}, &pair, err) &&
                    gf_frame_add(f, &pair, &found, err);
    *differs |= found;
    gf_pair_free(&pair);
    return ok;
}

bool gf_compare_planes(gf_frame *f, const gf_cursor files[2], const int *const bands[2], int count,
                       bool *differs, gf_error *err)
{
    bool ok = true;
    for (int order = 0; ok && order <= remainders_to_compare(f, files); order++) {
        gf_planes a = {0}, b = {0};
        ok = gf_cursor_read_bands(&files[0], bands[0], count, order, &a, err) &&
             gf_cursor_read_bands(&files[1], bands[1], count, order, &b, err);
        for (int i = 0; ok && i < count; i++)
            ok = add_planes(f, files, &a.images[bands[0][i]], &b.images[bands[1][i]], &differs[i],
                            err);
        gf_planes_free(&a);
        gf_planes_free(&b);
    }
    return ok;
}

bool gf_compare_masks(gf_frame *f, const gf_cursor files[2], bool *differs, gf_error *err)
{
    gf_view a = {0}, b = {0};
    const bool ok = gf_cursor_read_mask(&files[0], &a, err) &&
                    gf_cursor_read_mask(&files[1], &b, err) &&
                    add_planes(f, files, &a, &b, differs, err);
    gf_image_free(&a);
    gf_image_free(&b);
    return ok;
}

static void clear_hidden_colours(const gf_view *remainders, const gf_view *picture)
{
    const int colors = gf_colors(picture->shape.layout);
    for (int y = 0; y < picture->shape.height; y++)
        for (ptrdiff_t i = 0; i < gf_row_samples(picture->shape); i += colors + 1)
            if (((const float *)gf_row(picture, y))[i + colors] == 0)
                memset((float *)gf_row(remainders, y) + i, 0, colors * sizeof(float));
}

bool gf_compare_remainders(gf_frame *f, const gf_cursor files[2], gf_error *err)
{
    /* Where only one has alpha, the other's is filled with ones, which are no remainders. */
    const int count = gf_colors(f->pair.a.shape.layout) + (gf_has_alpha(f->pair.stored[0].layout) &&
                                                           gf_has_alpha(f->pair.stored[1].layout));
    bool ok = true;
    for (int order = 1; ok && order <= remainders_to_compare(f, files); order++) {
        gf_pair pair = {0};
        ok = load_remainders(f, files, order, &pair, err);
        if (ok && gf_has_alpha(pair.a.shape.layout) && !files[0].options.channels) {
            clear_hidden_colours(&pair.a, &f->pair.a);
            clear_hidden_colours(&pair.b, &f->pair.b);
        }
        ok = ok && add_channels(f, &pair, count, err);
        gf_pair_free(&pair);
    }
    return ok;
}
