/* PNG's row filters, which replace each byte by its difference from a prediction. */
#ifndef GF_IO_PNG_FILTER_H
#define GF_IO_PNG_FILTER_H

#include <stddef.h>
#include <stdint.h>

#include "core/cpu.h"

typedef enum gf_png_filter {
    GF_PNG_NONE,
    GF_PNG_SUB,
    GF_PNG_UP,
    GF_PNG_AVERAGE,
    GF_PNG_PAETH,
    GF_PNG_FILTER_COUNT
} gf_png_filter;

/*
 * Writes the type of the filter that leaves the smallest differences, and then those. Without a
 * row `above`, only the filters that need none compete.
 */
typedef void gf_png_filter_fn(uint8_t *out, const uint8_t *row, const uint8_t *above, size_t size,
                              int pixel_bytes);

GF_ISA_DECLARE(gf_png_filter_fn, gf_png_filter_row);

#endif
