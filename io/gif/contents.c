#include "io/contents.h"

enum { FLAGS_AT = 10, SCREEN_BYTES = 13, FRAME_FLAGS_AT = 9, FRAME_BYTES = 10 };
enum { EXTENSION = '!', FRAME = ',', END = ';' };

static int byte_at(const gf_span *file, uint64_t at)
{
    return (int)gf_span_number(file, at, 1, false);
}

static int palette_bytes(int flags)
{
    return flags & 0x80 ? 3 << ((flags & 7) + 1) : 0;
}

/* The reader has the extensions in its metadata, or names them there as omitted. */
bool gf_gif_contents(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                     gf_error *err)
{
    (void)info;
    uint64_t at = SCREEN_BYTES + palette_bytes(byte_at(file, FLAGS_AT));
    for (int kind; (kind = byte_at(file, at)) == EXTENSION || kind == FRAME; at++) {
        at += kind == EXTENSION
                  ? 2
                  : FRAME_BYTES + palette_bytes(byte_at(file, at + FRAME_FLAGS_AT)) + 1;
        for (int size; (size = byte_at(file, at));)
            at += 1 + size;
    }
    return gf_contents_add_trailer(contents, file, at + (byte_at(file, at) == END), err);
}
