/*
 * From a scan's units to rows of pixels, with libjpeg's results and about half its time. It needs
 * AVX2, and takes grey, 4:4:4, 4:2:2 and 4:2:0 at the full size. gpu/planes.h has the arithmetic.
 */
#ifndef GF_IO_JPEG_ROWS_H
#define GF_IO_JPEG_ROWS_H

#include "core/cpu.h"
#include "core/image.h"
#include "io/jpeg/errors.h"

/* Decodes the next unit into zeroed blocks. */
typedef bool gf_jpeg_unit_source(void *arg, JBLOCKROW *blocks, gf_error *err);

/* A component's latest rows of samples. Each has room for a sample before and some after it. */
typedef struct gf_jpeg_plane {
    uint8_t *data;
    ptrdiff_t stride;
    int held;         /* rows: a power of two */
    int across, down; /* blocks in a unit */
    int width, height;
    const UINT16 *steps;
} gf_jpeg_plane;

typedef struct gf_jpeg_rows gf_jpeg_rows;

typedef struct gf_jpeg_row_kernels {
    /* Takes the next row of units from the source into the planes. */
    bool (*decode)(const gf_jpeg_rows *rows, gf_error *err);
    void (*merge)(const gf_jpeg_rows *rows, uint8_t *rgb, int y);
} gf_jpeg_row_kernels;

GF_ISA_DECLARE(const gf_jpeg_row_kernels, gf_jpeg_row_kernels); /* empty below AVX2 */

struct gf_jpeg_rows {
    const gf_jpeg_row_kernels *kernels;
    gf_jpeg_unit_source *source;
    void *arg;
    int next; /* the row of units that the source is at */

    int count;
    gf_jpeg_plane planes[3];
    void *memory;
};

/* NULL if libjpeg must decode this file, at its present scale. */
const gf_jpeg_row_kernels *gf_jpeg_row_kernels_for(const struct jpeg_decompress_struct *header);

/* The caller has set the first four fields, and zeroed the others. It frees `memory`. */
bool gf_jpeg_rows_open(gf_jpeg_rows *rows, const struct jpeg_decompress_struct *header,
                       gf_error *err);

/* Bands come in order. With 4:2:0, the source starts above the first, if the image does. */
bool gf_jpeg_rows_read(gf_jpeg_rows *rows, const gf_view *band, gf_error *err);

GF_INLINE uint8_t *gf_jpeg_plane_row(const gf_jpeg_plane *plane, int y)
{
    return plane->data + (y & (plane->held - 1)) * plane->stride;
}

#endif
