/*
 * An HDR photograph is an ordinary JPEG that a second one follows, which says how much brighter
 * each place should be shown. An MPF index leads to it. Ultra HDR describes it in XMP, ISO 21496-1
 * in a segment, and Apple in XMP and its maker's notes.
 */
#ifndef GF_IO_JPEG_GAIN_MAP_H
#define GF_IO_JPEG_GAIN_MAP_H

#include "io/fs/span.h"
#include "io/metadata.h"

#define GF_ISO_GAIN_MAP "urn:iso:std:iso:ts:21496:-1"

typedef struct gf_gain_map {
    uint64_t start, end; /* in the file; both 0 if there is no whole gain map */
    bool ultra_hdr, apple;
    uint64_t iso_start, iso_end; /* of that segment, if it has one */
} gf_gain_map;

bool gf_jpeg_find_gain_map(const gf_span *file, gf_gain_map *map, gf_error *err);

/* Unless the gain map is empty, gives a whole file an index, and appends the map. */
bool gf_jpeg_attach_gain_map(gf_buffer *file, const gf_buffer *gain_map, gf_error *err);

#endif
