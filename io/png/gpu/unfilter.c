#include "io/png/gpu/unfilter.h"

#include "io/bytes.h"

static bool unfilter_image(const gf_png_image *image, const uint8_t *in, uint8_t *row)
{
    const int reach = gf_png_filter_reach(image), size = (int)image->row_bytes;
    /* Filters pair each byte with the same byte of other samples, so the swap can come first. */
    const int swap = image->bits == 16 && !GF_HOST_IS_BIG;
    const uint8_t *above = NULL;
    for (int y = 0; y < image->shape.height; y++) {
        const int filter = *in++;
        if (filter >= GF_PNG_FILTER_COUNT)
            return false;
        for (int i = 0; i < size; i++) {
            const uint8_t left = i >= reach ? row[i - reach] : 0, up = above ? above[i] : 0;
            const uint8_t corner = above && i >= reach ? above[i - reach] : 0;
            row[i] = in[i ^ swap] + gf_png_predict(filter, left, up, corner);
        }
        in += size;
        above = row;
        row += image->row_stride;
    }
    return true;
}

static void gf_png_unfilter_rows_ref(const gf_call *call)
{
    const gf_png_counts *counts = call->step->args;
    const gf_png_image *images = call->table;
    bool *rejected = call->scratch;
    for (int i = 0; i < counts->images; i++)
        rejected[i] = rejected[i] || !unfilter_image(&images[i], call->in.data + images[i].filtered,
                                                     call->out.data + images[i].rows);
}

static void gf_png_expand_ref(const gf_call *call)
{
    const gf_png_counts *counts = call->step->args;
    const gf_png_image *images = call->table;
    const bool *rejected = call->scratch;
    for (int i = 0; i < counts->images; i++) {
        if (rejected[i] || images[i].expansion == GF_PNG_AS_STORED)
            continue;
        for (int y = 0; y < images[i].shape.height; y++)
            for (int x = 0; x < images[i].shape.width; x++)
                gf_png_expand_pixel(&images[i], call->out.data, x, y);
    }
}

const gf_kernels gf_png_unfilter_rows = {GF_CODEC_KERNELS(gf_png_unfilter_rows)};
const gf_kernels gf_png_expand = {GF_CODEC_KERNELS(gf_png_expand)};
