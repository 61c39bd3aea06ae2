/*
 * A JPEG segment holds a small XMP packet, which may name an extension by its digest. A large
 * packet is cut between its descriptions, as text: as many as fit in `room` bytes go to `main`.
 */
#ifndef GF_IO_METADATA_EXTENDED_XMP_H
#define GF_IO_METADATA_EXTENDED_XMP_H

#include "core/memory.h"

enum { GF_XMP_DIGEST_BYTES = 32 };

typedef struct gf_xmp_parts {
    gf_buffer main, extension;
    char digest[GF_XMP_DIGEST_BYTES + 1];
} gf_xmp_parts;

/* The parts start out zeroed; free their buffers even after an error. */
bool gf_xmp_split(const gf_buffer *xmp, size_t room, gf_xmp_parts *parts, gf_error *err);

/* Moves an extension's descriptions into the packet. */
bool gf_xmp_join(gf_buffer *xmp, const gf_buffer *extension, gf_error *err);

#endif
