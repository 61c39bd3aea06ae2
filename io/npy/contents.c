#include "io/contents.h"
#include "io/bytes.h"

/* Saving twice to one open file puts a second array after the first. */
bool gf_npy_contents(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                     gf_error *err)
{
    enum { VERSION_AT = 6, SIZE_AT = 8 };
    uint8_t head[128] = {0};
    if (!gf_span_read(file, 0, head, GF_MIN(file->size, sizeof head), err))
        return false;
    if (memmem(head, sizeof head, "b1'", 3))
        gf_contents_add(contents, GF_PART_SAMPLE_TYPE, "bool samples");
    const int digits = head[VERSION_AT] == 1 ? 2 : 4;
    const gf_shape shape = info->shape;
    const uint64_t samples =
        (uint64_t)shape.width * shape.height * GF_MAX(info->bands, gf_channels(shape.layout));
    const uint64_t start = SIZE_AT + digits + (uint64_t)gf_load_le(head + SIZE_AT, digits);
    return gf_contents_add_trailer(
        contents, file, start + samples * gf_stored_bytes(info->sample_type, shape.depth), err);
}
