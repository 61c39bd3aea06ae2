#include "io/frame_coding.h"

#include <stdio.h>
#include <string.h>

gf_area gf_changed_area(const gf_view *before, const gf_view *image, int unit)
{
    const gf_shape shape = image->shape;
    if (!before->data || !gf_same_shape(before->shape, shape))
        return (gf_area){0, 0, shape.width, shape.height};
    const size_t size = gf_row_bytes(shape);
    size_t first = size, end = 0;
    int top = shape.height, bottom = 0;
    for (int y = 0; y < shape.height; y++) {
        const uint8_t *a = gf_row(before, y), *b = gf_row(image, y);
        if (memcmp(a, b, size) == 0)
            continue;
        size_t left = 0, right = size;
        while (left < first && a[left] == b[left])
            left++;
        while (right > end && a[right - 1] == b[right - 1])
            right--;
        first = left;
        end = right;
        top = GF_MIN(top, y);
        bottom = y + 1;
    }
    if (bottom == 0)
        return (gf_area){0, 0, 1, 1};
    const size_t pixel = gf_pixel_bytes(shape);
    const int x = (int)(first / pixel) / unit * unit, y = top / unit * unit;
    return (gf_area){x, y, (int)GF_DIV_UP(end, pixel) - x, bottom - y};
}

gf_view gf_area_view(const gf_view *image, gf_area area)
{
    const gf_shape shape = {area.width, area.height, image->shape.layout, image->shape.depth};
    return (gf_view){shape, 0, area.height,
                     gf_row(image, area.y) + (size_t)area.x * gf_pixel_bytes(shape), image->stride};
}

bool gf_encode_still(const gf_writer *writer, gf_area area, bool with_metadata, gf_buffer *file,
                     gf_error *err)
{
    gf_write_options options = writer->options;
    options.several = false;
    options.max_bytes = 0;         /* which is for the whole file */
    options.packing = GF_UNPACKED; /* all frames share one header */
    options.memory = file;
    options.converter = NULL; /* the image has been through it */
    if (!with_metadata)
        options.metadata = (gf_metadata){0};
    char name[32];
    snprintf(name, sizeof name, "frame %d", writer->frame);
    const gf_view part = gf_area_view(&writer->image, area);
    gf_writer *still = gf_writer_open(name, writer->format, &options, part.shape, err);
    const bool ok = still && gf_writer_write(still, &part, err) && gf_writer_commit(still, err);
    gf_writer_close(still);
    return ok;
}
