#include "io/heif/boxes.h"

#include "io/bytes.h"

enum { FOURCC_BYTES = 4, SHORT_HEADER = 8, LONG_HEADER = 16 };

gf_cursor gf_take_bytes(gf_cursor *from, uint64_t size)
{
    if (size > from->size) {
        *from = (gf_cursor){.overrun = true};
        return *from;
    }
    const gf_cursor taken = {from->data, size, false};
    if (size > 0)
        *from = (gf_cursor){from->data + size, from->size - size, from->overrun};
    return taken;
}

uint64_t gf_take_number(gf_cursor *from, int bytes)
{
    const gf_cursor field = gf_take_bytes(from, bytes);
    return gf_load_ordered(field.data, (int)field.size, true);
}

gf_cursor gf_take_string(gf_cursor *from)
{
    const gf_cursor text =
        gf_take_bytes(from, from->size ? strnlen((const char *)from->data, from->size) : 0);
    gf_take_bytes(from, from->size > 0);
    return text;
}

bool gf_cursor_is(gf_cursor text, const char *string)
{
    return text.size > 0 && text.size == strlen(string) &&
           memcmp(text.data, string, text.size) == 0;
}

gf_fourcc gf_take_fourcc(gf_cursor *from)
{
    gf_fourcc code = {0};
    for (int i = 0; i < FOURCC_BYTES; i++) {
        const uint64_t c = gf_take_number(from, 1);
        code.text[i] = (char)(c >= ' ' && c <= '~' ? c : '?');
    }
    return code;
}

bool gf_fourcc_in(gf_fourcc code, const char *list)
{
    while (memcmp(code.text, list, FOURCC_BYTES) != 0) {
        if (!list[FOURCC_BYTES])
            return false;
        list += FOURCC_BYTES + 1;
    }
    return true;
}

/* The size of the body, or UINT64_MAX for nonsense. `room` is what is left, with the header. */
static uint64_t take_header(gf_cursor *from, uint64_t room, gf_fourcc *type)
{
    uint64_t size = gf_take_number(from, 4);
    *type = gf_take_fourcc(from);
    const uint64_t header = size == 1 ? LONG_HEADER : SHORT_HEADER;
    size = size == 1 ? gf_take_number(from, 8) : size == 0 ? room : size;
    return from->overrun || size < header || size > INT64_MAX ? UINT64_MAX : size - header;
}

bool gf_take_box(gf_cursor *from, gf_box *box)
{
    if (from->size == 0)
        return false;
    box->body = gf_take_bytes(from, take_header(from, from->size, &box->type));
    return !from->overrun;
}

gf_cursor gf_find_box(gf_cursor boxes, const char *type)
{
    for (gf_box box; gf_take_box(&boxes, &box);)
        if (gf_fourcc_in(box.type, type))
            return box.body;
    return (gf_cursor){0};
}

bool gf_read_file_box(const gf_span *file, uint64_t offset, gf_file_box *box, gf_error *err)
{
    *box = (gf_file_box){0};
    if (!gf_span_holds(file, offset, SHORT_HEADER))
        return true;
    uint8_t bytes[LONG_HEADER];
    gf_cursor header = {bytes, GF_MIN(sizeof bytes, file->size - offset), false};
    if (!gf_span_read(file, offset, bytes, header.size, err))
        return false;
    const uint64_t size = take_header(&header, file->size - offset, &box->type);
    if (size != UINT64_MAX && !strchr(box->type.text, '?')) {
        box->body = offset + (header.data - bytes);
        box->end = box->body + size;
    }
    return true;
}
