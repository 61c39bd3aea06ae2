/* Chains the directories of a TIFF that is being written. */
#ifndef GF_IO_TIFF_PAGES_H
#define GF_IO_TIFF_PAGES_H

#include "io/writer.h"

/* The encoder's file state. */
typedef struct gf_tiff_pages {
    bool bigtiff;  /* from the page at which the file came near 4 GiB */
    uint64_t last; /* the directory that nothing follows yet; 0 for the first */
} gf_tiff_pages;

/* Writes and empties `bytes`, which hold a later page's directory, as `header` locates it. */
bool gf_tiff_link_page(gf_writer *writer, const uint8_t *header, gf_buffer *bytes, gf_error *err);

#endif
