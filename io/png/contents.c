#include "io/contents.h"
#include "io/png/chunks.h"

/* The other chunks are in the metadata, or are named there as omitted. */
bool gf_png_contents(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                     gf_error *err)
{
    enum { BITS_AT = GF_PNG_SIGNATURE_BYTES + GF_PNG_CHUNK_HEADER + 8 };
    uint8_t bits, chunk[GF_PNG_CHUNK_HEADER] = {0};
    if (!gf_span_read(file, BITS_AT, &bits, 1, err))
        return false;
    if (bits < 8 && !info->palette.count)
        gf_contents_add(contents, GF_PART_SAMPLE_TYPE, "%d-bit samples", bits);

    uint64_t at = GF_PNG_SIGNATURE_BYTES;
    while (!gf_png_chunk_is(chunk, "IEND") && gf_span_holds(file, at, sizeof chunk)) {
        if (!gf_span_read(file, at, chunk, sizeof chunk, err))
            return false;
        const uint64_t size = gf_png_data_size(chunk) + GF_PNG_CHUNK_FRAME;
        if (!gf_span_holds(file, at, size))
            break;
        at += size;
        if (gf_png_chunk_is(chunk, "acTL") || gf_png_chunk_is(chunk, "fdAT"))
            gf_contents_add(contents, GF_PART_FRAMES, "an animation");
        if (gf_png_chunk_is(chunk, "PLTE") && !info->palette.count)
            gf_contents_add(contents, GF_PART_OTHER_METADATA, "a suggested palette");
    }
    return gf_contents_add_trailer(contents, file, at, err);
}
