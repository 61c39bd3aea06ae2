#include "io/png/chunk_scan.h"

#include "io/bytes.h"
#include "io/fs/span.h"
#include "io/png/chunks.h"
#include "io/png/metadata.h"

typedef struct chunk_scan {
    gf_input *in;
    bool piped;
    gf_span file; /* of a pipe, only the size: how far to look */
    gf_buffer chunk;
    gf_error *err;
    bool failed;
    gf_png_parser parser;
    bool still_is_played;
    uint32_t played; /* the frames that an animation says it has */
} chunk_scan;

/* False if the bytes are out of reach, which is no error unless it sets `failed`. */
static bool peek(chunk_scan *s, size_t at, void *to, size_t size)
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

static bool is_repeated(chunk_scan *s, size_t at, const uint8_t *header)
{
    uint8_t other[GF_PNG_CHUNK_HEADER];
    return peek(s, at, other, sizeof other) && memcmp(other, header, sizeof other) == 0;
}

/* Pixels often come in thousands of chunks of one size. This finds the last in a few reads. */
static size_t last_of_run(chunk_scan *s, size_t at, const uint8_t *header, size_t size)
{
    size_t leap = size;
    for (; is_repeated(s, at + leap, header); leap *= 2)
        at += leap;
    while ((leap /= 2) >= size)
        if (is_repeated(s, at + leap, header))
            at += leap;
    return at;
}

static bool visit(chunk_scan *s, size_t at, const uint8_t *header, gf_error *err)
{
    gf_png_parser *parser = &s->parser;
    const size_t size = gf_png_data_size(header) + GF_PNG_CHUNK_FRAME;
    uint8_t fields[10];
    const bool has_fields =
        !parser->past_pixels && peek(s, at + GF_PNG_CHUNK_HEADER, fields, sizeof fields);
    if (has_fields && gf_png_chunk_is(header, "IHDR"))
        parser->bits = fields[9] == GF_PNG_INDEXED ? 8 : fields[8];
    if (has_fields && gf_png_chunk_is(header, "acTL"))
        s->played = gf_load_be(fields, 4);
    s->still_is_played |= !parser->past_pixels && gf_png_chunk_is(header, "fcTL");
    parser->past_pixels |= gf_png_chunk_is(header, "IDAT");

    if (!gf_png_is_metadata(header) || !gf_span_holds(&s->file, at, size))
        return true;
    if (size > GF_METADATA_LIMIT) {
        gf_metadata_omit(parser->metadata, "a chunk of over %d MiB", GF_METADATA_LIMIT >> 20);
        return !(gf_png_chunk_is(header, "iCCP") || gf_png_chunk_is(header, "eXIf") ||
                 gf_png_chunk_is(header, "iTXt")) ||
               gf_fail_metadata_limit(err);
    }
    s->chunk.size = 0;
    return gf_buffer_reserve(&s->chunk, size, err) &&
           (!peek(s, at, s->chunk.data, size) || gf_png_parse_metadata(parser, s->chunk.data, err));
}

bool gf_png_scan_chunks(gf_input *in, gf_metadata *metadata, int *frames, gf_error *err)
{
    chunk_scan s = {.in = in, .err = err, .parser.metadata = metadata};
    s.piped = !gf_span_of_file(in, &s.file);
    if (s.piped)
        s.file = (gf_span){.size = GF_PNG_PIPE_LOOKAHEAD};
    bool ok = true;
    uint8_t header[GF_PNG_CHUNK_HEADER];
    for (size_t at = GF_PNG_SIGNATURE_BYTES, size = 0;
         ok && peek(&s, at, header, sizeof header) && !gf_png_chunk_is(header, "IEND");
         at += size) {
        const size_t before = size;
        size = gf_png_data_size(header) + GF_PNG_CHUNK_FRAME;
        ok = visit(&s, at, header, err);
        if (size == before && !s.piped && gf_png_chunk_is(header, "IDAT"))
            at = last_of_run(&s, at, header, size);
    }
    gf_buffer_free(&s.chunk);
    *frames = s.played == 0 || s.played >= INT32_MAX ? 1 : (int)s.played + !s.still_is_played;
    return ok && !s.failed;
}
