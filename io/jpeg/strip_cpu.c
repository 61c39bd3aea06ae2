#include "io/jpeg/strip.h"

#ifdef __AVX2__
#include <endian.h>
#include <stdlib.h>

#include "io/jpeg/dct_avx2.h"
#include "io/jpeg/zigzag.h"

enum { WIDTH = GF_JPEG_UNIT_WIDTH, ROW_BYTES = 3 * WIDTH };

/* Two quantised blocks, side by side. */
typedef struct block_pair {
    gf_shorts rows[8];
    _Alignas(32) uint8_t bytes[2][GF_JPEG_BLOCK]; /* saturated, in zigzag order */
    uint64_t nonzero[2];                          /* a bit for each of those */
} block_pair;

typedef struct colours {
    gf_shorts luma, blue, red; /* centred on zero */
} colours;

/* Green, red, green and blue of four pixels in each half. */
GF_INLINE __m256i load_pixels(const uint8_t *from, int skip)
{
    const __m128i order = _mm_setr_epi8(1, 0, 1, 2, 4, 3, 4, 5, 7, 6, 7, 8, 10, 9, 10, 11);
    return _mm256_shuffle_epi8(
        _mm256_loadu2_m128i((const __m128i *)(from + ROW_BYTES / 2), (const __m128i *)from),
        _mm256_broadcastsi128_si256(_mm_add_epi8(order, _mm_set1_epi8((char)skip))));
}

/* libjpeg's factors add up to 1 or 0, so two differences from green can stand for three samples. */
GF_INLINE colours convert(const uint8_t *rgb)
{
    const __m256i low = load_pixels(rgb, 0), high = load_pixels(rgb + 8, 4);
    const __m256i subtract = _mm256_set1_epi16(1 - 256);
    const gf_wide differences = {(gf_ints)_mm256_maddubs_epi16(low, subtract),
                                 (gf_ints)_mm256_maddubs_epi16(high, subtract)};
    const gf_shorts green = gf_narrow((gf_wide){(gf_ints)low & 255, (gf_ints)high & 255}, 0, 0);
    return (colours){gf_narrow(gf_dot(differences, -19595, -7471), 32768 - (128 << 16), 16) + green,
                     gf_narrow(gf_dot(differences, 11059, -32768), 32767, 16),
                     gf_narrow(gf_dot(differences, -32768, 5329), 32767, 16)};
}

/* The last column stands in for any beyond. */
static const uint8_t *pad_pixels(uint8_t *padded, const uint8_t *rgb, int width)
{
    for (int x = 0; x < WIDTH; x++)
        memcpy(padded + 3 * x, rgb + 3 * GF_MIN(x, width - 1), 3);
    return padded;
}

/* Fills `down` pairs of luma, and then one of Cb and Cr. */
GF_INLINE void sample_unit(block_pair *pairs, const gf_view *strip, int x, int y, int down)
{
    const int width = strip->shape.width - x, height = strip->shape.height - y;
    const gf_shorts bias =
        (gf_shorts){0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1} + (int16_t)(down - 1);
    const uint8_t *corner = gf_row(strip, y) + 3 * x;
    const ptrdiff_t stride = strip->stride;
    gf_shorts *chroma = pairs[down].rows;
    for (int i = 0; i < 8; i++) {
        gf_shorts blue = {0}, red = {0};
#pragma GCC unroll 2
        for (int k = 0; k < down; k++) {
            const unsigned row = i * down + k;
            const uint8_t *rgb = corner + GF_MIN((int)row, height - 1) * stride;
            uint8_t padded[ROW_BYTES];
            const colours c = convert(width < WIDTH ? pad_pixels(padded, rgb, width) : rgb);
            pairs[row / 8].rows[row % 8] = c.luma;
            blue += c.blue;
            red += c.red;
        }
        const __m256i sums = _mm256_hadd_epi16((__m256i)blue, (__m256i)red);
        chroma[i] = ((gf_shorts)_mm256_permute4x64_epi64(sums, 0xD8) + bias) >> down;
    }
    for (int i = GF_DIV_UP(height, down); i < 8; i++) /* means repeat, rather than pixels */
        chroma[i] = chroma[i - 1];
}

GF_INLINE __m256i load(const void *from)
{
    return _mm256_loadu_si256(from);
}

GF_INLINE gf_shorts quantise(gf_shorts values, const gf_jpeg_divisors *d, int row)
{
    __m256i size = _mm256_add_epi16(_mm256_abs_epi16((__m256i)values), load(d->half[row]));
    size =
        _mm256_mulhi_epu16(_mm256_mulhi_epu16(size, load(d->reciprocal[row])), load(d->scale[row]));
    return (gf_shorts)_mm256_sign_epi16(size, (__m256i)values);
}

