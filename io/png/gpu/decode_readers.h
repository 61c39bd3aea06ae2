/*
 * From open PNG readers to images on a GPU, with one wait however many there are. A file has one
 * thread block, which is slower than a core, so this pays only for dozens of files at once.
 */
#ifndef GF_IO_PNG_GPU_DECODE_READERS_H
#define GF_IO_PNG_GPU_DECODE_READERS_H

#include "io/decoder.h"

extern const gf_gpu_decoder gf_png_gpu_decoder;

#endif
