/* The inner loops of PNG, built for each instruction level. Every level gives the same bytes. */
#ifndef GF_IO_PNG_KERNELS_H
#define GF_IO_PNG_KERNELS_H

#include <stdbool.h>
#include <stddef.h>

#include "core/cpu.h"
#include "core/image.h"
#include "io/png/filter.h"
#include "io/png/matches.h"

/*
 * Writes the type of the filter whose differences look cheapest, and then those. Without a row
 * `above`, only the filters that need none compete. The costs are libpng's or, `for_runs`, those of
 * gf_rle_deflate on a sample of the row.
 */
typedef void gf_png_filter_fn(uint8_t *out, const uint8_t *row, const uint8_t *above, size_t size,
                              int pixel_bytes, bool for_runs);

/*
 * Restores the bytes from `begin` up to `end` of the rows that `filtered` holds, each after its
 * filter's valid type. `above` is the row before those. The two views must not overlap.
 */
typedef void gf_png_unfilter_fn(const gf_view *band, const gf_view *filtered, const uint8_t *above,
                                size_t begin, size_t end);

enum { GF_DEFLATE_PADDING = 128, GF_DEFLATE_WORKSPACE = 132 << 10 };

/*
 * Deflates with runs as the only matches, and returns the end of the output: blocks that are not
 * final and end on a byte. It reads GF_DEFLATE_PADDING bytes past `data`, and writes up to
 * GF_DEFLATE_BOUND(size).
 */
typedef uint8_t *gf_rle_deflate_fn(uint8_t *out, const uint8_t *data, size_t size, void *workspace);

/* The same, with any matches. The bytes past `data` must be zero. */
typedef uint8_t *gf_match_deflate_fn(uint8_t *out, const uint8_t *data, size_t size,
                                     gf_match_steps steps, void *workspace);

#define GF_DEFLATE_BOUND(size) (2 * (size) + 1024)

GF_ISA_DECLARE(gf_png_filter_fn, gf_png_filter_row);
GF_ISA_DECLARE(gf_png_unfilter_fn, gf_png_unfilter);
GF_ISA_DECLARE(gf_rle_deflate_fn, gf_rle_deflate);
GF_ISA_DECLARE(gf_match_deflate_fn, gf_match_deflate);

#endif
