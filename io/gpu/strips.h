/*
 * Encoding on a device, so that only compressed bytes cross the bus. The strips of a band are
 * encoded side by side in two steps, of which the first finds where the second is to put each.
 *
 *   step     in        with           out                  scratch
 *   measure  the band                 a summary a strip    keeps what it has worked out
 *   emit     the band  the summaries  one row of bytes     as `measure` left it
 *
 * The whole image is on the device, and `measure` may sample it beyond the band.
 */
#ifndef GF_IO_GPU_STRIPS_H
#define GF_IO_GPU_STRIPS_H

#include "io/gpu/steps.h"

GF_BEGIN_C

/* Fills a row of a view. */
typedef struct gf_strip_summary {
    uint32_t size;     /* of the encoded strip */
    uint32_t checksum; /* Adler's sums of what a PNG strip deflates, both begun at 0 */
    uint32_t padding[2];
} gf_strip_summary;

/* The start of both steps' arguments. */
typedef struct gf_strips {
    int rows;       /* in each but the image's last */
    size_t scratch; /* bytes for each; a multiple of GF_GPU_ALIGN */
} gf_strips;

struct gf_writer;

/* How a device encodes a writer's strips. All zero if it cannot. */
typedef struct gf_gpu_encoder {
    gf_strips *args;
    const gf_kernels *measure, *emit;
    void (*add_checksum)(struct gf_writer *writer, const gf_view *strip, uint32_t checksum);
    const void *table; /* both steps', if they have one */
    size_t table_size;
    bool same_bytes; /* as the CPU's encoder */
} gf_gpu_encoder;

GF_INLINE int gf_strip_count(const gf_strips *strips, const gf_view *band)
{
    return GF_DIV_UP(band->bottom - band->top, strips->rows);
}

GF_INLINE gf_view gf_strip_of(const gf_strips *strips, const gf_view *band, int index)
{
    const int top = band->top + index * strips->rows;
    return gf_band(band, top, GF_MIN(top + strips->rows, band->bottom));
}

GF_INLINE void *gf_strip_scratch(const gf_strips *strips, void *scratch, int index)
{
    return (uint8_t *)scratch + index * strips->scratch;
}

GF_END_C

#endif
