/*
 * Takes a JPEG's data to a GPU, and finds whether it is flawless: what every decoder takes for the
 * same samples. If so, kernels can decode it there.
 */
#ifndef GF_IO_GPU_VET_H
#define GF_IO_GPU_VET_H

#include "core/device.h"
#include "io/gpu/planes.h"
#include "io/gpu/walk.h"
#include "io/jpeg/scan.h"

/* Two blocks, on the host and on the GPU, hold tables, stretches, data, findings and footholds. */
typedef struct gf_vetted {
    size_t size; /* of the data up to and including its end marker, or 0 if it has any flaw */

    gf_device *gpu;
    gf_stream *stream;
    uint8_t *host, *copy;
    gf_walk_args args;
    size_t unescaped_size, findings_offset, footholds_offset, block_size;
} gf_vetted;

/*
 * The header's chroma components share their Huffman tables. Data that would take more than `room`
 * bytes of the GPU counts as flawed. This fails only if the GPU or memory does; close `v` even
 * then.
 */
bool gf_jpeg_vet(gf_vetted *v, gf_device *gpu, const struct jpeg_decompress_struct *header,
                 const gf_jpeg_scan *scan, const gf_jpeg_window *data, size_t room, gf_error *err);

/* Decodes flawless data into planes in the GPU's memory. */
bool gf_vetted_unpack(const gf_vetted *v, const gf_planes *planes, uint8_t *out, gf_error *err);

void gf_vetted_close(gf_vetted *v);

#endif
