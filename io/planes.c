#include "io/planes.h"

#include <stdio.h>

#include "core/pixel.h"
#include "io/check.h"
#include "io/decoder.h"

enum { GROUP = 3 }; /* bands that can be picked at once: a fourth would be alpha */

int gf_reader_band_of_channel(const gf_reader *reader, int channel)
{
    const gf_bands *bands = &reader->bands;
    return bands->derived || bands->delivered_count != gf_channels(reader->info.shape.layout)
               ? -1
               : bands->delivered[channel];
}

bool gf_reader_has_more_bands(const gf_reader *reader, const gf_format *format)
{
    return reader->info.bands > 0 || (reader->bands.unusual && format == reader->format);
}

gf_sample_type gf_reader_band_type(const gf_reader *reader, int band)
{
    return reader->bands.types ? reader->bands.types[band] : reader->info.sample_type;
}

static gf_reader *reopen(const gf_reader *reader, const char *channels, gf_error *err)
{
    gf_read_options options = reader->options;
    options.channels = channels;
    options.threads = 1;
    options.srgb = options.indices = false;
    options.warn = NULL;
    return gf_reader_reopen(reader, &options, err);
}

static bool allocate_plane(gf_view *plane, gf_shape shape, gf_error *err)
{
    shape.layout = GF_GRAY;
    return gf_image_alloc(plane, shape, err);
}

GF_INLINE void copy_channel(const gf_view *plane, const gf_view *image, int channel, gf_depth depth)
{
    for (int y = 0; y < image->bottom; y++)
        for (int x = 0; x < image->shape.width; x++)
            gf_store(gf_row(plane, y), x, depth,
                     gf_load(gf_row(image, y), x * GROUP + channel, depth));
}

static bool read_group(const gf_reader *reader, const int *bands, int count, gf_view *planes,
                       gf_error *err)
{
    char list[40];
    snprintf(list, sizeof list, count == 1 ? "%d" : "%d,%d,%d", bands[0], bands[count > 1],
             bands[count - 1]);
    gf_view image = {0};
    gf_reader *picker = reopen(reader, list, err);
    bool ok = picker && gf_image_alloc(&image, picker->info.shape, err) &&
              gf_reader_read(picker, &image, err);
    gf_reader_close(picker);
    if (count == 1) {
        planes[*bands] = image;
        return ok;
    }
    for (int i = 0; ok && i < count; i++)
        if ((ok = allocate_plane(&planes[bands[i]], image.shape, err)))
            GF_WITH_DEPTH(image.shape.depth, copy_channel, &planes[bands[i]], &image, i);
    gf_image_free(&image);
    return ok;
}

static bool read_in_groups(const gf_reader *reader, const int *bands, int count, gf_view *planes,
                           gf_error *err)
{
    for (int i = 0; i < count; i += GROUP)
        if (!read_group(reader, bands + i, GF_MIN(count - i, GROUP), planes, err))
            return false;
    return true;
}

static bool read_at_once(const gf_reader *reader, const int *bands, int count, gf_view *planes,
                         gf_error *err)
{
    for (const int *band = bands; band < bands + count; band++)
        if (!allocate_plane(&planes[*band], reader->info.shape, err))
            return false;
    gf_reader *other = reopen(reader, NULL, err);
    if (other)
        other->planes = planes;
    const bool ok = other && gf_reader_check(other, err);
    gf_reader_close(other);
    return ok;
}

static bool decodes_all_bands(const gf_reader *reader)
{
    return reader->fills_planes && reader->info.bands > 0;
}

bool gf_reader_read_bands(const gf_reader *reader, const int *bands, int count, gf_view *planes,
                          gf_error *err)
{
    return decodes_all_bands(reader) ? read_at_once(reader, bands, count, planes, err)
                                     : read_in_groups(reader, bands, count, planes, err);
}

static bool check_room(const gf_reader *reader, int64_t count, gf_error *err)
{
    const gf_shape shape = reader->info.shape;
    if ((double)shape.width * shape.height * (double)count >
        4.0 * (double)reader->options.max_pixels)
        return gf_fail(err,
                       "%s: %d bands of %dx%d are more than 4 times --max-pixels; raise that, or "
                       "pick some with --channels LIST",
                       reader->info.name, (int)count, shape.width, shape.height);
    return gf_check_canvas(shape.width, shape.height * GF_DIV_UP(count, 4), reader->whole.size,
                           err) ||
           gf_fail_in(err, "%s", reader->info.name);
}

int gf_reader_bands_per_pass(const gf_reader *reader)
{
    enum { PASSES = 8 };
    int count = GF_DIV_UP(reader->info.bands, PASSES * GROUP) * GROUP;
    while (count > GROUP && !check_room(reader, count, &(gf_error){0}))
        count /= 2;
    return GF_MAX(count, GROUP);
}

bool gf_reader_read_planes(const gf_reader *reader, gf_view *planes, gf_error *err)
{
    const int count = reader->bands.count;
    if (!check_room(reader, count, err))
        return false;
    int *bands = gf_alloc(count * sizeof *bands, err), left_out = 0;
    for (int band = 0; bands && band < count; band++)
        if (!gf_reader_delivers_band(reader, band))
            bands[left_out++] = band;
    const bool ok = bands && gf_reader_read_bands(reader, bands, left_out, planes, err);
    free(bands);
    return ok;
}
