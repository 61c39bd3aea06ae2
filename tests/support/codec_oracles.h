/* libpng and libjpeg used plainly, as the standard that our decoders are held to. */
#ifndef GF_TESTS_CODEC_ORACLES_H
#define GF_TESTS_CODEC_ORACLES_H

#include "core/image.h"
#include "core/memory.h"

/* On failure there is no image to free. libpng's warnings of damage count; libjpeg's do not. */
bool libpng_decode(gf_buffer file, int64_t max_pixels, gf_view *image, gf_error *err);
bool libjpeg_decode(gf_buffer file, int shrink, gf_view *image, gf_error *err);

/* Makes a mutated PNG's checksums right again, so that decoders look further than those. */
void repair_png_checksums(gf_buffer file);

/*
 * Each decodes any bytes in several ways, and fails if the results break a rule. Unit tests and
 * fuzzers share them. `accepted` is our verdict.
 */
bool check_png_against_libpng(gf_buffer file, bool *accepted, gf_error *err);
bool check_jpeg_against_libjpeg(gf_buffer file, int shrink, bool *accepted, gf_error *err);
bool check_bands_against_whole(gf_buffer file, bool *accepted, gf_error *err);

/* At a smaller scale, only away from the right and bottom edges, where libjpeg's take in padding.
 */
bool same_as_libjpegs(const gf_view *ours, const gf_view *theirs, int shrink);

#endif
