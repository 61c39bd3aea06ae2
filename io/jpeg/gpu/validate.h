/*
 * Takes a JPEG's data to a GPU, and finds whether it is flawless: what every decoder takes for the
 * same samples. If so, kernels can decode it there.
 */
#ifndef GF_IO_JPEG_GPU_VALIDATE_H
#define GF_IO_JPEG_GPU_VALIDATE_H

#include "device/device.h"
#include "io/jpeg/gpu/planes.h"
#include "io/jpeg/gpu/sync.h"
#include "io/jpeg/scan.h"

/* Two blocks, on the host and on the GPU, hold tables, subsequences, data, results and
 * synchronisation points. */
typedef struct gf_validated_scan {
    size_t size; /* of the data up to and including its end marker, or 0 if it has any flaw */

    gf_device *gpu;
    gf_stream *stream;
    uint8_t *host, *copy;
    gf_sync_args args;
    size_t unescaped_size, results_offset, sync_points_offset, block_size;
} gf_validated_scan;

/*
 * The header's chroma components share their Huffman tables. Data that would take more than `room`
 * bytes of the GPU counts as flawed. This fails only if the GPU or memory does; close `v` even
 * then.
 */
bool gf_jpeg_validate_scan(gf_validated_scan *v, gf_device *gpu,
                           const struct jpeg_decompress_struct *header, const gf_jpeg_scan *scan,
                           const gf_jpeg_window *data, size_t room, gf_error *err);

/* Decodes flawless data into planes in the GPU's memory. */
bool gf_validated_scan_decode(const gf_validated_scan *v, const gf_planes *planes, uint8_t *out,
                              gf_error *err);

void gf_validated_scan_close(gf_validated_scan *v);

#endif
