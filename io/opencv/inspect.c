#include "io/opencv/inspect.h"

#include <tiff.h>

#include "io/opencv/headers.h"
#include "io/tiff/directory.h"

static bool decode_and_discard(gf_reader *direct, gf_error *err)
{
    const gf_shape shape = direct->info.shape;
    gf_view row = {shape, 0, 1, gf_alloc(gf_row_bytes(shape), err), 0};
    bool ok = row.data != NULL;
    for (; ok && row.top < shape.height; row.top++, row.bottom++)
        ok = gf_reader_read(direct, &row, err);
    free(row.data);
    return ok;
}

/* OpenCV paints over damage, so a format that has a direct decoder gets its verdict. */
static bool inspect_directly(gf_reader *reader, const gf_buffer *file, gf_error *err)
{
    const gf_read_options options = {.max_pixels = reader->options.max_pixels, .threads = 1};
    gf_reader *direct = gf_reader_open_memory(file->data, file->size, &options, err);
    if (!direct)
        return false;
    const bool intact = decode_and_discard(direct, err);
    reader->info.shape = direct->info.shape;
    reader->info.orientation = direct->info.orientation;
    reader->info.frames = direct->info.frames;
    reader->info.lossless_webp = direct->info.lossless_webp;
    reader->info.metadata = direct->info.metadata;
    direct->info.metadata = (gf_metadata){0};
    const bool wants_indices = reader->options.indices && direct->info.palette.count > 0;
    reader->beyond_opencv = wants_indices ? "--indices" : direct->beyond_opencv;
    gf_reader_close(direct);
    return intact;
}

static bool amend(const gf_reader *reader, gf_buffer *file, gf_error *err)
{
    enum { LEAST_WEBP_SIZE = 32 };
    const gf_decoder *direct = reader->format->decoder;
    if (direct == &gf_tiff_decoder) {
        /* OpenCV would turn the image and premultiply it, unless told that both have been done. */
        gf_tiff_overwrite_tag(file, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
        gf_tiff_overwrite_tag(file, TIFFTAG_EXTRASAMPLES, EXTRASAMPLE_ASSOCALPHA);
    }
    if (direct == &gf_jpeg_decoder) /* without an end marker, it loses the last rows */
        return gf_buffer_append(file, "\xFF\xD9", 2, err);
    if (direct == &gf_webp_decoder) /* it refuses the smallest files */
        return gf_buffer_append(file, (uint8_t[LEAST_WEBP_SIZE]){0}, LEAST_WEBP_SIZE, err);
    return true;
}

bool gf_opencv_inspect(gf_reader *reader, gf_buffer *file, int *bits, gf_error *err)
{
    if (reader->format->decoder != &gf_opencv_decoder)
        return inspect_directly(reader, file, err) && amend(reader, file, err);
    gf_opencv_header header;
    if (!gf_opencv_read_header(reader->format->name, file, &header, err))
        return false;
    *bits = header.bits;
    reader->beyond_opencv = header.misread;
    return gf_reader_set_shape(reader, header.width, header.height, header.alpha ? GF_BGRA : GF_BGR,
                               GF_U8, err) &&
           gf_check_canvas(header.width, header.height, file->size * header.compactness, err) &&
           gf_metadata_append(&reader->info.metadata.icc, header.icc, header.icc_size, err);
}
