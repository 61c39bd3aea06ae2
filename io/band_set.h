/* All the bands of a file that is written with more than its rows have. */
#ifndef GF_IO_BAND_SET_H
#define GF_IO_BAND_SET_H

#include "io/storage.h"

enum { GF_MAX_BANDS = 65535, GF_BAND_NAME_BYTES = 256 };

typedef struct gf_written_band {
    gf_view
        plane;   /* whole and grey, at the rows' depth; without data, the band is in the rows... */
    int channel; /* ...here */
    char name[GF_BAND_NAME_BYTES]; /* for OpenEXR; no two are the same */
    gf_sample_type type;           /* likewise: float, half or uint32 */
} gf_written_band;

/* In the file's order, in which the rows' colours come first. All zero is none. */
typedef struct gf_band_set {
    gf_written_band *bands;
    int count;
    bool own_types; /* otherwise the bands are all stored as the rows are */
} gf_band_set;

/* As gf_append_samples(), with all the bands in each pixel. Without a set there are only the rows.
 */
bool gf_append_bands(gf_buffer *out, const gf_view *rows, const gf_band_set *set,
                     gf_sample_form form, gf_error *err);

void gf_band_set_free(gf_band_set *set);

GF_INLINE int gf_written_band_count(const gf_band_set *set, gf_layout layout)
{
    return set ? set->count : gf_channels(layout);
}

#endif
