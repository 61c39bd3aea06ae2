/* The bands of a file, and which of them the rows deliver. For decoders and reader.c. */
#ifndef GF_IO_BANDS_H
#define GF_IO_BANDS_H

#include "io/storage.h"

enum { GF_MAX_PICKED = 4, GF_MAX_DELIVERED = 5 }; /* CMYK and alpha make five */

/* All zero is none. */
typedef struct gf_bands {
    int count;
    char **names; /* NULL, or `count` of which any may be NULL */
    int delivered[GF_MAX_DELIVERED];
    int delivered_count;
    bool derived;          /* the channels are computed from those, though they are as many */
    bool unusual;          /* their names or types are not those that rows are written with */
    gf_sample_type *types; /* NULL unless they can differ */
} gf_bands;

bool gf_bands_set_name(gf_bands *bands, int band, const char *name, size_t size, gf_error *err);

/* Names the first bands with a letter each. */
bool gf_bands_set_letters(gf_bands *bands, const char *letters, gf_error *err);

/* The letters of a layout's channels, in the order R, G, B, A even if it is BGR. */
const char *gf_layout_letters(gf_layout layout);

void gf_bands_deliver_first(gf_bands *bands, int count);

/* Delivers those in a list of numbers and names, such as "3,R,G". */
bool gf_bands_pick(gf_bands *bands, const char *list, gf_error *err);

/* One band is grey, two are grey and alpha, three RGB and four RGBA. */
GF_INLINE gf_layout gf_bands_layout(const gf_bands *bands)
{
    return (gf_layout)(GF_GRAY + bands->delivered_count - 1);
}

/* Whether the delivered colours are the first `colors` bands, in order, as a profile expects. */
bool gf_bands_keep_colours(const gf_bands *bands, int colors);

void gf_bands_free(gf_bands *bands);

#endif
