#include "tests/support/file_rules.h"

#include <string.h>

#include "core/hash.h"
#include "io/colour/profile.h"
#include "io/decoder.h"
#include "io/jpeg/markers.h"
#include "io/metadata/extended_xmp.h"
#include "io/metadata/refresh.h"
#include "io/planes.h"

enum { MAX_PIXELS = 1 << 16, MAX_FRAME = 5 };
enum { RARELY = 64 }; /* one file in so many goes to Little CMS, which is slow */

static bool same_bytes(const gf_buffer *a, const gf_buffer *b)
{
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

static bool survives_jpeg(const gf_metadata *metadata, gf_error *err)
{
    gf_buffer segments = {0};
    gf_metadata again = {0};
    const bool ok =
        !gf_jpeg_append_metadata(&segments, metadata, true, err) ||
        (gf_jpeg_parse_metadata(&segments, metadata->resolution, &again, err) &&
         (same_bytes(&again.icc, &metadata->icc) || gf_fail(err, "the profile changed")));
    gf_metadata_free(&again);
    gf_buffer_free(&segments);
    return ok;
}

/* In less room than a JPEG segment has, so that small packets are cut too. */
static bool splits_and_joins(const gf_buffer *xmp, gf_error *err)
{
    const size_t room = 1 + xmp->size * 3 / 4;
    gf_xmp_parts parts = {0};
    const bool ok = !gf_xmp_split(xmp, room, &parts, err) ||
                    ((parts.main.size <= room || gf_fail(err, "the XMP packet does not fit")) &&
                     gf_xmp_join(&parts.main, &parts.extension, err));
    gf_buffer_free(&parts.main);
    gf_buffer_free(&parts.extension);
    return ok;
}

static void use_profile(gf_buffer *icc, int colors)
{
    gf_error ignored;
    gf_profile_name(icc, (char[16]){0}, 16, &ignored);
    gf_converter *converter = NULL;
    const gf_shape deep = {1, 1, gf_layout_of(colors, false, false), GF_U16};
    if (gf_converter_open(&converter, icc, NULL, deep, GF_U16, &ignored) && converter)
        gf_convert_row(converter, (uint16_t[3]){0}, (const uint16_t[]){0, 30000, 65535}, 1);
    gf_converter_close(converter);
    gf_profile_fit(icc, colors == 1 ? 3 : 1, &ignored);
}

/* These encoders take an EXIF block apart. */
static void store_exif(const gf_metadata *metadata, const char *name)
{
    gf_error ignored;
    const gf_write_options options = {.quality = 1,
                                      .threads = 1,
                                      .metadata = {.exif = metadata->exif,
                                                   .iptc = metadata->iptc,
                                                   .resolution = {3, 7, GF_INCH}}};
    const gf_view pixel = {{1, 1, GF_RGB, GF_U8}, 0, 1, (uint8_t[64]){0}, 64};
    gf_writer *writer = gf_writer_open("/dev/null", gf_output_format("", name, &ignored), &options,
                                       pixel.shape, &ignored);
    if (writer && gf_writer_write(writer, &pixel, &ignored))
        gf_writer_commit(writer, &ignored);
    gf_writer_close(writer);
}

/* So what was written is well formed, and holds nothing that the selection would drop. */
static bool is_settled(const gf_metadata *made, gf_changes changes, gf_error *err)
{
    gf_metadata again = {0};
    changes.transposed = false;
    changes.x_scale = changes.y_scale = 1;
    changes.stored = GF_METADATA_PARTS;
    const bool ok = gf_metadata_refresh(&again, made, &changes, err) &&
                    ((!again.xmp.size == !made->xmp.size && same_bytes(&again.iptc, &made->iptc)) ||
                     gf_fail(err, "safe metadata changed when it was selected again"));
    gf_metadata_free(&again);
    return ok;
}

bool check_metadata(const gf_file_info *info, uint64_t dice, gf_error *err)
{
    const gf_metadata *given = &info->metadata;
    const gf_changes changes = {70000,
                                3,
                                6,
                                .transposed = true,
                                .x_scale = 2,
                                .y_scale = 3,
                                .altered = true,
                                .now_srgb = true,
                                .keep = dice >> 8 & 1 ? GF_KEEP_ALL : GF_KEEP_SAFE};
    gf_metadata made = {0};
    bool ok = gf_buffer_append(&made.icc, given->icc.data, given->icc.size, err);
    const bool refreshed =
        gf_metadata_refresh(&made, given, &changes, &(gf_error){0}); /* or over a limit */
    ok = ok && (!refreshed || (survives_jpeg(&made, err) &&
                               (made.xmp.size == 0 || splits_and_joins(&made.xmp, err)) &&
                               (changes.keep == GF_KEEP_ALL || is_settled(&made, changes, err))));
    if (ok && (made.exif.size > 0 || made.iptc.size > 0))
        store_exif(&made, dice % 4 ? "tiff" : "webp");
    if (ok && made.icc.size > 0 && dice % RARELY == 0)
        use_profile(&made.icc, gf_colors(info->shape.layout));
    gf_metadata_free(&made);
    return ok;
}

static bool read_or_refuse(gf_buffer file, const gf_read_options *options, gf_error *err)
{
    gf_view image = {0};
    err->text[0] = '\0';
    gf_reader *reader = gf_reader_open_memory(file.data, file.size, options, err);
    const bool read = reader && gf_image_alloc(&image, reader->info.shape, err) &&
                      gf_reader_read(reader, &image, err);
    gf_image_free(&image);
    gf_reader_close(reader);
    return read || err->text[0] || gf_fail(err, "refused without a message");
}

/* Leaves the image without data if the frame is refused. */
static void read_whole(gf_reader *reader, gf_view *image)
{
    gf_error ignored;
    *image = (gf_view){0};
    if (reader && gf_image_alloc(image, gf_reader_info(reader)->shape, &ignored) &&
        !gf_reader_read(reader, image, &ignored))
        gf_image_free(image);
}

static bool same_if_both_read(const gf_view *a, const gf_view *b)
{
    bool same = !a->data || !b->data || gf_same_shape(a->shape, b->shape);
    for (int y = 0; same && a->data && b->data && y < a->bottom; y++)
        same = memcmp(gf_row(a, y), gf_row(b, y), gf_row_bytes(a->shape)) == 0;
    return same;
}

static void read_further_bands(const gf_reader *reader)
{
    gf_view planes[16] = {0};
    const int count = gf_reader_info(reader)->bands;
    if (count > 0 && count <= GF_COUNT(planes))
        gf_reader_read_planes(reader, planes, &(gf_error){0});
    for (int i = 0; i < GF_COUNT(planes); i++)
        gf_image_free(&planes[i]);
}

/* Going from frame to frame gives what opening the file at each does. */
static bool check_advancing(gf_buffer file, gf_error *err)
{
    gf_read_options options = {
        .max_pixels = MAX_PIXELS, .threads = 1, .wanted = GF_ALL_FRAMES, .every_band = true};
    gf_reader *reader = gf_reader_open_bytes("file", &file, &options, err);
    bool same = true;
    for (bool more = reader != NULL; same && more && options.frame <= MAX_FRAME; options.frame++) {
        gf_view played, sought;
        gf_reader *alone =
            options.frame ? gf_reader_open_bytes("file", &file, &options, err) : NULL;
        read_further_bands(reader);
        read_whole(reader, &played);
        read_whole(alone, &sought);
        same = same_if_both_read(&played, &sought) ||
               gf_fail(err, "frame %d depends on the way to it", options.frame);
        more = same && played.data && gf_reader_advance(&reader, &more, err) && more;
        gf_image_free(&played);
        gf_image_free(&sought);
        gf_reader_close(alone);
    }
    gf_reader_close(reader);
    return same;
}

bool check_frames_and_metadata(gf_buffer file, gf_error *err)
{
    gf_read_options options = {.max_pixels = MAX_PIXELS, .threads = 1, .header_only = true};
    gf_reader *reader = gf_reader_open_memory(file.data, file.size, &options, err);
    if (!reader)
        return true;
    const gf_file_info *info = gf_reader_info(reader);
    options.header_only = false;
    options.frame = GF_MIN(info->frames - 1, MAX_FRAME);
    const uint64_t dice = gf_hash(file.data, file.size);
    options.srgb = info->metadata.icc.size > 0 && dice % RARELY == 0;
    options.opencv = dice % 8 == 1; /* for our look at a file before OpenCV's */
    gf_reader_list_contents(reader, &(gf_contents){0}, &(gf_error){0});
    options.mask = info->masked;
    const bool anew = options.mask || options.frame || options.srgb || options.opencv;
    const bool ok = check_metadata(info, dice, err) &&
                    (!anew || read_or_refuse(file, &options, err)) &&
                    ((info->frames == 1 && info->bands == 0) || check_advancing(file, err));
    gf_reader_close(reader);
    return ok;
}
