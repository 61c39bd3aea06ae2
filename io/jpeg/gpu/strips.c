/* The reference for the kernels that encode JPEG strips: one block after another. */
#include "io/jpeg/gpu/strips.h"

typedef int16_t coefficients[GF_JPEG_BLOCK];

static void transform_block(int16_t *out, const gf_jpeg_strips *s, const gf_view *strip, int index)
{
    const gf_jpeg_block block =
        gf_jpeg_locate(s, strip, index / s->unit_blocks, index % s->unit_blocks);
    int rows[GF_JPEG_SIDE][GF_JPEG_SIDE], column[GF_JPEG_SIDE];
    for (int y = 0; y < GF_JPEG_SIDE; y++) {
        gf_jpeg_sample(rows[y], s, strip, block, y);
        gf_dct_forward(rows[y], true);
    }
    for (int x = 0; x < GF_JPEG_SIDE; x++) {
        for (int y = 0; y < GF_JPEG_SIDE; y++)
            column[y] = rows[y][x];
        gf_dct_forward(column, false);
        for (int y = 0, k = x; y < GF_JPEG_SIDE; y++, k += GF_JPEG_SIDE)
            out[s->rank[k]] = gf_jpeg_quantise(s, block, k, column[y]);
    }
}

typedef struct stream {
    uint8_t *out; /* NULL to count only */
    uint32_t size;
    uint64_t pending;
    int count;
} stream;

static void put_byte(stream *s, uint8_t byte)
{
    if (s->out)
        s->out[s->size] = byte;
    s->size++;
}

static void put_code(stream *s, gf_jpeg_code code)
{
    s->pending = s->pending << code % 32 | code >> 5;
    for (s->count += code % 32; s->count >= 8; s->count -= 8) {
        const uint8_t byte = (uint8_t)(s->pending >> (s->count - 8));
        put_byte(s, byte);
        if (byte == 0xFF) /* or it would start a marker */
            put_byte(s, 0);
    }
}

static void put_block(stream *s, const gf_jpeg_codes *codes, const int16_t *block, int predicted)
{
    put_code(s, gf_jpeg_code_of(codes->dc, 0, block[0] - predicted));
    int zeros = 0;
    for (int k = 1; k < GF_JPEG_BLOCK; k++) {
        for (; block[k] && zeros >= 16; zeros -= 16)
            put_code(s, codes->ac[GF_JPEG_SIXTEEN_ZEROS]);
        if (block[k])
            put_code(s, gf_jpeg_code_of(codes->ac, zeros, block[k]));
        zeros = block[k] ? 0 : zeros + 1;
    }
    if (zeros)
        put_code(s, codes->ac[0]);
}

static int blocks_in(const gf_jpeg_strips *s, const gf_view *strip)
{
    return s->unit_blocks * gf_jpeg_units_in(s, strip->bottom - strip->top);
}

static uint32_t put_strip(uint8_t *out, const gf_call *call, const gf_view *strip,
                          coefficients *blocks)
{
    const gf_jpeg_strips *s = call->step->args;
    const gf_jpeg_codes *codes = call->table;
    stream bits = {.out = out};
    for (int i = 0; i < blocks_in(s, strip); i++) {
        const int before = gf_jpeg_predecessor(s, i);
        put_block(&bits, &codes[gf_jpeg_component(s, i % s->unit_blocks) > 0], blocks[i],
                  before < 0 ? 0 : blocks[before][0]);
    }
    const int padding = -bits.count & 7;
    put_code(&bits, ((1 << padding) - 1) << 5 | padding);
    put_byte(&bits, 0xFF);
    put_byte(&bits, gf_jpeg_marker_after(s, strip));
    return bits.size;
}

void gf_jpeg_measure_ref(const gf_call *call)
{
    const gf_jpeg_strips *s = call->step->args;
    gf_strip_summary *summaries = (gf_strip_summary *)call->out.data;
    for (int i = 0; i < gf_strip_count(&s->strips, &call->in); i++) {
        const gf_view strip = gf_strip_of(&s->strips, &call->in, i);
        coefficients *blocks = gf_strip_scratch(&s->strips, call->scratch, i);
        for (int block = 0; block < blocks_in(s, &strip); block++)
            transform_block(blocks[block], s, &strip, block);
        summaries[i] = (gf_strip_summary){.size = put_strip(NULL, call, &strip, blocks)};
    }
}

void gf_jpeg_emit_ref(const gf_call *call)
{
    const gf_jpeg_strips *s = call->step->args;
    uint8_t *out = call->out.data;
    for (int i = 0; i < gf_strip_count(&s->strips, &call->in); i++) {
        const gf_view strip = gf_strip_of(&s->strips, &call->in, i);
        out += put_strip(out, call, &strip, gf_strip_scratch(&s->strips, call->scratch, i));
    }
}
