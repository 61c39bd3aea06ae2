#include "io/png/pixel_stream.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include "io/bytes.h"

struct gf_png_stream {
    gf_input *in;
    char type[5]; /* of the current chunk */
    uint32_t unread, crc;
    struct inflate_state inflater;
    /* ISA-L copies its window on every call, so it is given many small chunks at once. */
    uint8_t gathered[128 << 10];
};

static bool is_chunk(const gf_png_stream *s, const char *type)
{
    return strcmp(s->type, type) == 0;
}

static bool enter_chunk(gf_png_stream *s, const uint8_t *header, gf_error *err)
{
    s->unread = gf_load_be(header, 4);
    s->crc = crc32_gzip_refl(0, header + 4, 4);
    memcpy(s->type, header + 4, 4);
    bool valid = s->unread <= INT32_MAX && !is_chunk(s, "IHDR");
    for (int i = 0; i < 4; i++)
        valid &= (s->type[i] | 0x20) >= 'a' && (s->type[i] | 0x20) <= 'z';
    return valid || gf_fail(err, "damaged PNG: invalid chunk");
}

static bool read_body(gf_png_stream *s, uint8_t *to, size_t size, gf_error *err)
{
    if (!gf_input_read(s->in, to, size, err))
        return false;
    s->crc = crc32_gzip_refl(s->crc, to, size);
    s->unread -= size;
    return true;
}

/* As in libpng, a wrong CRC is forgiven in an ancillary chunk, whose type starts in lower case. */
static bool leave_chunk(gf_png_stream *s, gf_error *err)
{
    uint8_t bytes[4096];
    while (s->unread > 0)
        if (!read_body(s, bytes, GF_MIN(s->unread, sizeof bytes), err))
            return false;
    return gf_input_read(s->in, bytes, 4, err) &&
           (gf_load_be(bytes, 4) == s->crc || s->type[0] >= 'a' ||
            gf_fail(err, "damaged PNG: %s: CRC error", s->type));
}

static bool next_chunk(gf_png_stream *s, gf_error *err)
{
    uint8_t header[GF_PNG_CHUNK_HEADER];
    return leave_chunk(s, err) && gf_input_read(s->in, header, sizeof header, err) &&
           enter_chunk(s, header, err);
}

bool gf_png_stream_gather(gf_png_stream *s, uint8_t *to, size_t wanted, size_t *size, gf_error *err)
{
    for (*size = 0; *size < wanted && is_chunk(s, "IDAT");) {
        const size_t part = GF_MIN(s->unread, wanted - *size);
        if (part ? !read_body(s, to + *size, part, err) : !next_chunk(s, err))
            return false;
        *size += part;
    }
    return true;
}

static bool gather(gf_png_stream *s, gf_error *err)
{
    size_t size;
    if (!gf_png_stream_gather(s, s->gathered, sizeof s->gathered, &size, err))
        return false;
    s->inflater.next_in = s->gathered;
    s->inflater.avail_in = size;
    return true;
}

gf_png_stream *gf_png_stream_open(gf_input *in, const uint8_t header[static GF_PNG_CHUNK_HEADER],
                                  gf_error *err)
{
    gf_png_stream *s = gf_alloc(sizeof *s, err);
    if (!s)
        return NULL;
    s->in = in;
    s->type[4] = '\0';
    isal_inflate_init(&s->inflater);
    s->inflater.crc_flag = ISAL_ZLIB;
    if (enter_chunk(s, header, err))
        return s;
    free(s);
    return NULL;
}

static bool ended(const gf_png_stream *s)
{
    return s->inflater.block_state == ISAL_BLOCK_FINISH;
}

/* Fills `out` unless the stream ends first; `avail_out` then says by how much. */
static bool inflate_into(gf_png_stream *s, uint8_t *out, size_t size, gf_error *err)
{
    struct inflate_state *inflater = &s->inflater;
    inflater->next_out = out;
    inflater->avail_out = size;
    while (inflater->avail_out > 0 && !ended(s)) {
        if (inflater->avail_in == 0 && !gather(s, err))
            return false;
        const bool starved = inflater->avail_in == 0;
        const int status = isal_inflate(inflater);
        if (status == ISAL_INCORRECT_CHECKSUM)
            return gf_fail_png_checksum(err);
        if (status != ISAL_DECOMP_OK)
            return gf_fail_png_invalid_data(err);
        if (starved && inflater->avail_out > 0 && !ended(s))
            return gf_fail_png_too_short(err);
    }
    return true;
}

bool gf_png_stream_read(gf_png_stream *s, uint8_t *out, size_t size, gf_error *err)
{
    return inflate_into(s, out, size, err) &&
           (s->inflater.avail_out == 0 || gf_fail_png_too_short(err));
}

bool gf_png_stream_finish(gf_png_stream *s, gf_error *err)
{
    for (uint8_t surplus[4096]; !ended(s);)
        if (!inflate_into(s, surplus, sizeof surplus, err))
            return false;
    return gf_png_stream_skip_to_end(s, err);
}

bool gf_png_stream_skip_to_end(gf_png_stream *s, gf_error *err)
{
    while (!is_chunk(s, "IEND"))
        if (!next_chunk(s, err))
            return false;
    return leave_chunk(s, err);
}
