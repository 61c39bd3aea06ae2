/* The reference inflates a symbol at a time, through the tables that the kernel uses. */
#include "io/png/gpu/inflate.h"

#include <zlib.h>

#include "io/png/gpu/decode_steps.h"

_Static_assert(4 * GF_HEADER_WORDS <= GF_PNG_PADDING, "a header may start at the stream's end");

typedef struct inflater {
    gf_bit_reader in;
    uint32_t stream_bits;
    uint8_t *out;
    uint32_t made, size;
    gf_block_header header;
    uint32_t table[GF_TABLE_ENTRIES];
} inflater;

static void sort_codes(gf_canonical *code, const uint8_t *lengths, int count)
{
    uint32_t counts[GF_LONGEST_CODE + 1] = {0}, placed[GF_LONGEST_CODE + 1] = {0};
    for (int i = 0; i < count; i++)
        counts[lengths[i]]++;
    gf_count_codes(code, counts);
    for (int i = 0; i < count; i++)
        if (lengths[i])
            code->sorted[code->first[lengths[i]] + placed[lengths[i]]++] = i;
}

static bool read_lengths(inflater *z)
{
    gf_block_header *h = &z->header;
    if (h->kind == GF_FIXED) {
        for (int i = 0; i < GF_COUNT(h->lengths); i++)
            h->lengths[i] = gf_fixed_length(i);
        return true;
    }
    gf_canonical code;
    sort_codes(&code, h->lengths, GF_LENGTH_CODES);
    if (!gf_is_complete(&code))
        return false;
    for (int i = 0; i < GF_LENGTH_TABLE; i++)
        z->table[i] = gf_length_entry(&code, i);
    return gf_read_code_lengths(h, &z->in, z->table);
}

static bool build_table(inflater *z)
{
    const gf_block_header *h = &z->header;
    gf_canonical codes[2];
    sort_codes(&codes[0], h->lengths, h->literals);
    sort_codes(&codes[1], h->lengths + h->literals, h->distances);
    if (!gf_codes_are_usable(&codes[0], &codes[1]))
        return false;
    for (uint32_t i = 0, used = GF_ROOT_ENTRIES; i < GF_ROOT_ENTRIES; i++) {
        const bool distance = i >> GF_LITERAL_ROOT;
        z->table[i] = gf_root_entry(&codes[distance], distance, i);
        if (gf_is_link(z->table[i])) {
            z->table[i] += used << GF_ENTRY_SHIFT;
            used += gf_subtable_entries(z->table[i]);
        }
    }
    for (int rank = 0; rank < GF_LITERAL_CODES; rank++) {
        gf_enter_long_code(z->table, &codes[0], false, h->lengths, rank);
        gf_enter_long_code(z->table, &codes[1], true, h->lengths + h->literals, rank);
    }
    return true;
}

static bool decode_symbols(inflater *z)
{
    while (z->in.at <= z->stream_bits) {
        const int symbol = gf_read_symbol(&z->in, z->table, false);
        if (symbol >= GF_STOP)
            return symbol == GF_STOP_AT_END;
        if (symbol >= GF_LITERAL) {
            if (z->made == z->size)
                return false;
            z->out[z->made++] = symbol - GF_LITERAL;
            continue;
        }
        const uint32_t length = symbol - GF_LENGTH;
        const uint32_t distance = gf_read_symbol(&z->in, z->table, true);
        if (distance >= GF_STOP || distance > z->made || length > z->size - z->made)
            return false;
        for (const uint32_t end = z->made + length; z->made < end; z->made++)
            z->out[z->made] = z->out[z->made - distance];
    }
    return false;
}

static bool copy_stored(inflater *z)
{
    const uint32_t size = z->header.stored_bytes, end = z->in.at + 8 * size;
    if (end > z->stream_bits || size > z->size - z->made)
        return false;
    memcpy(z->out + z->made, (const uint8_t *)z->in.words + z->in.at / 8, size);
    z->made += size;
    z->in = gf_read_bits_at(z->in.words, end);
    return true;
}

static bool inflate_block(inflater *z)
{
    gf_begin_block_header(&z->header, &z->in);
    if (z->header.kind == GF_STORED)
        return copy_stored(z);
    return z->header.kind != GF_INVALID_BLOCK && read_lengths(z) && build_table(z) &&
           decode_symbols(z);
}

static bool inflate_image(const gf_png_image *image, const uint8_t *stream, uint8_t *out)
{
    inflater z = {.in = gf_read_bits_at((const uint32_t *)stream, GF_ZLIB_HEADER_BITS),
                  .stream_bits = 8 * image->stream_bytes,
                  .out = out,
                  .size = gf_png_filtered_bytes(image)};
    if (!gf_is_zlib_header(stream))
        return false;
    for (int blocks = gf_most_blocks(z.size); !z.header.final; blocks--)
        if (blocks == 0 || z.in.at > z.stream_bits || !inflate_block(&z))
            return false;
    const uint32_t end = GF_DIV_UP(z.in.at, 8);
    return z.made == z.size && end + GF_ADLER_BYTES == image->stream_bytes &&
           gf_load_be(stream + end, GF_ADLER_BYTES) == adler32(1, out, z.size);
}

static void gf_png_inflate_ref(const gf_call *call)
{
    const gf_png_counts *counts = call->step->args;
    const gf_png_image *images = call->table;
    bool *rejected = call->scratch;
    for (int i = 0; i < counts->images; i++)
        rejected[i] = rejected[i] || !inflate_image(&images[i], call->in.data + images[i].stream,
                                                    call->out.data + images[i].filtered);
}

const gf_kernels gf_png_inflate = {GF_CODEC_KERNELS(gf_png_inflate)};
