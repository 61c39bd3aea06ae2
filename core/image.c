#include "core/image.h"

#include <inttypes.h>
#include <string.h>

#include "core/memory.h"

const char *const gf_layout_names[] = {"gray", "graya", "rgb", "rgba", "bgr", "bgra", NULL};
const char *const gf_depth_names[] = {"8", "16", "32", NULL};

size_t gf_stride(gf_shape shape)
{
    const size_t stride = GF_ROUND_UP(gf_row_bytes(shape), GF_CACHE_LINE);
    /* Rows a multiple of 1 KiB apart compete for a few cache sets when read down a column. */
    return stride % 1024 ? stride : stride + 2 * GF_CACHE_LINE;
}

bool gf_check_size(int64_t width, int64_t height, int64_t max_pixels, gf_error *err)
{
    if (width < 1 || height < 1)
        return gf_fail(err, "an image of %" PRId64 "x%" PRId64 " has no pixels", width, height);
    if (width > max_pixels / height)
        return gf_fail(err, "%" PRId64 "x%" PRId64 " is over --max-pixels (%" PRId64 ")", width,
                       height, max_pixels);
    if (width > GF_MAX_SIDE || height > GF_MAX_SIDE)
        return gf_fail(err, "%" PRId64 "x%" PRId64 " has a side over the limit of %d", width,
                       height, GF_MAX_SIDE);
    return true;
}

bool gf_image_alloc(gf_view *image, gf_shape shape, gf_error *err)
{
    const size_t stride = gf_stride(shape);
    *image = (gf_view){shape, 0, shape.height, gf_alloc(stride * shape.height, err), stride};
    return image->data != NULL;
}

void gf_image_free(gf_view *image)
{
    free(image->data);
    image->data = NULL;
}

void gf_copy_rows(const gf_view *to, const gf_view *from)
{
    const int bottom = GF_MIN(to->bottom, from->bottom);
    for (int y = GF_MAX(to->top, from->top); y < bottom; y++)
        memcpy(gf_row(to, y), gf_row(from, y), gf_row_bytes(to->shape));
}
