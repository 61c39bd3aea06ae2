/* The reader names what a header holds. This only looks for bytes after the last chunk. */
#include "io/contents.h"

enum { FLAGS_AT = 4, FIRST_ATTRIBUTE = 8, TILED = 0x200, MAX_NAME = 256 };

static uint64_t number_at(const gf_span *file, uint64_t at, int size)
{
    return gf_span_number(file, at, size, false);
}

static uint64_t after_name(const gf_span *file, uint64_t at)
{
    for (int i = 0; i < MAX_NAME && number_at(file, at, 1); i++)
        at++;
    return at + 1;
}

bool gf_exr_contents(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                     gf_error *err)
{
    if (info->unread)
        return true;
    uint64_t at = FIRST_ATTRIBUTE;
    while (number_at(file, at, 1)) { /* a name, a type, a size and a value */
        at = after_name(file, after_name(file, at));
        at += 4 + number_at(file, at, 4);
    }
    /* The table of the chunks' offsets ends where the first chunk begins. */
    uint64_t first = file->size, last = 0;
    for (at++; at < first; at += 8) {
        const uint64_t offset = number_at(file, at, 8);
        first = GF_MIN(first, offset);
        last = GF_MAX(last, offset);
    }
    const uint64_t size_at = last + (number_at(file, FLAGS_AT, 4) & TILED ? 16 : 4);
    return gf_contents_add_trailer(contents, file, size_at + 4 + number_at(file, size_at, 4), err);
}
