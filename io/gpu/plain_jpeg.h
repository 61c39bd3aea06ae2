/*
 * Which JPEG files a GPU may decode. Its decoders take damage without complaint, so they get only
 * plain headers and flawless data (vet.h). Every other file goes to the CPU, which thus gives every
 * verdict.
 */
#ifndef GF_IO_GPU_PLAIN_JPEG_H
#define GF_IO_GPU_PLAIN_JPEG_H

#include "io/decoder.h"
#include "io/gpu/planes.h"

/* Judges by the header alone. */
bool gf_plain_jpeg_planes(const gf_reader *reader, gf_planes *planes);

/* For the engines: the scan's data, under a header written afresh from what libjpeg read. */
bool gf_plain_jpeg_rewrite(const gf_reader *reader, const gf_planes *planes, const uint8_t *data,
                           size_t size, gf_buffer *file, gf_error *err);

#endif
