#include "workflows/compare/channels.h"

#include "core/pixel.h"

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

static bool add_channels(gf_frame *f, const gf_pair *pair, int count, bool *differs, gf_error *err)
{
    bool ok = true;
    for (int c = 0; ok && c < count; c++) {
        gf_pair gray = {0};
        bool found = false;
        ok = extract(&gray.a, &pair->a, c, err) && extract(&gray.b, &pair->b, c, err) &&
             gf_frame_add(f, &gray, &found, err);
        differs[c] |= found;
        gf_pair_free(&gray);
    }
    return ok;
}

static bool check_unchanged(const char *path, gf_shape again, gf_shape first, gf_error *err)
{
    return (again.width == first.width && again.height == first.height) ||
           gf_fail(err, "%s: it changed while it was read", path);
}

static bool load(gf_frame *f, const gf_cursor files[2], const gf_read_options options[2],
                 int remainder, gf_pair *pair, gf_error *err)
{
    gf_source sources[2] = {0};
    bool ok = true;
    for (int i = 0; ok && i < 2; i++) {
        gf_read_options read = options[i];
        read.remainder = remainder;
        read.srgb = false;
        ok = (sources[i].reader = gf_cursor_reopen(&files[i], &read, err)) != NULL;
    }
    ok = ok &&
         gf_pair_load(f->run->context, f->run->job, sources, pair, &f->result.usage.times, err) &&
         check_unchanged(files[0].path, pair->a.shape, f->pair.a.shape, err) &&
         check_unchanged(files[1].path, pair->b.shape, f->pair.b.shape, err);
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

bool gf_compare_channels(gf_frame *f, const gf_cursor files[2], const gf_read_options options[2],
                         int count, bool *differs, gf_error *err)
{
    bool ok = true;
    for (int order = 0; ok && order <= remainders_to_compare(f, files); order++) {
        gf_pair pair = {0};
        ok = load(f, files, options, order, &pair, err) &&
             add_channels(f, &pair, count, differs, err);
        gf_pair_free(&pair);
    }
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
    const gf_read_options options[] = {files[0].options, files[1].options};

    /* Where only one has alpha, the other's is filled with ones, which are no remainders. */
    const int count = gf_colors(f->pair.a.shape.layout) + (gf_has_alpha(f->pair.stored[0].layout) &&
                                                           gf_has_alpha(f->pair.stored[1].layout));
    bool ok = true;
    for (int order = 1; ok && order <= remainders_to_compare(f, files); order++) {
        gf_pair pair = {0};
        ok = load(f, files, options, order, &pair, err);
        if (ok && gf_has_alpha(pair.a.shape.layout) && !options[0].channels) {
            clear_hidden_colours(&pair.a, &f->pair.a);
            clear_hidden_colours(&pair.b, &f->pair.b);
        }
        ok = ok && add_channels(f, &pair, count, (bool[4]){0}, err);
        gf_pair_free(&pair);
    }
    return ok;
}
