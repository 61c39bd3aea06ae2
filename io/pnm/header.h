/* The text at the front of Netpbm's files: PBM, PGM, PPM, PAM and PFM. */
#ifndef GF_IO_PNM_HEADER_H
#define GF_IO_PNM_HEADER_H

#include "io/fs/input.h"

typedef enum gf_pnm_coding {
    GF_PNM_TEXT_BITS,
    GF_PNM_TEXT,
    GF_PNM_BITS,
    GF_PNM_BINARY,
    GF_PNM_FLOAT,
} gf_pnm_coding;

typedef struct gf_pnm_header {
    gf_pnm_coding coding;
    int64_t width, height, channels, maxval;
    bool big_endian;
    bool crlf; /* its lines end as on Windows, so a line feed may still precede the samples */
} gf_pnm_header;

/* Leaves the input at the first sample. */
bool gf_pnm_read_header(gf_input *in, gf_pnm_header *header, gf_error *err);

/* Moves past white space and comments, to a byte that is then available. */
bool gf_pnm_skip_blanks(gf_input *in, gf_error *err);

/* The next decimal number. */
bool gf_pnm_read_number(gf_input *in, int64_t *number, gf_error *err);

#endif
