/* The filtered rows inside a PNG's IDAT chunks, inflated by ISA-L with every checksum verified. */
#ifndef GF_IO_PNG_PIXEL_STREAM_H
#define GF_IO_PNG_PIXEL_STREAM_H

#include "io/fs/input.h"
#include "io/png/chunks.h"

/* Every inflater words its failures alike, and as libpng does where it can. */
#define gf_fail_png_invalid_data(err) gf_fail(err, "damaged PNG: IDAT: invalid compressed data")
#define gf_fail_png_checksum(err) gf_fail(err, "damaged PNG: IDAT: incorrect data check")

typedef struct gf_png_stream gf_png_stream;

/* The input is just past the first IDAT chunk's header. The result is released with free(). */
gf_png_stream *gf_png_stream_open(gf_input *in, const uint8_t header[static GF_PNG_CHUNK_HEADER],
                                  gf_error *err);

bool gf_png_stream_read(gf_png_stream *stream, uint8_t *out, size_t size, gf_error *err);

/* Checks the rest of the IDAT chunks. What follows them may be damaged or missing. */
bool gf_png_stream_finish(gf_png_stream *stream, gf_error *err);

/* For another inflater: the next compressed bytes, fewer than `wanted` only at their end. */
bool gf_png_stream_gather(gf_png_stream *stream, uint8_t *to, size_t wanted, size_t *size,
                          gf_error *err);
bool gf_png_stream_skip_to_end(gf_png_stream *stream, gf_error *err);

/* For compressed bytes that ended too soon. Any thread may call it. */
bool gf_png_stream_fail_short(const gf_png_stream *stream, gf_error *err);

#endif
