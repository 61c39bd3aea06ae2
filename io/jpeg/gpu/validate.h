/*
 * Takes a JPEG's data to a GPU, and finds whether it is flawless: what every decoder takes for the
 * same samples. If so, kernels can decode it there.
 */
#ifndef GF_IO_JPEG_GPU_VALIDATE_H
#define GF_IO_JPEG_GPU_VALIDATE_H

#include "device/device.h"
#include "io/jpeg/gpu/blocks.h"
#include "io/jpeg/scan.h"

/*
 * Two blocks, on the host and on the GPU, hold tables, subsequences, data, results and
 * synchronisation points. It starts out with only its GPU and stream, and must stay where it is.
 */
typedef struct gf_gpu_scan {
    gf_device *gpu;
    gf_stream *stream; /* the caller's, who waits for it */
    uint8_t *host, *copy;
    gf_sync_args args;
    gf_decode_blocks_args block_args;
    gf_step sync, decode;
    size_t unescaped_size, results_offset, sync_points_offset, block_size;
} gf_gpu_scan;

/*
 * The header's chroma components share their Huffman tables. Data that would take more than `room`
 * bytes of the GPU counts as flawed. This fails only if the GPU or memory does.
 */
bool gf_gpu_scan_queue_sync(gf_gpu_scan *v, const struct jpeg_decompress_struct *header,
                            const gf_jpeg_scan *scan, const gf_jpeg_window *data, size_t room,
                            gf_error *err);

/* After a wait, whether the data is flawless. */
bool gf_gpu_scan_validate(const gf_gpu_scan *v);

/* From flawless data to planes in the GPU's memory. */
bool gf_gpu_scan_queue_decoding(gf_gpu_scan *v, const gf_planes *planes, uint8_t *out,
                                gf_error *err);

/* Once the stream has been waited for, or closed. */
void gf_gpu_scan_close(gf_gpu_scan *v);

#endif
