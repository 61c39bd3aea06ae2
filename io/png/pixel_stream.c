#include "io/png/pixel_stream.h"

#include <stdatomic.h>

#include "io/bytes.h"
#include "io/isal.h"

enum { CRC_BYTES = GF_PNG_CHUNK_FRAME - GF_PNG_CHUNK_HEADER };

struct gf_png_stream {
    gf_input *in;
    bool past_pixels, at_end; /* the current chunk is not IDAT; and it is IEND, or missing */
    uint32_t unread, crc;
    atomic_bool cut_off; /* the file ended where a chunk's CRC or header should be */
    struct inflate_state inflater;
    /* ISA-L copies its window on every call, so it is given many small chunks at once. */
    uint8_t gathered[128 << 10];
};

static void enter_chunk(gf_png_stream *s, const uint8_t *header)
{
    s->unread = gf_png_data_size(header);
    s->crc = gf_crc32(0, header + 4, 4);
    s->past_pixels = !gf_png_chunk_is(header, "IDAT");
    s->at_end = gf_png_chunk_is(header, "IEND");
}

static bool read_body(gf_png_stream *s, uint8_t *to, size_t size, gf_error *err)
{
    if (!gf_input_read(s->in, to, size, err))
        return false;
    s->crc = gf_crc32(s->crc, to, size);
    s->unread -= size;
    return true;
}

/* Leaves an IDAT chunk. Whether the file may end here is for the inflater to say. */
static bool next_chunk(gf_png_stream *s, gf_error *err)
{
    gf_input *in = s->in;
    if (!gf_input_fill(in, GF_PNG_CHUNK_FRAME, err))
        return false;
    if (in->available >= CRC_BYTES && gf_load_be(in->next, CRC_BYTES) != s->crc)
        return gf_fail(err, "damaged PNG: IDAT: CRC error");
    s->cut_off = in->available < GF_PNG_CHUNK_FRAME;
    if (s->cut_off) {
        s->past_pixels = s->at_end = true;
        return true;
    }
    enter_chunk(s, in->next + CRC_BYTES);
    gf_input_skip(in, GF_PNG_CHUNK_FRAME);
    return true;
}

bool gf_png_stream_fail_short(const gf_png_stream *s, gf_error *err)
{
    return s->cut_off ? gf_fail_cut_off(err) : gf_fail(err, "damaged PNG: Not enough image data");
}

bool gf_png_stream_gather(gf_png_stream *s, uint8_t *to, size_t wanted, size_t *size, gf_error *err)
{
    for (*size = 0; *size < wanted && !s->past_pixels;) {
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
    s->cut_off = false;
    isal_inflate_init(&s->inflater);
    s->inflater.crc_flag = ISAL_ZLIB;
    enter_chunk(s, header);
    return s;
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
        const int status = gf_isal_inflate(inflater);
        if (status == ISAL_INCORRECT_CHECKSUM)
            return gf_fail_png_checksum(err);
        if (status != ISAL_DECOMP_OK)
            return gf_fail_png_invalid_data(err);
        if (starved && inflater->avail_out > 0 && !ended(s))
            return gf_png_stream_fail_short(s, err);
    }
    return true;
}

bool gf_png_stream_read(gf_png_stream *s, uint8_t *out, size_t size, gf_error *err)
{
    return inflate_into(s, out, size, err) &&
           (s->inflater.avail_out == 0 || gf_png_stream_fail_short(s, err));
}

bool gf_png_stream_finish(gf_png_stream *s, gf_error *err)
{
    for (uint8_t surplus[4096]; !ended(s);)
        if (!inflate_into(s, surplus, sizeof surplus, err))
            return false;
    return gf_png_stream_skip_to_end(s, err);
}

/* Nothing after the pixels can change them. It is read only so that a pipe's writer can finish. */
static void skip_rest(gf_png_stream *s)
{
    gf_error ignored;
    uint8_t header[GF_PNG_CHUNK_HEADER];
    while (gf_input_read(s->in, NULL, (size_t)s->unread + CRC_BYTES, &ignored) && !s->at_end &&
           gf_input_read(s->in, header, sizeof header, &ignored))
        enter_chunk(s, header);
}

bool gf_png_stream_skip_to_end(gf_png_stream *s, gf_error *err)
{
    uint8_t surplus[4096];
    for (size_t size; !s->past_pixels;)
        if (!gf_png_stream_gather(s, surplus, sizeof surplus, &size, err))
            return false;
    skip_rest(s);
    return true;
}
