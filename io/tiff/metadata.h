/*
 * Moves EXIF and IPTC between blocks of their own and a TIFF file's directories. libtiff knows only
 * some of EXIF's tags, and rounds their fractions. Entries that make no sense are left out.
 */
#ifndef GF_IO_TIFF_METADATA_H
#define GF_IO_TIFF_METADATA_H

#include "io/metadata.h"
#include "io/tiff/copy.h"
#include "io/tiff/handle.h"

/* The entries that go to the EXIF block, and back. */
gf_tiff_filter gf_tiff_is_exif;

bool gf_tiff_extract_metadata(const gf_span *file, uint64_t directory, gf_metadata *metadata,
                              gf_error *err);

/* Adds the tags to a file being written. EXIF's directories go among the kept bytes. */
bool gf_tiff_insert_metadata(gf_tiff *tiff, bool bigtiff, const gf_metadata *metadata,
                             gf_error *err);

#endif
