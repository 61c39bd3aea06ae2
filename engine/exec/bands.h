/* How a pass is cut into bands, and which rows each band needs on its way. */
#ifndef GF_ENGINE_EXEC_BANDS_H
#define GF_ENGINE_EXEC_BANDS_H

#include "engine/exec/context.h"
#include "engine/exec/task.h"

GF_BEGIN_C

/* Steps that each band goes through in one go. */
typedef struct gf_pass {
    gf_context *context;
    gf_device *device;
    gf_source source;
    gf_sink sink;
    const gf_step *steps;
    int count;            /* 0 only copies, which it cannot do from a GPU's memory to the same */
    const gf_call *calls; /* for each step, its table and second input within the device's reach */
} gf_pass;

typedef struct gf_bands {
    const gf_pass *pass;
    int rows; /* of output in each band but the last */
    int count;
} gf_bands;

gf_bands gf_bands_of(const gf_pass *pass);

/* Level 0 is the source's image, and level k is what step k - 1 makes. */
gf_shape gf_level_shape(const gf_pass *pass, int level);

/* Whether kernels use a whole image at this level, rather than a band's buffer. */
bool gf_level_is_whole(const gf_pass *pass, int level);

/* The rows that neighbouring bands both read for a step, counted in rows of its output. */
double gf_step_overlap(const gf_step *step);

/* About how much of the device's memory a band of so many output rows takes. */
size_t gf_band_bytes(const gf_pass *pass, int rows);

/* The rows of a level that a band needs. */
gf_rows gf_band_needs(const gf_bands *bands, int band, int level);

/* The rows that a band decodes from a file: those that no band before it did. */
gf_rows gf_band_decodes(const gf_bands *bands, int band);

/*
 * The rows of a level that a band's buffer on the host holds: at level 0, all that it needs, and
 * all that it decodes unless a great many are skipped.
 */
gf_rows gf_band_holds(const gf_bands *bands, int band, int level);

/* The most rows that any band needs, or holds. */
typedef gf_rows gf_band_rows_fn(const gf_bands *bands, int band, int level);
int gf_bands_tallest(const gf_bands *bands, gf_band_rows_fn *rows_of, int level);

GF_END_C

#endif
