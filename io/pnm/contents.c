#include <inttypes.h>
#include <math.h>

#include "io/contents.h"
#include "io/pnm/header.h"

enum { HEAD_BYTES = 4096 };

/* Samples in text are digits and blanks, so anything else is a comment or another image. */
static bool check_text(const gf_span *file, uint64_t at, gf_contents *contents, gf_error *err)
{
    char text[HEAD_BYTES + 1];
    for (size_t size; at < file->size; at += size) {
        size = GF_MIN(file->size - at, HEAD_BYTES);
        if (!gf_span_read(file, at, text, size, err))
            return false;
        text[size] = '\0';
        const size_t plain = strspn(text, "0123456789 \t\r\n");
        if (plain < size)
            return gf_contents_add_trailer(contents, file, at + plain, err);
    }
    return true;
}

/* The standard types only repeat what the depth and the maxval say. */
static bool has_own_type(const uint8_t *head, size_t size)
{
    const char *end = (const char *)head + size;
    const char *type = memmem(head, size, "TUPLTYPE ", 9);
    return type && !memmem(type, end - type, " RGB", 4) &&
           !memmem(type, end - type, " GRAYSCALE", 10);
}

static bool has_scale(const uint8_t *head, size_t size)
{
    size_t start = size - 1;
    while (start > 0 && head[start - 1] > ' ')
        start--;
    return fabs(strtod((const char *)head + start, NULL)) != 1;
}

static void add_header(const gf_pnm_header *h, const uint8_t *head, size_t size,
                       gf_contents *contents)
{
    if (h->coding == GF_PNM_FLOAT ? has_scale(head, size) : has_own_type(head, size))
        gf_contents_add(contents, GF_PART_OTHER_METADATA, "a scale or a tuple type");
    if (memchr(head, '#', size))
        gf_contents_add(contents, GF_PART_OTHER_METADATA, "a comment");
    if ((h->coding == GF_PNM_TEXT || h->coding == GF_PNM_BINARY) && h->maxval != UINT8_MAX &&
        h->maxval != UINT16_MAX)
        gf_contents_add(contents, GF_PART_SAMPLE_TYPE, "a maxval of %" PRId64, h->maxval);
}

bool gf_pnm_contents(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                     gf_error *err)
{
    uint8_t head[HEAD_BYTES + 1] = {0};
    const size_t size = GF_MIN(file->size, HEAD_BYTES);
    if (!gf_span_read(file, 0, head, size, err))
        return false;
    gf_input in = gf_input_borrow(head, size);
    gf_pnm_header h;
    if (!gf_pnm_read_header(&in, &h, &(gf_error){0})) {
        gf_contents_add(contents, GF_PART_OTHER, "a long comment");
        return true;
    }
    const size_t start = size - in.available;
    add_header(&h, head, start, contents);
    if (h.coding == GF_PNM_TEXT || h.coding == GF_PNM_TEXT_BITS)
        return check_text(file, start, contents, err);
    const uint64_t row =
        h.coding == GF_PNM_BITS ? (uint64_t)GF_DIV_UP(h.width, 8) : gf_row_bytes(info->shape);
    return info->frames > 1 ||
           gf_contents_add_trailer(contents, file, start + h.crlf + row * h.height, err);
}
