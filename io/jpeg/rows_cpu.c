#include "io/jpeg/rows.h"

#ifdef __AVX2__
#include <string.h>

#include "io/jpeg/dct_avx2.h"

enum { MOST_PAIRS = 6, SPAN = 32 /* pixels that are merged at once */ };

typedef uint8_t bytes __attribute__((vector_size(32)));
typedef uint16_t words __attribute__((vector_size(32)));

/* Two blocks that lie side by side, and where they go. */
typedef struct block_pair {
    _Alignas(32) JBLOCK blocks[2];
    const gf_jpeg_plane *plane;
    uint8_t *out;
} block_pair;

GF_INLINE __m256i load_row(const JBLOCK *blocks, int row)
{
    return _mm256_loadu2_m128i((const __m128i *)blocks[1] + row, (const __m128i *)blocks[0] + row);
}

/* Where only a block's first row has values, libjpeg-turbo lets them wrap instead of saturating. */
static gf_shorts wrap_lone_row(gf_shorts first, const JBLOCK *blocks)
{
    for (int side = 0; side < 2; side++) {
        int others = 0;
        for (int k = DCTSIZE; k < DCTSIZE2; k++)
            others |= blocks[side][k];
        for (int x = side * DCTSIZE; !others && x < (side + 1) * DCTSIZE; x++)
            first[x] = (int16_t)((int16_t)(first[x] * 4) / 4);
    }
    return first;
}

/* Stores eight rows of 16 samples, from their columns. */
GF_INLINE void store_columns(uint8_t *out, ptrdiff_t stride, const gf_shorts *v)
{
    __m256i packed[4], twos[4];
    for (int i = 0; i < 4; i++) /* columns 0 and 2, 1 and 3, 4 and 6, 5 and 7 */
        packed[i] =
            _mm256_packs_epi16((__m256i)v[i / 2 * 4 + i % 2], (__m256i)v[i / 2 * 4 + i % 2 + 2]) ^
            _mm256_set1_epi8(-128);
    for (int i = 0; i < 4; i += 2) {
        const __m256i low = _mm256_unpacklo_epi8(packed[i], packed[i + 1]),
                      high = _mm256_unpackhi_epi8(packed[i], packed[i + 1]);
        twos[i] = _mm256_unpacklo_epi16(low, high);
        twos[i + 1] = _mm256_unpackhi_epi16(low, high);
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++, out += 2 * stride) {
        const __m256i rows = i % 2 ? _mm256_unpackhi_epi32(twos[i / 2], twos[i / 2 + 2])
                                   : _mm256_unpacklo_epi32(twos[i / 2], twos[i / 2 + 2]);
        _mm256_storeu2_m128i((__m128i *)(out + stride), (__m128i *)out,
                             _mm256_permute4x64_epi64(rows, 0xD8));
    }
}

/* Leaves the blocks zeroed. */
GF_INLINE void transform(block_pair *pair)
{
    const __m128i *steps = (const __m128i *)pair->plane->steps;
    gf_shorts v[DCTSIZE];
    for (int i = 0; i < DCTSIZE; i++)
        v[i] = (gf_shorts)_mm256_mullo_epi16(
            load_row(pair->blocks, i), _mm256_broadcastsi128_si256(_mm_loadu_si128(steps + i)));
    if (__builtin_expect(
            !_mm256_testz_si256(_mm256_abs_epi16((__m256i)v[0]), _mm256_set1_epi16(-8192)), 0))
        v[0] = wrap_lone_row(v[0], pair->blocks);
    gf_inverse_pass(v, true);
    gf_transpose_blocks(v);
    gf_inverse_pass(v, false);
    store_columns(pair->out, pair->plane->stride, v);
#pragma GCC unroll 8
    for (int i = 0; i < DCTSIZE; i++)
        _mm256_store_si256((__m256i *)pair->blocks + i, _mm256_setzero_si256());
}

/* Pairs the blocks of two units, and tells each unit's order. Returns the number of pairs. */
static int lay_out(const gf_jpeg_rows *rows, block_pair *pairs, JBLOCKROW units[2][MOST_PAIRS])
{
    int count = 0;
    for (const gf_jpeg_plane *plane = rows->planes; plane < rows->planes + rows->count; plane++) {
        for (int y = 0; y < plane->down; y++, count += plane->across) {
            uint8_t *row = gf_jpeg_plane_row(plane, (rows->next * plane->down + y) * DCTSIZE);
            for (int x = 0; x < plane->across; x++)
                pairs[count + x] = (block_pair){.plane = plane, .out = row + 2 * DCTSIZE * x};
            for (int x = 0; x < 2 * plane->across; x++)
                units[x / plane->across][count + x % plane->across] =
                    &pairs[count + x / 2].blocks[x % 2];
        }
    }
    return count;
}

static bool decode(const gf_jpeg_rows *rows, gf_error *err)
{
    block_pair pairs[MOST_PAIRS];
    JBLOCKROW units[2][MOST_PAIRS];
    const int count = lay_out(rows, pairs, units);
    for (int left = GF_DIV_UP(rows->planes->width, DCTSIZE * rows->planes->across); left > 0;
         left -= 2) {
        if (!rows->source(rows->arg, units[0], err) ||
            (left > 1 && !rows->source(rows->arg, units[1], err)))
            return false;
        for (block_pair *pair = pairs; pair < pairs + count; pair++) {
            transform(pair);
            pair->out += 2 * DCTSIZE * pair->plane->across;
        }
    }
    return true;
}

