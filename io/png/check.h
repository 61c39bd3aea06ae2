/* Tells that a PNG's rows can be decoded, in less than half the time that decoding them takes. */
#ifndef GF_IO_PNG_CHECK_H
#define GF_IO_PNG_CHECK_H

#include "core/image.h"

/*
 * `shape` is what a reader found in the file's header. True if every checksum is right and the
 * rows are all there, with known filters: nothing after that can fail. False tells nothing, since
 * the file may only be large or unusual; a reader then has the last word.
 */
bool gf_png_rows_are_sound(const char *path, gf_shape shape);

#endif