static void transform(block_pair *pair, const gf_jpeg_strip_encoder *e, int table)
{
    gf_shorts v[8];
    for (int i = 0; i < 8; i++)
        v[i] = pair->rows[i];
    gf_forward_blocks(v);
    __m256i bytes[4], ordered[4] = {0};
    for (int i = 0; i < 8; i++)
        pair->rows[i] = v[i] = quantise(v[i], &e->divisors[table], i);
    for (int i = 0; i < 4; i++)
        bytes[i] = _mm256_packs_epi16((__m256i)v[2 * i], (__m256i)v[2 * i + 1]);
    for (int to = 0; to < 4; to++)
        for (int from = 0; from < 4; from++)
            ordered[to] |= _mm256_shuffle_epi8(
                bytes[from],
                _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)e->zigzag[to][from])));
    const __m256i halves[2][2] = {{_mm256_permute2x128_si256(ordered[0], ordered[1], 0x20),
                                   _mm256_permute2x128_si256(ordered[2], ordered[3], 0x20)},
                                  {_mm256_permute2x128_si256(ordered[0], ordered[1], 0x31),
                                   _mm256_permute2x128_si256(ordered[2], ordered[3], 0x31)}};
    for (int side = 0; side < 2; side++) {
        uint64_t zeros = 0;
        for (int i = 0; i < 2; i++) {
            _mm256_store_si256((__m256i *)pair->bytes[side] + i, halves[side][i]);
            const __m256i is_zero = _mm256_cmpeq_epi8(halves[side][i], _mm256_setzero_si256());
            zeros |= (uint64_t)(uint32_t)_mm256_movemask_epi8(is_zero) << 32 * i;
        }
        pair->nonzero[side] = ~zeros;
    }
}

GF_INLINE void add_code(gf_jpeg_bit_writer *w, gf_jpeg_code code)
{
    w->bits = w->bits << code % 32 | code >> 5;
    w->count += code % 32;
}

/* After one or two codes. */
GF_INLINE void flush(gf_jpeg_bit_writer *w)
{
    const uint64_t word = htobe64(w->bits << (-w->count % 64));
    memcpy(w->next, &word, sizeof word);
    w->next += w->count / 8;
    w->count %= 8;
}

GF_INLINE void put_code(gf_jpeg_bit_writer *w, gf_jpeg_code code)
{
    add_code(w, code);
    flush(w);
}

typedef struct block_coder {
    const block_pair *pair;
    int side;
    const gf_jpeg_code *ac;
    const gf_jpeg_small_codes *small;
    uint64_t left; /* a bit for each value to come */
    size_t next;   /* the place after the last value */
} block_coder;

GF_INLINE void add_value(gf_jpeg_bit_writer *w, block_coder *b)
{
    const size_t place = (unsigned)__builtin_ctzll(b->left);
    size_t zeros = place - b->next;
    b->left &= b->left - 1;
    b->next = place + 1;
    if (__builtin_expect(zeros >= 16, 0)) {
        for (flush(w); zeros >= 16; zeros -= 16)
            put_code(w, b->ac[GF_JPEG_SIXTEEN_ZEROS]);
    }
    gf_jpeg_code code = b->small->ac[zeros][b->pair->bytes[b->side][place]];
    if (__builtin_expect(code == 0, 0)) {
        const int k = gf_jpeg_zigzag((int)place);
        code = gf_jpeg_code_of(b->ac, (int)zeros, b->pair->rows[k / 8][8 * b->side + k % 8]);
    }
    add_code(w, code);
}

/* A block that is not `inside` the image repeats the mean before it. */
GF_INLINE void write_block(gf_jpeg_bit_writer *w, const gf_jpeg_strip_encoder *e, int component,
                           int *dc, const block_pair *pair, int side, bool inside)
{
    const gf_jpeg_codes *codes = &e->coding->codes[component > 0];
    block_coder b = {pair,
                     side,
                     codes->ac,
                     &e->small[component > 0],
                     inside ? pair->nonzero[side] & ~UINT64_C(1) : 0,
                     1};
    const int change = inside ? pair->rows[0][8 * side] - *dc : 0;
    put_code(w, abs(change) < INT8_MAX ? b.small->dc[(uint8_t)change]
                                       : gf_jpeg_code_of(codes->dc, 0, change));
    *dc += change;
    while (b.left) {
        add_value(w, &b);
        if (!b.left)
            break;
        add_value(w, &b);
        flush(w);
    }
    put_code(w, b.next < GF_JPEG_BLOCK ? codes->ac[0] : 0);
}

static void encode_units(const gf_jpeg_strip_encoder *e, gf_jpeg_bit_writer *writer,
                         const gf_view *strip, int x, int y, int count)
{
    const int down = e->coding->args.down;
    gf_jpeg_bit_writer w = {writer->next, writer->bits, writer->count, {0}};
    for (; count > 0; count--, x += WIDTH) {
        block_pair pairs[3];
        if (down == 2)
            sample_unit(pairs, strip, x, y, 2);
        else
            sample_unit(pairs, strip, x, y, 1);
        for (int i = 0; i <= down; i++)
            transform(&pairs[i], e, i == down);
        for (int slot = 0; slot < 2 * down + 2; slot++) {
            const int row = slot / 2, side = slot % 2, component = row < down ? 0 : 1 + side;
            const bool inside = component > 0 || (x + 8 * side < strip->shape.width &&
                                                  y + 8 * row < strip->shape.height);
            write_block(&w, e, component, &writer->dc[component], &pairs[row], side, inside);
        }
    }
    writer->next = w.next;
    writer->bits = w.bits;
    writer->count = w.count;
}

gf_jpeg_units_kernel GF_ISA_NAME(gf_jpeg_encode_units) = encode_units;
#else
gf_jpeg_units_kernel GF_ISA_NAME(gf_jpeg_encode_units) = NULL;
#endif
