#include "io/contents.h"
#include "io/bmp/header.h"
#include "io/bytes.h"

enum { IMAGE_SIZE_AT = 20, COLOR_SPACE_AT = 56, SECOND_COLOR_SPACE_HEADER = 108 };

static bool has_whole_bytes(const gf_bmp_header *h)
{
    bool whole = h->bits != 16;
    for (int c = 0; h->bits > 16 && c < 4; c++)
        whole &= h->masks[c] == 0 || __builtin_popcount(h->masks[c]) == 8;
    return whole;
}

/* Calibrated primaries, or the name of a profile's file. */
static bool has_other_space(const uint8_t *info)
{
    static const uint8_t zeros[SECOND_COLOR_SPACE_HEADER - COLOR_SPACE_AT];
    const uint8_t *space = info + COLOR_SPACE_AT;
    return gf_load_le(info, 4) >= SECOND_COLOR_SPACE_HEADER &&
           (memcmp(space, "KNIL", 4) == 0 ||
            (gf_load_le(space, 4) == 0 && memcmp(space, zeros, sizeof zeros) != 0));
}

bool gf_bmp_contents(const gf_file_info *file_info, const gf_span *file, gf_contents *contents,
                     gf_error *err)
{
    (void)file_info;
    gf_bmp_header h;
    uint8_t info[SECOND_COLOR_SPACE_HEADER] = {0};
    if (!gf_bmp_read_header(file, &h, err))
        return false;
    const uint64_t start = h.bare ? 0 : GF_BMP_FILE_HEADER;
    if (!gf_span_read(file, start, info, GF_MIN(sizeof info, file->size - start), err))
        return false;
    if (!has_whole_bytes(&h))
        gf_contents_add(contents, GF_PART_SAMPLE_TYPE, "samples in bit fields");
    if (has_other_space(info))
        gf_contents_add(contents, GF_PART_OTHER_METADATA, "a colour space in its header");
    const uint64_t pixels = h.run_length ? gf_load_le(info + IMAGE_SIZE_AT, 4)
                                         : gf_bmp_stride(h.width, h.bits) * h.height;
    return gf_contents_add_trailer(
        contents, file, GF_MAX(h.pixels_at + pixels, h.profile_at + h.profile_size), err);
}
