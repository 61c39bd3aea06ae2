/* Copies chosen entries of a TIFF structure's directories, with their values, into another. */
#ifndef GF_IO_TIFF_COPY_H
#define GF_IO_TIFF_COPY_H

#include "io/tiff/directory.h"

/* `parent` is the tag that links to the entry's directory, or 0 for an image's own. */
typedef bool gf_tiff_filter(const gf_tiff_structure *from, const gf_tiff_entry *entry, int parent);

typedef struct gf_tiff_copy {
    gf_tiff_structure from;
    gf_tiff_filter *wanted;
    gf_buffer *bytes;
    uint64_t origin; /* the offset in the new structure of the buffer's first byte */
    gf_tiff_dialect dialect;
} gf_tiff_copy;

/* Whether the entry leads to an EXIF, GPS or interoperability directory, and where that is. */
bool gf_tiff_is_link(const gf_tiff_entry *entry, int parent);
uint64_t gf_tiff_link_of(const gf_tiff_structure *from, const gf_tiff_entry *entry);

/* The wanted entries that make sense, in order and each once. Returns how many. */
int gf_tiff_list_entries(const gf_tiff_copy *copy, uint64_t directory, int parent,
                         gf_tiff_entry entries[GF_TIFF_MAX_ENTRIES]);

/* Appends a directory and all that it leads to, and tells its offset. */
bool gf_tiff_copy_directory(const gf_tiff_copy *copy, uint64_t directory, int parent,
                            uint64_t *offset, gf_error *err);

/* Fills an empty buffer with an EXIF block of the wanted entries, unless there are none. */
bool gf_tiff_copy_to_exif(const gf_span *bytes, uint64_t directory, gf_tiff_filter *wanted,
                          gf_buffer *exif, gf_error *err);

#endif
