/*
 * Amends an XMP packet as text, so that all else in it stays byte for byte. Properties go by their
 * customary prefixes, as in "tiff:Orientation", and may be attributes or elements.
 */
#ifndef GF_IO_METADATA_XMP_H
#define GF_IO_METADATA_XMP_H

#include "core/memory.h"

/* These do nothing if the property is absent. The value must need no escaping. */
bool gf_xmp_set(gf_buffer *xmp, const char *name, const char *value, gf_error *err);
void gf_xmp_remove(gf_buffer *xmp, const char *name);

/*
 * A JPEG segment holds a small packet, which may name an extension by its digest. A large packet is
 * cut between its descriptions: as many as fit in `room` bytes go to `main`.
 */
enum { GF_XMP_DIGEST_BYTES = 32 };

typedef struct gf_xmp_parts {
    gf_buffer main, extension;
    char digest[GF_XMP_DIGEST_BYTES + 1];
} gf_xmp_parts;

/* The parts start out zeroed; free their buffers even after an error. */
bool gf_xmp_split(const gf_buffer *xmp, size_t room, gf_xmp_parts *parts, gf_error *err);

/* The digest, GF_XMP_DIGEST_BYTES long, of the extension that the packet names; or NULL. */
const char *gf_xmp_extension_digest(const gf_buffer *xmp);

/* Moves an extension's descriptions into the packet. */
bool gf_xmp_join(gf_buffer *xmp, const gf_buffer *extension, gf_error *err);

#endif
