/* Finds the highest quality at which a file keeps to the options' `max_bytes`. */
#ifndef GF_IO_FIT_H
#define GF_IO_FIT_H

#include "io/encoder.h"

/* Fills an empty buffer with the whole file, as the writer's options say. */
typedef bool gf_encode_fn(gf_writer *writer, gf_buffer *file, gf_error *err);

/*
 * Without a limit it encodes once. A coding that was taken over from the input, which is either
 * lossless or a JPEG's own tables, is kept if it fits.
 */
bool gf_encode_to_fit(gf_writer *writer, gf_encode_fn *encode, gf_buffer *file, gf_error *err);

#endif
