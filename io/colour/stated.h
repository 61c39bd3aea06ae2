/* Makes profiles of the colour spaces that files state in other ways. */
#ifndef GF_IO_COLOUR_STATED_H
#define GF_IO_COLOUR_STATED_H

#include "io/metadata.h"
#include "io/storage.h"

/*
 * From PNG's cICP, which outranks a profile; or without a profile from gAMA and cHRM, or from
 * EXIF's mark for Adobe RGB. What means sRGB gives none. The curve for PQ and HLG includes tone
 * mapping.
 */
bool gf_adopt_stated_space(gf_metadata *metadata, int colors, gf_error *err);

/* Whether they make sense, and are not sRGB's. */
bool gf_states_primaries(const gf_chromaticities *primaries);

/* Whether both make sense, and are not the same. */
bool gf_primaries_differ(const gf_chromaticities *a, const gf_chromaticities *b);

/* Fills an empty buffer with a profile of these primaries, or sRGB's for NULL, unless it is sRGB.
 */
bool gf_profile_of_primaries(gf_buffer *icc, const gf_chromaticities *primaries, bool linear,
                             int colors, gf_error *err);

#endif
