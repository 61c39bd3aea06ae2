/*
 * Which JPEG files a GPU may decode. Its kernels take damage without complaint, so they get only
 * plain headers and flawless data. Every other file goes to the CPU, which thus gives
 * every verdict.
 */
#ifndef GF_IO_JPEG_GPU_SUPPORTED_H
#define GF_IO_JPEG_GPU_SUPPORTED_H

#include "io/decoder.h"
#include "io/jpeg/gpu/frame.h"

/* Judges by the header alone. */
bool gf_jpeg_gpu_supports(const gf_reader *reader, gf_jpeg_frame *frame);

#endif
