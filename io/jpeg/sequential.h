/*
 * Decodes the ordinary kind of JPEG with our Huffman decoder (scan.h), under rows.h or the rest of
 * libjpeg. The pixels are libjpeg's.
 *
 * With enough threads, each band is decoded as an image of its own. Where its data starts is found
 * by restart markers, by an index (scan_index.h), or else by skimming the codes in order.
 */
#ifndef GF_IO_JPEG_SEQUENTIAL_H
#define GF_IO_JPEG_SEQUENTIAL_H

#include "io/decoder.h"
#include "io/jpeg/scan.h"

typedef struct gf_jpeg_sequential gf_jpeg_sequential;

/*
 * The reader's input is at the scan's data, and `header` outlives the result. That is NULL, though
 * this succeeds, if the file has to be left to libjpeg.
 */
bool gf_jpeg_sequential_open(gf_jpeg_sequential **result, gf_reader *reader,
                             const struct jpeg_decompress_struct *header, gf_error *err);

/* Follows a change of the header's scale. */
void gf_jpeg_sequential_plan(gf_jpeg_sequential *s);

const gf_jpeg_scan *gf_jpeg_sequential_scan(const gf_jpeg_sequential *s);

/* Before the first read, looks at the scan's data: all, if it is no longer than `limit`. */
bool gf_jpeg_sequential_peek(gf_jpeg_sequential *s, size_t limit, gf_span *data, gf_error *err);

bool gf_jpeg_sequential_read(gf_jpeg_sequential *s, const gf_view *band, gf_error *err);
void gf_jpeg_sequential_close(gf_jpeg_sequential *s);

#endif
