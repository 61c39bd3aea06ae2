/*
 * The host's part in Huffman synchronisation (sync.h). It cuts a sequential JPEG's data into
 * subsequences, and later finds from the GPU's results whether the codes are flawless: what every
 * decoder takes for the same levels.
 */
#ifndef GF_IO_JPEG_GPU_VALIDATE_H
#define GF_IO_JPEG_GPU_VALIDATE_H

#include "io/jpeg/gpu/sync.h"
#include "io/jpeg/gpu/unescape.h"
#include "io/jpeg/scan.h"

size_t gf_most_subsequences(const gf_jpeg_scan *scan, size_t data_size);

/* Gives their number, which is 0 unless each restart interval has data and its marker. */
int gf_cut_subsequences(gf_subsequence *subsequences, const gf_jpeg_scan *scan, gf_unescaper *data);

/* The scan's chroma components share their Huffman tables. */
void gf_copy_huffman_tables(gf_huffman_tables *tables, const gf_jpeg_scan *scan);

/* A scan in the host's memory. */
typedef struct gf_synced_scan {
    gf_sync_args args;
    const gf_huffman_tables *tables;
    const uint8_t *data;
    const gf_subsequence *subsequences;
    const gf_sync_result *results;
} gf_synced_scan;

/* Joins the results up into a point for each subsequence. False if there is a flaw. */
bool gf_find_sync_points(gf_sync_point *points, const gf_synced_scan *scan);

#endif
