#include "tests/support/png_maker.h"

#include <zlib.h>

#include "io/png/chunks.h"
#include "io/png/filter.h"
#include "tests/support/test.h"

enum { WINDOW = 32 << 10 };

static void add_byte(gf_buffer *buffer, uint8_t byte)
{
    gf_error err;
    assert_ok(gf_buffer_append(buffer, &byte, 1, &err));
}

/* Each magnitude is half as likely as the one before, which makes for codes of every length. */
static uint8_t skewed_byte(rng *r)
{
    return __builtin_ctzll(random_bits(r) | 1 << 30) * 8 + random_int(r, 0, 7);
}

/* Literals, with a match before one in every `spacing`. */
static void fill_rows(rng *r, uint8_t *rows, size_t size)
{
    /* Uniform noise has codes of nearly one length, and a GPU gives up long streams of those. */
    const int kind = random_int(r, size > WINDOW, 3), spacing = 1 << random_int(r, 0, 3) * 3;
    const int longest = 4 << random_int(r, 0, 5) * 2;
    for (size_t i = 0; i < size;) {
        const size_t distance = random_int(r, 1, 1 << random_int(r, 0, 15));
        if (distance <= i && random_int(r, 1, spacing) == 1)
            for (int n = random_int(r, 3, longest); n > 0 && i < size - 1; n--, i++)
                rows[i] = rows[i - distance];
        rows[i++] = kind == 0   ? (uint8_t)random_bits(r)
                    : kind == 1 ? random_int(r, 0, 9) == 0
                                : skewed_byte(r);
    }
}

static void add_transparency(rng *r, png_parts *p, int channels)
{
    if (p->type == GF_PNG_INDEXED) {
        for (int n = random_int(r, 1, (int)p->palette.size / 3); n > 0; n--)
            add_byte(&p->transparency, random_bits(r));
        return;
    }
    /* The first pixel's colour, or nearly. Its row is not filtered. */
    const uint8_t *pixel = p->filtered.data + 1;
    p->filtered.data[0] = GF_PNG_NONE;
    for (int c = 0; c < channels; c++) {
        add_byte(&p->transparency, p->bits == 16 ? *pixel++ : 0);
        add_byte(&p->transparency, *pixel++ >> (8 - GF_MIN(p->bits, 8)) ^ !random_int(r, 0, 5));
    }
}

png_parts random_png_parts(rng *r, int format, int width, int height)
{
    static const struct {
        int type, bits, channels;
    } formats[PNG_FORMATS] = {{2, 8, 3}, {2, 16, 3}, {6, 8, 4}, {6, 16, 4}, {0, 1, 1},
                              {0, 2, 1}, {0, 4, 1},  {0, 8, 1}, {0, 16, 1}, {3, 1, 1},
                              {3, 2, 1}, {3, 4, 1},  {3, 8, 1}, {4, 8, 2},  {4, 16, 2}};
    gf_error err;
    png_parts p = {width, height, formats[format].bits, .type = formats[format].type};
    const size_t stride = 1 + GF_DIV_UP(width * formats[format].channels * p.bits, 8);
    assert_ok(gf_buffer_reserve(&p.filtered, stride * height, &err));
    fill_rows(r, p.filtered.data, p.filtered.size = stride * height);
    for (int y = 0; y < height; y++)
        p.filtered.data[y * stride] = random_int(r, 0, GF_PNG_FILTER_COUNT - 1);
    for (int n = p.type == GF_PNG_INDEXED ? 3 * random_int(r, 1, 1 << p.bits) : 0; n > 0; n--)
        add_byte(&p.palette, random_bits(r));
    if (p.type <= GF_PNG_INDEXED && random_int(r, 0, 1))
        add_transparency(r, &p, formats[format].channels);
    return p;
}

void free_png_parts(png_parts *parts)
{
    gf_buffer_free(&parts->palette);
    gf_buffer_free(&parts->transparency);
    gf_buffer_free(&parts->filtered);
    gf_buffer_free(&parts->stream);
}

void deflate_png_parts(png_parts *parts, deflating how)
{
    static const uint8_t zeros[WINDOW];
    gf_error err;
    gf_buffer *out = &parts->stream;
    const size_t size = parts->filtered.size, step = how.flush_bytes ? how.flush_bytes : size;
    const size_t room = 2 * size + 32 * (size / step + 8);
    out->size = 0;
    assert_ok(gf_buffer_append(out, "\x78\x01", 2, &err) && gf_buffer_reserve(out, room, &err));
    z_stream z = {.next_in = parts->filtered.data, .next_out = out->data + 2, .avail_out = room};
    assert_int_equal(
        deflateInit2(&z, how.level, Z_DEFLATED, -15, how.memory ? how.memory : 8, how.strategy),
        Z_OK);
    if (how.zero_history)
        deflateSetDictionary(&z, zeros, sizeof zeros);
    for (size_t left = size; left > step; left -= step) {
        z.avail_in = step;
        deflate(&z, Z_SYNC_FLUSH);
    }
    z.avail_in = parts->filtered.data + size - z.next_in;
    assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
    out->size = z.next_out - out->data;
    deflateEnd(&z);
    uint8_t adler[4];
    gf_store_be(adler, 4, adler32(1, parts->filtered.data, size));
    assert_ok(gf_buffer_append(out, adler, sizeof adler, &err));
}

gf_buffer assemble_png(rng *r, const png_parts *p, int chunk_bytes)
{
    gf_error err;
    gf_buffer file = {0};
    uint8_t header[13] = {[8] = p->bits, p->type};
    gf_store_be(header, 4, p->width);
    gf_store_be(header + 4, 4, p->height);
    assert_ok(gf_buffer_append(&file, GF_PNG_SIGNATURE, GF_PNG_SIGNATURE_BYTES, &err) &&
              gf_png_append_chunk(&file, "IHDR", header, sizeof header, &err));
    if (p->palette.size)
        assert_ok(gf_png_append_chunk(&file, "PLTE", p->palette.data, p->palette.size, &err));
    if (p->transparency.size)
        assert_ok(
            gf_png_append_chunk(&file, "tRNS", p->transparency.data, p->transparency.size, &err));
    for (size_t at = 0, size; at < p->stream.size; at += size) {
        size = random_int(r, 0, 3) ? chunk_bytes : random_int(r, 0, chunk_bytes);
        size = GF_MIN(size, p->stream.size - at);
        assert_ok(gf_png_append_chunk(&file, "IDAT", p->stream.data + at, size, &err));
    }
    assert_ok(gf_png_append_chunk(&file, "IEND", "", 0, &err));
    return file;
}
