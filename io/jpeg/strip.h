/*
 * Encodes strips of RGB with subsampled chroma, to the bytes that libjpeg gives, in 60% of its
 * time. gpu/strips.h has the arithmetic. It needs AVX2; libjpeg does everything else.
 */
#ifndef GF_IO_JPEG_STRIP_H
#define GF_IO_JPEG_STRIP_H

#include "core/cpu.h"
#include "core/memory.h"
#include "io/jpeg/gpu/encoder.h"

enum { GF_JPEG_UNIT_WIDTH = 16, GF_JPEG_MOST_UNIT_BYTES = 6 * 64 * 27 / 8 };

/* Divides by multiplying. Each is laid out as two blocks side by side. */
typedef struct gf_jpeg_divisors {
    uint16_t half[8][16], reciprocal[8][16], scale[8][16];
} gf_jpeg_divisors;

/* Codes with their values, by the value as a byte. 0 for the two bytes that others saturate to. */
typedef struct gf_jpeg_small_codes {
    gf_jpeg_code ac[16][256], dc[256]; /* the first index counts the zeros before the value */
} gf_jpeg_small_codes;

typedef struct gf_jpeg_bit_writer {
    uint8_t *next; /* bytes are not yet stuffed, and up to 8 beyond it are overwritten */
    uint64_t bits; /* the lowest `count` are still to be written */
    unsigned count;
    int dc[3];
} gf_jpeg_bit_writer;

typedef struct gf_jpeg_strip_encoder gf_jpeg_strip_encoder;

/* Writes `count` units in a row, from the one whose first pixel is at x, y. */
typedef void gf_jpeg_units_fn(const gf_jpeg_strip_encoder *encoder, gf_jpeg_bit_writer *writer,
                              const gf_view *strip, int x, int y, int count);

typedef gf_jpeg_units_fn *const gf_jpeg_units_kernel; /* NULL below AVX2 */
GF_ISA_DECLARE(gf_jpeg_units_kernel, gf_jpeg_encode_units);

/* Of each pair, the first serves luma and the second chroma. */
struct gf_jpeg_strip_encoder {
    gf_jpeg_units_fn *encode_units; /* NULL if libjpeg must do it */
    const gf_jpeg_gpu_state *coding;
    gf_jpeg_divisors divisors[2];
    uint8_t zigzag[4][4][16]; /* picks a quarter of the zigzag from a quarter of the rows */
    gf_jpeg_small_codes small[2];
};

/* `coding` outlives the encoder. It is still zero for a file that does not suit the GPU. */
void gf_jpeg_strip_encoder_init(gf_jpeg_strip_encoder *encoder, const gf_jpeg_gpu_state *coding);

/* Appends a restart interval, and the marker after it. */
bool gf_jpeg_encode_strip(const gf_jpeg_strip_encoder *encoder, const gf_view *strip,
                          gf_buffer *out, gf_error *err);

#endif
