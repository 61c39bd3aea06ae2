/*
 * Moves EXIF between a block of its own and a TIFF file's directories. libtiff knows only some of
 * its tags, and rounds their fractions. Entries that make no sense are left out.
 */
#ifndef GF_IO_TIFF_METADATA_H
#define GF_IO_TIFF_METADATA_H

#include "io/metadata.h"
#include "io/tiff/handle.h"

/* Makes a block of the descriptive tags of the file's `directory`, unless it has none. */
bool gf_tiff_extract_metadata(const gf_span *file, uint64_t directory, gf_metadata *metadata,
                              gf_error *err);

/* Adds the block's tags to a file being written. Their directories go among the kept bytes. */
bool gf_tiff_insert_metadata(gf_tiff *tiff, bool bigtiff, const gf_metadata *metadata,
                             gf_error *err);

#endif
