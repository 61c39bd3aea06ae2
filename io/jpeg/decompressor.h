/* A libjpeg decoder that reads from a gf_input and delivers grey, RGB or inverted CMYK rows. */
#ifndef GF_IO_JPEG_DECOMPRESSOR_H
#define GF_IO_JPEG_DECOMPRESSOR_H

#include "core/image.h"
#include "io/fs/input.h"
#include "io/jpeg/edges.h"
#include "io/jpeg/errors.h"
#include "io/jpeg/scan_log.h"

typedef struct gf_jpeg_decompressor {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    gf_jpeg_errors errors;
    gf_input *input;
    bool ran_out;       /* the input ended, and libjpeg was handed an end marker */
    gf_buffer segments; /* those of metadata, whole */
    gf_buffer row;
    gf_jpeg_edges edges[MAX_COMPONENTS];

    void (*judge_message)(j_common_ptr jpeg, int level); /* that of `errors` */
    bool lacks_height;
    bool in_scans; /* past the header, the input keeps what it lends */
    size_t lent;
    gf_jpeg_scan_log scans;
    bool unchecked; /* bytes were passed over, which may not have been padding */
} gf_jpeg_decompressor;

/*
 * Reads up to the first scan's data, and leaves the input there. `d` starts out zeroed, and must be
 * closed even if this fails.
 */
bool gf_jpeg_read_header(gf_jpeg_decompressor *d, gf_input *input, gf_error *err);

/* With several scans, this reads the whole file. */
bool gf_jpeg_start(gf_jpeg_decompressor *d, gf_error *err);

/* Discards `skip` rows, and decodes the ones after them into the band. */
bool gf_jpeg_read_rows(gf_jpeg_decompressor *d, int skip, const gf_view *band, gf_error *err);

/* Reads up to the last scan's end. Checks that none was missing, and that only padding was left. */
bool gf_jpeg_finish(gf_jpeg_decompressor *d, gf_error *err);

void gf_jpeg_close(gf_jpeg_decompressor *d);

#endif
