/*
 * At a smaller scale libjpeg averages a block's samples, even those beyond the picture's right and
 * bottom edges, where an encoder may have put anything. This takes such blocks over.
 */
#ifndef GF_IO_JPEG_EDGES_H
#define GF_IO_JPEG_EDGES_H

#include "core/cpu.h"
#include "io/jpeg/methods.h"

/* For a block of which `width` by `height` samples are shown. False if it could overflow. */
typedef bool gf_jpeg_edge_fn(JSAMPARRAY rows, JDIMENSION column, const JCOEF *coded,
                             const UINT16 *steps, int side, int width, int height);

GF_ISA_DECLARE(gf_jpeg_edge_fn, gf_jpeg_edge_block);

/* One for each component. */
typedef struct gf_jpeg_edges {
    gf_jpeg_transform_fn *transform; /* libjpeg's */
    int side;                        /* of a block as it is decoded */
    int width, height;               /* in samples at the full size */
    JDIMENSION inner_width;          /* of the blocks that are wholly inside, as decoded */
    JSAMPARRAY last_units;           /* the rows that the last row of units goes to */
    gf_jpeg_edge_fn *edge_block;
} gf_jpeg_edges;

/* Once decompression has started. It takes the `client_data`. */
void gf_jpeg_take_over_edges(j_decompress_ptr jpeg, gf_jpeg_edges edges[static MAX_COMPONENTS]);

#endif
