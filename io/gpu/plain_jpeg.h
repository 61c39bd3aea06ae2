/*
 * Which JPEG files the engines may see. They decode damage without complaint, so they get only
 * flawless data that the CPU's decoder would accept, under a header written afresh from what
 * libjpeg made of the file's. Every other file goes to the CPU, which thus gives every verdict.
 */
#ifndef GF_IO_GPU_PLAIN_JPEG_H
#define GF_IO_GPU_PLAIN_JPEG_H

#include "io/decoder.h"
#include "io/gpu/planes.h"

/* Judges by the header alone. */
bool gf_plain_jpeg_planes(const gf_reader *reader, gf_planes *planes);

/* For a reader that has such planes. `file` stays empty unless the data is flawless too. */
bool gf_plain_jpeg_rewrite(gf_reader *reader, gf_device *gpu, const gf_planes *planes,
                           gf_buffer *file, gf_error *err);

#endif
