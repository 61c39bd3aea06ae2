#include "io/jpeg/segments.h"

#include "io/bytes.h"

enum { MARKER_BYTES = 2, LENGTH_BYTES = 2 };

/* Passes over padding and coded data, with its restart markers. */
static bool find_marker(const gf_span *file, gf_jpeg_segment *s, gf_error *err)
{
    uint8_t bytes[4096];
    s->marker = 0;
    for (uint64_t at = s->end, size; gf_span_holds(file, at, MARKER_BYTES); at += size - 1) {
        size = GF_MIN(file->size - at, sizeof bytes);
        if (!gf_span_read(file, at, bytes, size, err))
            return false;
        for (const uint8_t *p = bytes; (p = memchr(p, 0xFF, bytes + size - 1 - p)); p++) {
            if (p[1] == 0 || p[1] == 0xFF || (p[1] >= GF_JPEG_RST0 && p[1] <= GF_JPEG_RST7))
                continue;
            s->marker = p[1];
            s->start = at + (p - bytes);
            return true;
        }
    }
    return true;
}

bool gf_jpeg_next_segment(const gf_span *file, gf_jpeg_segment *s, gf_error *err)
{
    if (!find_marker(file, s, err))
        return false;
    const uint64_t at = s->end = s->start + MARKER_BYTES;
    s->body.size = 0;
    if (s->marker == 0 || s->marker == GF_JPEG_EOI || s->start == 0)
        return true;
    uint8_t field[LENGTH_BYTES] = {0};
    if (gf_span_holds(file, at, sizeof field) && !gf_span_read(file, at, field, sizeof field, err))
        return false;
    const size_t length = gf_load_be(field, sizeof field);
    if (length < LENGTH_BYTES || !gf_span_holds(file, at, length)) {
        s->marker = 0;
        return true;
    }
    s->end += length;
    return gf_span_load(file, at + LENGTH_BYTES, length - LENGTH_BYTES, &s->body, err);
}
