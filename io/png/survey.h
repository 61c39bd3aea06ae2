/*
 * Looks through a PNG's chunks before its pixels are read, since metadata may come after them. It
 * consumes nothing, and leaves damage for the decoder to find.
 */
#ifndef GF_IO_PNG_SURVEY_H
#define GF_IO_PNG_SURVEY_H

#include "io/input.h"
#include "io/metadata.h"

/* How far into a pipe it looks, which must all be held in memory. */
enum { GF_PNG_PIPE_SURVEY = 16 << 20 };

/* The input is at the signature. An animation's still image is a frame even if it is not played. */
bool gf_png_survey(gf_input *in, gf_metadata *metadata, int *frames, gf_error *err);

#endif
