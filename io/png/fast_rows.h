/*
 * Decodes the PNG files whose rows need no expanding: 8 or 16 bits, with no palette, colour key or
 * interlacing. One band is inflated while the one above it is unfiltered. With many threads, a
 * large file is inflated in partitions, and each band unfilters one column behind the band above.
 */
#ifndef GF_IO_PNG_FAST_ROWS_H
#define GF_IO_PNG_FAST_ROWS_H

#include "io/decoder.h"
#include "io/png/kernels.h"
#include "io/png/partitions.h"

typedef struct gf_png_fast_rows {
    gf_png_stream *stream;
    gf_png_partitions *partitions; /* inflates the stream instead, if many threads can */
    gf_png_unfilter_fn *unfilter;
    int columns;
    uint8_t *above; /* the last row restored in each column, with the pixel to its left */
} gf_png_fast_rows;

/* The reader's input is just past `header`, which is the first IDAT chunk's. */
bool gf_png_fast_open(gf_png_fast_rows *rows, gf_reader *reader, const uint8_t *header,
                      gf_error *err);
bool gf_png_fast_read(gf_png_fast_rows *rows, gf_reader *reader, const gf_view *band,
                      gf_error *err);
void gf_png_fast_close(gf_png_fast_rows *rows);

#endif
