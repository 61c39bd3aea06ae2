/* The pixels of one page of a TIFF file, which come in blocks: strips, tiles or single rows. */
#ifndef GF_IO_TIFF_PAGE_H
#define GF_IO_TIFF_PAGE_H

#include "io/tiff/pixels.h"

typedef enum gf_tiff_block { GF_TIFF_STRIP, GF_TIFF_TILE, GF_TIFF_ROW } gf_tiff_block;

typedef struct gf_tiff_page {
    gf_libtiff lib;
    gf_span file;
    uint64_t directory;
    gf_tiff_shift shift; /* to its pixels, if it shares the directory with a stack's first frame */
    gf_shape shape;
    gf_tiff_pixels pixels;

    int compression, strip_rows;
    gf_tiff_block block;
    int block_width, block_height;
    size_t block_stride;   /* of one plane */
    bool concurrent;       /* otherwise one cursor reads it, from the top down */
    const gf_view *planes; /* the reader's */
} gf_tiff_page;

/* Works out how the blocks lie, once the page has its shape and pixels. */
bool gf_tiff_lay_out(gf_tiff_page *page, const gf_tiff *tiff, gf_error *err);

/* Checks that the blocks of the handle's current page lie inside the file. */
bool gf_tiff_check_blocks(gf_tiff *tiff, gf_error *err);

/* What one thread needs to decode. All zero is ready for use. */
typedef struct gf_tiff_cursor {
    gf_tiff handles[GF_TIFF_MAX_CHANNELS]; /* one, unless planes are read row by row */
    gf_buffer block, inflater;
    gf_view rows; /* the last row of blocks that a band took only part of */
    struct gf_tiff_cursor *next;
} gf_tiff_cursor;

bool gf_tiff_read_band(const gf_tiff_page *page, gf_tiff_cursor *cursor, const gf_view *band,
                       gf_error *err);
void gf_tiff_cursor_close(gf_tiff_cursor *cursor);

#endif
