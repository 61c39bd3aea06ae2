/* How a file stores pixels, where that is not how they are held in memory. */
#ifndef GF_IO_STORAGE_H
#define GF_IO_STORAGE_H

#include <float.h>

#include "core/image.h"
#include "core/memory.h"

GF_BEGIN_C

/* The types after the first are held as floats, with their values as they stand. */
typedef enum gf_sample_type {
    GF_SAMPLES_AS_HELD, /* unsigned integers of up to 16 bits, or 32-bit floats */
    GF_SAMPLES_INT8,
    GF_SAMPLES_INT16,
    GF_SAMPLES_INT32,
    GF_SAMPLES_UINT32,
    GF_SAMPLES_FLOAT16,
    GF_SAMPLES_FLOAT64,
    GF_SAMPLES_INT64,
    GF_SAMPLES_UINT64,
} gf_sample_type;

/* Those of which a float holds every value. */
#define GF_NARROW_SAMPLE_TYPES                                                                     \
    (1 << GF_SAMPLES_INT8 | 1 << GF_SAMPLES_INT16 | 1 << GF_SAMPLES_FLOAT16)

/* NumPy's name for the samples of a file whose rows are held at `depth`, and their size. */
const char *gf_stored_type_name(gf_sample_type type, gf_depth depth);
int gf_stored_bytes(gf_sample_type type, gf_depth depth);

/* Steps count samples. Stored ones are in the host's byte order, and need no alignment. */
void gf_load_floats(float *to, size_t to_step, const void *from, size_t from_step, int count,
                    gf_sample_type type);

/*
 * The same, for what the nearest float lacks of each sample (`order` 1), and for what the nearest
 * float to that lacks (2). The three add up to any 64-bit sample within a float's range.
 */
void gf_load_remainders(float *to, size_t to_step, const void *from, size_t from_step, int count,
                        gf_sample_type type, int order);

/* Rounds and saturates. NaN becomes 0 in an integer type. */
void gf_store_floats(void *to, const float *from, int count, gf_sample_type type);

/* What TIFF and NumPy store rows of `depth` in. Doubles would hold no more than the floats do. */
gf_sample_type gf_written_type(gf_sample_type wanted, gf_depth depth);

/* How rows' colours relate to their alpha. Under zero alpha, the last two hold emitted light. */
typedef enum gf_alpha_kind {
    GF_ALPHA_STRAIGHT,
    GF_ALPHA_DIVIDED_OUT, /* straight, but from a file in which they were premultiplied */
    GF_ALPHA_PREMULTIPLIED,
} gf_alpha_kind;

/* How a writer stores rows. Only those of floats may have another type, or be premultiplied. */
typedef struct gf_sample_form {
    gf_sample_type type;
    bool big_endian;
    bool premultiplied;
    gf_alpha_kind rows_alpha;
} gf_sample_form;

/* Appends the view's rows, without padding. */
bool gf_append_samples(gf_buffer *out, const gf_view *view, gf_sample_form form, gf_error *err);

/* Whether a premultiplied file's colours are divided by this alpha, or else stand as they are. */
GF_INLINE bool gf_alpha_divides(float alpha)
{
    return alpha > 0 && alpha <= FLT_MAX;
}

/* The x and y of red, green, blue and white. All zero if the file does not say. */
typedef struct gf_chromaticities {
    float xy[4][2];
} gf_chromaticities;

enum { GF_JPEG_SLOTS = 4 };

/* How a JPEG's components are sampled and quantised. */
typedef struct gf_jpeg_tables {
    int components; /* 0 if there is no such file */
    uint8_t across[3], down[3], table[3];
    uint16_t tables[GF_JPEG_SLOTS][64]; /* in the order of rows */
} gf_jpeg_tables;

enum { GF_PALETTE_MAX = 256 };

typedef struct gf_palette {
    int count;                        /* 0 if there is none */
    uint16_t rgba[GF_PALETTE_MAX][4]; /* an 8-bit value times 257 */
} gf_palette;

GF_END_C

#endif
