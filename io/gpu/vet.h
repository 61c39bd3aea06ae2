/* Whether a JPEG's data is flawless: what every decoder takes for the same samples. */
#ifndef GF_IO_GPU_VET_H
#define GF_IO_GPU_VET_H

#include "core/device.h"
#include "io/jpeg/scan.h"

/*
 * Sets `size` to that of the data up to and including its end marker, or to 0 if it has any flaw.
 * The header's chroma components share their Huffman tables. Fails only if the GPU or memory does.
 */
bool gf_jpeg_vet(gf_device *gpu, const struct jpeg_decompress_struct *header,
                 const gf_jpeg_scan *scan, const gf_jpeg_window *data, size_t *size, gf_error *err);

#endif
