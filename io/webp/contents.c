#include "io/contents.h"
#include "io/bytes.h"

enum { RIFF_HEADER = 12, CHUNK_HEADER = 8 };

/* Each of these may come once. */
static const char *const known[] = {"VP8X", "VP8 ", "VP8L", "ALPH", "ICCP", "EXIF", "XMP "};

static int index_of(const uint8_t *type)
{
    int i = 0;
    while (i < GF_COUNT(known) && memcmp(type, known[i], 4) != 0)
        i++;
    return i;
}

bool gf_webp_contents(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                      gf_error *err)
{
    uint8_t header[CHUNK_HEADER];
    if (!gf_span_read(file, 0, header, sizeof header, err))
        return false;
    const uint64_t end = CHUNK_HEADER + (uint64_t)gf_load_le(header + 4, 4);
    /* A chunk that the file's flags do not announce is not read. */
    const gf_metadata *m = &info->metadata;
    unsigned allowed = 0xF | !!m->icc.size << 4 | !!m->exif.size << 5 | !!m->xmp.size << 6;
    for (uint64_t at = RIFF_HEADER; at + CHUNK_HEADER <= end;
         at += CHUNK_HEADER + GF_ROUND_UP((uint64_t)gf_load_le(header + 4, 4), 2)) {
        if (!gf_span_read(file, at, header, sizeof header, err))
            return false;
        const unsigned bit = 1u << index_of(header);
        if (memcmp(header, "ANIM", 4) == 0 || memcmp(header, "ANMF", 4) == 0)
            gf_contents_add(contents, GF_PART_FRAMES, "an animation");
        else if (!(allowed & bit))
            gf_contents_add(contents, GF_PART_OTHER_METADATA, "a chunk of type %.4s", header);
        allowed &= ~bit;
    }
    contents->copyable = !gf_has_part(contents->parts, GF_PART_FRAMES);
    return gf_contents_add_trailer(contents, file, end, err);
}
