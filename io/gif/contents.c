#include "io/contents.h"

enum { FLAGS_AT = 10, SCREEN_BYTES = 13, FRAME_FLAGS_AT = 9, FRAME_BYTES = 10 };
enum { EXTENSION = '!', FRAME = ',', END = ';', CONTROL = 0xF9, APPLICATION = 0xFF };

static int byte_at(const gf_span *file, uint64_t at)
{
    return (int)gf_span_number(file, at, 1, false);
}

static int palette_bytes(int flags)
{
    return flags & 0x80 ? 3 << ((flags & 7) + 1) : 0;
}

/* Timing belongs to the frames, and the profile is read. */
static bool is_understood(const gf_span *file, uint64_t at)
{
    char name[8] = "";
    gf_span_read(file, at + 3, name, sizeof name, &(gf_error){0});
    const int label = byte_at(file, at + 1);
    return label == CONTROL ||
           (label == APPLICATION && (memcmp(name, "NETSCAPE", sizeof name) == 0 ||
                                     memcmp(name, "ICCRGBG1", sizeof name) == 0));
}

bool gf_gif_contents(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                     gf_error *err)
{
    (void)info;
    uint64_t at = SCREEN_BYTES + palette_bytes(byte_at(file, FLAGS_AT));
    for (int kind; (kind = byte_at(file, at)) == EXTENSION || kind == FRAME; at++) {
        if (kind == EXTENSION && !is_understood(file, at))
            gf_contents_add(contents, GF_PART_OTHER_METADATA, "a comment or another extension");
        at += kind == EXTENSION
                  ? 2
                  : FRAME_BYTES + palette_bytes(byte_at(file, at + FRAME_FLAGS_AT)) + 1;
        for (int size; (size = byte_at(file, at));)
            at += 1 + size;
    }
    return gf_contents_add_trailer(contents, file, at + (byte_at(file, at) == END), err);
}
