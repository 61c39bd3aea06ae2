/*
 * Photoshop's image resources, and the datasets of the IPTC record that one of them holds. A list
 * of either ends at the first item that is damaged.
 */
#ifndef GF_IO_METADATA_IPTC_H
#define GF_IO_METADATA_IPTC_H

#include "io/metadata.h"

enum { GF_IPTC_RESOURCE = 0x404 };

/* Each of these walks its list, if it starts out zeroed. */
typedef struct gf_resource {
    int id;
    const uint8_t *data;
    size_t size;
    size_t start, next; /* its place in the list, header and padding included */
} gf_resource;

typedef struct gf_dataset {
    gf_resource within;
    int record, number;
    const uint8_t *data;
    size_t size;
    size_t start, next; /* its place in the resource */
} gf_dataset;

bool gf_next_resource(const gf_buffer *resources, gf_resource *resource);
bool gf_next_dataset(const gf_buffer *resources, gf_dataset *dataset);

/* For decoders: adds resources, or a bare IPTC record unless it is there already. */
bool gf_iptc_add(gf_metadata *metadata, const void *data, size_t size, gf_error *err);

/* Both fill an empty buffer: with the safe datasets alone, or with all but the previews. */
bool gf_iptc_copy_safe(gf_buffer *out, const gf_buffer *resources, gf_error *err);
bool gf_iptc_copy_without_previews(gf_buffer *out, const gf_buffer *resources, gf_error *err);

#endif
