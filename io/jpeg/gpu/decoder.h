/*
 * From JPEG files to images on a GPU, with two waits however many there are: one for Huffman
 * synchronisation, and one for decoding the blocks and merging their planes.
 */
#ifndef GF_IO_JPEG_GPU_DECODER_H
#define GF_IO_JPEG_GPU_DECODER_H

#include "io/decoder.h"

extern const gf_gpu_decoder gf_jpeg_gpu_decoder;

#endif
