/*
 * Converts pixels between colour spaces, on the host. Each pixel's result depends on it alone, and
 * any number of threads may use one converter at once.
 */
#ifndef GF_IO_COLOUR_CONVERTER_H
#define GF_IO_COLOUR_CONVERTER_H

#include "core/image.h"
#include "core/memory.h"

GF_BEGIN_C

typedef struct gf_converter gf_converter;

/*
 * From pixels like `in`'s under one profile to the same layout at `depth` under another. A NULL
 * profile is sRGB. The result is NULL, though this succeeds, if the profiles look the same.
 */
bool gf_converter_open(gf_converter **result, const gf_buffer *from, const gf_buffer *to,
                       gf_shape in, gf_depth depth, gf_error *err);

/*
 * From CMYK, then alpha if `out` has it, to 8-bit or 16-bit sRGB of the same depth. Without a
 * usable profile, each ink simply takes its share of the light. `inverted` samples are 0 for full
 * ink.
 */
gf_converter *gf_converter_for_inks(const gf_buffer *icc, bool inverted, gf_shape out,
                                    gf_error *err);

void gf_converter_close(gf_converter *converter);

/* `to` may be `from` if their pixels are of one size. Alpha is copied. */
void gf_convert_row(const gf_converter *converter, void *to, const void *from, int width);

/* The rows that `from` holds. */
void gf_convert_rows(const gf_converter *converter, const gf_view *to, const gf_view *from);

GF_END_C

#endif
