/* Walks a JPEG file's segments, from its start to its end marker. */
#ifndef GF_IO_JPEG_SEGMENTS_H
#define GF_IO_JPEG_SEGMENTS_H

#include "io/fs/span.h"

enum {
    GF_JPEG_SOF0 = 0xC0,
    GF_JPEG_DHT = 0xC4,
    GF_JPEG_DAC = 0xCC,
    GF_JPEG_SOF15 = 0xCF,
    GF_JPEG_RST0 = 0xD0,
    GF_JPEG_RST7 = 0xD7,
    GF_JPEG_SOI = 0xD8,
    GF_JPEG_EOI = 0xD9,
    GF_JPEG_SOS = 0xDA,
    GF_JPEG_DQT = 0xDB,
    GF_JPEG_DRI = 0xDD,
    GF_JPEG_APP0 = 0xE0,
    GF_JPEG_APP14 = 0xEE,
};

/* All zero is before the first. Coded data lies between a scan's segment and the next. */
typedef struct gf_jpeg_segment {
    int marker;          /* 0 if the file ends without a further whole segment */
    uint64_t start, end; /* with the marker */
    gf_buffer body;      /* after the length; for the caller to free at the end */
} gf_jpeg_segment;

bool gf_jpeg_next_segment(const gf_span *file, gf_jpeg_segment *segment, gf_error *err);

#endif
