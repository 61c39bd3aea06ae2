/* The bands of a file that its rows leave out. */
#ifndef GF_IO_PLANES_H
#define GF_IO_PLANES_H

#include "io/format.h"
#include "io/reader.h"

/* The band that one of the rows' channels is, or -1 if those are made from the bands. */
int gf_reader_band_of_channel(const gf_reader *reader, int channel);

/* Whether a file of this format would get more than the rows from it: bands, or their names. */
bool gf_reader_has_more_bands(const gf_reader *reader, const gf_format *format);

gf_sample_type gf_reader_band_type(const gf_reader *reader, int band);

/*
 * Reads the listed bands as they are stored, into whole grey images, and leaves the reader as it
 * was. `planes` has a zeroed view for every band, and the caller frees them even after an error.
 */
bool gf_reader_read_bands(const gf_reader *reader, const int *bands, int count, gf_view *planes,
                          gf_error *err);

/* How many to list at a time. A pass may decode them all, so passes are few. */
int gf_reader_bands_per_pass(const gf_reader *reader);

/* The same for all that the rows leave out, if they are within the limits. */
bool gf_reader_read_planes(const gf_reader *reader, gf_view *planes, gf_error *err);

#endif