/* A span's samples, at its even and its odd pixels. */
typedef struct span {
    gf_shorts of[2];
} span;

GF_INLINE span load_span(const uint8_t *samples)
{
    const words pairs = (words)_mm256_loadu_si256((const __m256i *)samples);
    return (span){{(gf_shorts)(pairs & 255), (gf_shorts)(pairs >> 8)}};
}

GF_INLINE gf_shorts widen(const uint8_t *samples)
{
    return (gf_shorts)_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)samples));
}

/* gf_chroma_at() for the span from pixel `x`. */
GF_INLINE span upsample(const uint8_t *near, const uint8_t *far, int x, int across, int down)
{
    if (across == 1)
        return load_span(near + x);
    gf_shorts v[3];
    for (int i = 0; i < 3; i++) {
        const ptrdiff_t at = x / 2 + i - 1;
        v[i] = widen(near + at);
        if (down == 2)
            v[i] = 3 * v[i] + widen(far + at);
    }
    return down == 1 ? (span){{(3 * v[1] + v[0] + 1) >> 2, (3 * v[1] + v[2] + 2) >> 2}}
                     : (span){{(3 * v[1] + v[0] + 8) >> 4, (3 * v[1] + v[2] + 7) >> 4}};
}

/* Times factor / 2^15, rounded. */
GF_INLINE gf_shorts scale(gf_shorts v, int16_t factor)
{
    return (gf_shorts)_mm256_mulhrs_epi16((__m256i)v, _mm256_set1_epi16(factor));
}

/* Picks one channel's share of 16 bytes of RGB, from its even pixels followed by its odd ones. */
GF_INLINE __m256i pick(__m256i samples, int channel, int part)
{
    const bytes places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                          0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const bytes at = places + (uint8_t)(16 * part), pixel = at / 3;
    return _mm256_shuffle_epi8(
        samples, (__m256i)((pixel / 2 + pixel % 2 * 8) | (bytes)(at % 3 != (uint8_t)channel)));
}

/* gf_merge_pixel(). The shorter factors round alike for every sample. */
GF_INLINE void store_span(uint8_t *rgb, span luma, span cb, span cr)
{
    span colours[3];
    for (int i = 0; i < 2; i++) {
        const gf_shorts y = luma.of[i], blue = cb.of[i] - 128, red = cr.of[i] - 128;
        colours[0].of[i] = y + red + scale(red, 13173);
        colours[1].of[i] =
            y - red + gf_narrow(gf_dot(gf_interleave(blue, red), -22554, 65536 - 46802), 32768, 16);
        colours[2].of[i] = y + 2 * blue + scale(blue, -7471);
    }
    __m256i packed[3];
    for (int c = 0; c < 3; c++)
        packed[c] = _mm256_packus_epi16((__m256i)colours[c].of[0], (__m256i)colours[c].of[1]);
#pragma GCC unroll 3
    for (int part = 0; part < 3; part++)
        _mm256_storeu2_m128i((__m128i *)rgb + 3 + part, (__m128i *)rgb + part,
                             pick(packed[0], 0, part) | pick(packed[1], 1, part) |
                                 pick(packed[2], 2, part));
}

GF_INLINE void merge_row(const gf_jpeg_plane *planes, uint8_t *rgb, int y, int across, int down)
{
    const int width = planes->width, row = y / down;
    const int beyond = GF_CLAMP(row + y % 2 * 2 - 1, 0, planes[1].height - 1);
    const uint8_t *luma = gf_jpeg_plane_row(planes, y);
    const uint8_t *near[] = {gf_jpeg_plane_row(&planes[1], row),
                             gf_jpeg_plane_row(&planes[2], row)};
    const uint8_t *far[] = {gf_jpeg_plane_row(&planes[1], beyond),
                            gf_jpeg_plane_row(&planes[2], beyond)};
    uint8_t last[3 * SPAN];
    for (int x = 0; x < width; x += SPAN)
        store_span(x + SPAN <= width ? rgb + 3 * x : last, load_span(luma + x),
                   upsample(near[0], far[0], x, across, down),
                   upsample(near[1], far[1], x, across, down));
    memcpy(rgb + 3 * (width - width % SPAN), last, 3 * (width % SPAN));
}

static void merge(const gf_jpeg_rows *rows, uint8_t *rgb, int y)
{
    if (rows->planes->across == 1)
        merge_row(rows->planes, rgb, y, 1, 1);
    else if (rows->planes->down == 1)
        merge_row(rows->planes, rgb, y, 2, 1);
    else
        merge_row(rows->planes, rgb, y, 2, 2);
}

const gf_jpeg_row_kernels GF_ISA_NAME(gf_jpeg_row_kernels) = {decode, merge};
#else
const gf_jpeg_row_kernels GF_ISA_NAME(gf_jpeg_row_kernels) = {0};
#endif
