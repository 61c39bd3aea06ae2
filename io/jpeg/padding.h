/*
 * Bytes that are left after the last unit of a scan or a restart interval are either padding, or
 * the rest of the data, because damage made the decoder count too many units on the way.
 *
 * Three signs tell of damage. An encoder fills up its last byte with ones, and a decoder that stops
 * elsewhere seldom finds those. A decoder that lost its way soon falls into step again, so the rest
 * of a sequential scan reads as whole units that end just at the marker. And where data was
 * overwritten with one value, that begins before the last unit ends.
 */
#ifndef GF_IO_JPEG_PADDING_H
#define GF_IO_JPEG_PADDING_H

#include "io/jpeg/skim.h"

enum { GF_JPEG_LOOK_BACK = 8 }; /* the bytes of data that must still be in reach */

typedef struct gf_jpeg_gap {
    int marker;         /* 0 if there is none in reach */
    const uint8_t *end; /* after it */
    size_t nonzero;     /* bytes before it */
} gf_jpeg_gap;

/* Finds the marker after the last unit, where `at` is. Fails if what comes first is no padding. */
bool gf_jpeg_pass_padding(const gf_jpeg_skimmer *at, const gf_jpeg_coding *coding, gf_jpeg_gap *gap,
                          gf_error *err);

#define gf_fail_jpeg_surplus(err)                                                                  \
    gf_fail(err, "damaged JPEG: data is left over after the last block")
#define gf_fail_jpeg_restart(err) gf_fail(err, "damaged JPEG: a restart marker is missing")

#endif
