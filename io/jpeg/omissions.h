/* What a JPEG's header may leave out: the image's height, and the Huffman tables. */
#ifndef GF_IO_JPEG_OMISSIONS_H
#define GF_IO_JPEG_OMISSIONS_H

#include "io/fs/input.h"
#include "io/jpeg/errors.h"

/* Takes the height from the DNL marker after the first scan, whose data the input is at. */
bool gf_jpeg_find_height(j_decompress_ptr jpeg, gf_input *in, gf_error *err);

/* Frames of Motion JPEG, as webcams give them, imply the tables that the standard suggests. */
bool gf_jpeg_imply_tables(j_decompress_ptr jpeg, gf_error *err);

#endif
