#include "io/png/survey.h"

#include "io/bytes.h"
#include "io/png/chunks.h"
#include "io/png/metadata.h"
#include "io/span.h"

typedef struct survey {
    gf_input *in;
    bool piped;
    gf_span file; /* of a pipe, only the size: how far to look */
    gf_buffer chunk;
    gf_error *err;
    bool failed;
    bool past_pixels, still_is_played;
    uint32_t played; /* the frames that an animation says it has */
} survey;

/* False if the bytes are out of reach, which is no error unless it sets `failed`. */
static bool peek(survey *s, size_t at, void *to, size_t size)
{
    gf_input *in = s->in;
    if (s->failed || !gf_span_holds(&s->file, at, size))
        return false;
    if (!s->piped && at + size > in->available) {
        s->failed = !gf_span_read(&s->file, at, to, size, s->err);
        return !s->failed;
    }
    s->failed = !gf_input_fill(in, at + size, s->err);
    if (s->failed || at + size > in->available)
        return false;
    memcpy(to, in->next + at, size);
    return true;
}

static bool is_repeated(survey *s, size_t at, const uint8_t *header)
{
    uint8_t other[GF_PNG_CHUNK_HEADER];
    return peek(s, at, other, sizeof other) && memcmp(other, header, sizeof other) == 0;
}

/* Pixels often come in thousands of chunks of one size. This finds the last in a few reads. */
static size_t last_of_run(survey *s, size_t at, const uint8_t *header, size_t size)
{
    size_t leap = size;
    for (; is_repeated(s, at + leap, header); leap *= 2)
        at += leap;
    while ((leap /= 2) >= size)
        if (is_repeated(s, at + leap, header))
            at += leap;
    return at;
}

static bool visit(survey *s, size_t at, const uint8_t *header, gf_metadata *metadata, gf_error *err)
{
    const size_t size = gf_png_data_size(header) + GF_PNG_CHUNK_FRAME;
    uint8_t head[GF_PNG_CHUNK_HEAD] = {0};
    if (!s->past_pixels && gf_png_chunk_is(header, "acTL") && peek(s, at, head, GF_PNG_CHUNK_FRAME))
        s->played = gf_load_be(head + GF_PNG_CHUNK_HEADER, 4);
    s->still_is_played |= !s->past_pixels && gf_png_chunk_is(header, "fcTL");
    s->past_pixels |= gf_png_chunk_is(header, "IDAT");

    if (!gf_png_may_be_metadata(header, s->past_pixels) || !gf_span_holds(&s->file, at, size) ||
        !peek(s, at, head, GF_MIN(size, sizeof head)) || !gf_png_is_metadata(head))
        return true;
    if (size > GF_METADATA_LIMIT)
        return gf_fail_metadata_limit(err);
    s->chunk.size = 0;
    return gf_buffer_reserve(&s->chunk, size, err) &&
           (!peek(s, at, s->chunk.data, size) ||
            gf_png_parse_metadata(s->chunk.data, metadata, err));
}

bool gf_png_survey(gf_input *in, gf_metadata *metadata, int *frames, gf_error *err)
{
    survey s = {.in = in, .err = err};
    s.piped = !gf_span_of_file(in, &s.file);
    if (s.piped)
        s.file = (gf_span){.size = GF_PNG_PIPE_SURVEY};
    bool ok = true;
    uint8_t header[GF_PNG_CHUNK_HEADER];
    for (size_t at = GF_PNG_SIGNATURE_BYTES, size = 0;
         ok && peek(&s, at, header, sizeof header) && !gf_png_chunk_is(header, "IEND");
         at += size) {
        const size_t before = size;
        size = gf_png_data_size(header) + GF_PNG_CHUNK_FRAME;
        ok = visit(&s, at, header, metadata, err);
        if (size == before && !s.piped && gf_png_chunk_is(header, "IDAT"))
            at = last_of_run(&s, at, header, size);
    }
    gf_buffer_free(&s.chunk);
    *frames = s.played == 0 || s.played >= INT32_MAX ? 1 : (int)s.played + !s.still_is_played;
    return ok && !s.failed;
}
