#include "io/metadata.h"

bool gf_metadata_append(gf_buffer *block, const void *data, size_t size, gf_error *err)
{
    if (size > GF_METADATA_LIMIT - block->size)
        return gf_fail(err, "a block of metadata is over the limit of %d MiB",
                       GF_METADATA_LIMIT >> 20);
    return gf_buffer_append(block, data, size, err);
}

void gf_metadata_free(gf_metadata *metadata)
{
    gf_buffer_free(&metadata->icc);
    gf_buffer_free(&metadata->exif);
    gf_buffer_free(&metadata->xmp);
    gf_buffer_free(&metadata->xmp_more);
    gf_buffer_free(&metadata->png_colour);
    *metadata = (gf_metadata){0};
}
