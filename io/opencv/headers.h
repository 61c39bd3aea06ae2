/* The headers of the formats that only OpenCV decodes. It would tell of them too late, or never. */
#ifndef GF_IO_OPENCV_HEADERS_H
#define GF_IO_OPENCV_HEADERS_H

#include "core/memory.h"

typedef struct gf_opencv_header {
    int64_t width, height;
    bool alpha;
    int compactness;     /* how many times more pixels than in other formats a byte may hold */
    int bits;            /* if set, OpenCV leaves samples of this many unscaled in 16 */
    const char *misread; /* a feature that OpenCV would get wrong */
    const uint8_t *icc;  /* inside the file */
    size_t icc_size;
} gf_opencv_header;

/* For the formats "jp2", "hdr" and "ras". */
bool gf_opencv_read_header(const char *format, const gf_buffer *file, gf_opencv_header *header,
                           gf_error *err);

#endif
