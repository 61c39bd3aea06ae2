/* Choosing a palette for an 8-bit image in host memory. */
#ifndef GF_FILTERS_QUANTIZE_PALETTE_H
#define GF_FILTERS_QUANTIZE_PALETTE_H

#include "filters/quantize/quantize.h"

/* Some pixels that are close together. */
typedef struct gf_color_bin {
    float point[4]; /* their mean */
    float weight;
} gf_color_bin;

typedef struct gf_color_histogram {
    gf_color_bin *bins; /* to free; opaque ones first, and none for transparent pixels */
    int count, opaque_count;
    bool transparent;
} gf_color_histogram;

/* `most` is at most GF_MOST_COLORS. */
bool gf_has_few_colors(const gf_view *image, int most);

/* Bins are as fine as a bound on their number allows. */
bool gf_count_colors(gf_color_histogram *histogram, const gf_view *image, gf_error *err);

/* Reorders the bins. */
bool gf_choose_colors(gf_color_table *palette, gf_color_histogram *histogram, int most,
                      gf_error *err);

/* Fills in the cells and lists for the search's palette, as far as such an image needs them. */
void gf_list_candidates(gf_color_search *search, gf_shape image);

#endif
