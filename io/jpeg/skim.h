/*
 * Moves through the Huffman codes of any kind of scan a bit at a time, and keeps no coefficients.
 * It is slow and strict, and serves only to judge files that have bytes left over (padding.h).
 */
#ifndef GF_IO_JPEG_SKIM_H
#define GF_IO_JPEG_SKIM_H

#include <stdint.h>

#include "io/jpeg/errors.h"

/* How a scan's units are coded. */
typedef struct gf_jpeg_coding {
    bool progressive, refines;
    int first, last; /* of the coefficients, in zigzag order */
    int component_count;
    struct {
        JHUFF_TBL dc, ac;
        int blocks; /* in a unit */
    } components[MAX_COMPS_IN_SCAN];
} gf_jpeg_coding;

typedef struct gf_jpeg_skimmer {
    const uint8_t *start, *next, *end; /* the bytes in reach, and the first that is unread */
    unsigned bits;                     /* the lowest `count` are left of the byte before it */
    int count;
    unsigned empty_blocks; /* that remain of an end-of-band run */
    bool ran_out;          /* a bit was wanted from beyond a marker or the end */
} gf_jpeg_skimmer;

/* Of the scan whose header libjpeg has just read. */
void gf_jpeg_coding_init(gf_jpeg_coding *coding, const struct jpeg_decompress_struct *jpeg);

/*
 * False if the unit is not one that an encoder would write. In a progressive scan of AC
 * coefficients a unit is one block, and `nonzero` has a bit for each coefficient that any scan has
 * given it.
 */
bool gf_jpeg_skim_unit(gf_jpeg_skimmer *s, const gf_jpeg_coding *coding, uint64_t *nonzero);

#endif
