/*
 * Cursors all through a scan that has no restart markers, which many threads find at once.
 *
 * A Huffman decoder that starts anywhere soon falls into step, so each subsequence of the data is
 * skimmed from a little before its start. The result is used only if it joins up with what lies
 * above. The index gives no verdicts: it ends before any damage, for a decoder to come upon.
 */
#ifndef GF_IO_JPEG_SCAN_INDEX_H
#define GF_IO_JPEG_SCAN_INDEX_H

#include "io/jpeg/scan.h"

typedef struct gf_jpeg_index gf_jpeg_index;

/* The window holds all the data, and both outlive the result, which is released with free(). */
gf_jpeg_index *gf_jpeg_index_open(const gf_jpeg_scan *scan, const gf_jpeg_window *data,
                                  gf_jpeg_unit_fn *decode_unit, gf_error *err);

/* Any number of threads take a share of the work. True for the one that completes the index. */
bool gf_jpeg_index_build(gf_jpeg_index *index);

/* Once it is complete: the last cursor at or before this unit. */
gf_jpeg_cursor gf_jpeg_index_find(const gf_jpeg_index *index, int unit);

#endif
