#include "core/text.h"

#include <iconv.h>
#include <string.h>

static const char BOM[] = "\xEF\xBB\xBF";

static size_t bom_length(const void *bytes, size_t size)
{
    return size >= strlen(BOM) && memcmp(bytes, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0;
}

bool gf_is_utf16(const void *bytes, size_t size)
{
    return size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0);
}

const char *gf_after_bom(const char *text)
{
    return text + bom_length(text, strnlen(text, strlen(BOM)));
}

static bool append_utf16(gf_buffer *text, const char *bytes, size_t size, gf_error *err)
{
    if (!gf_buffer_reserve(text, size / 2 * 3, err))
        return false;
    iconv_t converter = iconv_open("UTF-8", *bytes == '\xFF' ? "UTF-16LE" : "UTF-16BE");
    if ((intptr_t)converter == -1)
        return gf_fail(err, "cannot convert UTF-16 here (%m); save it as UTF-8");
    char *in = (char *)bytes + 2, *out = (char *)text->data;
    size_t left = size - 2, room = text->capacity;
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    text->size = text->capacity - room;
    return left == 0 || gf_fail(err, "the UTF-16 text is broken at byte %zu", size - left + 1);
}

bool gf_decode_text(gf_buffer *text, const void *bytes, size_t size, gf_error *err)
{
    const size_t mark = bom_length(bytes, size);
    const bool ok = gf_is_utf16(bytes, size)
                        ? append_utf16(text, bytes, size, err)
                        : gf_buffer_append(text, (const char *)bytes + mark, size - mark, err);
    if (!ok || !gf_buffer_reserve(text, 1, err))
        return false;
    text->data[text->size] = '\0';
    return true;
}
