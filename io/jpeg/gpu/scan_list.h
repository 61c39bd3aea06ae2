/* Reads the markers between a progressive JPEG's scans, for the kernel of progressive.h. */
#ifndef GF_IO_JPEG_GPU_SCAN_LIST_H
#define GF_IO_JPEG_GPU_SCAN_LIST_H

#include "io/jpeg/gpu/progressive.h"
#include "io/jpeg/gpu/unescape.h"
#include "io/jpeg/scan.h"

enum { GF_MOST_GPU_SCANS = 24 }; /* encoders write about ten */

typedef struct gf_scan_list {
    int count, table_count;
    _Alignas(GF_GPU_ALIGN) gf_progressive_scan scans[GF_MOST_GPU_SCANS];
    _Alignas(GF_GPU_ALIGN) gf_jpeg_table tables[GF_MOST_GPU_SCANS + 2];
} gf_scan_list;

/*
 * `data` is at the first scan's, which the header describes. False unless the scans are regular,
 * give every bit of every level, have only Huffman tables between them, and end the image.
 */
bool gf_list_scans(gf_scan_list *list, const struct jpeg_decompress_struct *header,
                   gf_jpeg_units units, gf_unescaper *data);

#endif
