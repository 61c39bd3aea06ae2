/* Moves title, author, copyright and the like to XMP, for a format that has no IPTC or PNG text. */
#ifndef GF_IO_METADATA_CREDITS_H
#define GF_IO_METADATA_CREDITS_H

#include "io/metadata/xmp.h"

typedef struct gf_credits {
    const gf_buffer *iptc, *png_chunks; /* NULL unless the output cannot hold them */
    unsigned present;                   /* a bit for each field that the packet has already */
} gf_credits;

void gf_credits_note(gf_credits *credits, gf_xmp_name name);

/* Appends an rdf:Description for each field that the packet lacks. */
bool gf_credits_append(gf_credits *credits, gf_buffer *out, gf_error *err);

#endif
