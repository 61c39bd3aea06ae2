#include "core/unroll.h"
#include "filters/components/phases.h"
#include "filters/planes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* A bit for each of 64 bytes that is at least `least`. */
GF_INLINE uint64_t at_least(const uint8_t *bytes, uint8_t least)
{
    uint64_t bits = 0;
#ifdef __SSE2__
    for (int i = 0; i < 64; i += 16) {
        const __m128i v = _mm_loadu_si128((const __m128i *)(bytes + i));
        const __m128i raised = _mm_max_epu8(v, _mm_set1_epi8((char)least));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(raised, v)) << i;
    }
#else
    for (int i = 0; i < 64; i++)
        bits |= (uint64_t)(bytes[i] >= least) << i;
#endif
    return bits;
}

GF_INLINE void find_set(uint8_t *restrict set, const gf_planes *p, int count, gf_depth depth)
{
    for (int i = 0; i < count; i++) {
        gf_rgba pixel = gf_colors_at(p, i, 3);
        pixel.v[GF_ALPHA] = p->v[GF_ALPHA][i];
        set[i] = gf_is_set(pixel, false, depth);
    }
}

/* A batch of pixels as bytes, with zeros after the row's end: 8-bit grey itself, or else flags. */
static const uint8_t *batch_bytes(const gf_view *in, int x, int y, uint8_t *spare)
{
    const int count = GF_MIN(GF_BATCH, in->shape.width - x);
    memset(spare + count, 0, GF_BATCH - count);
    if (gf_pixel_bytes(in->shape) == 1)
        return count == GF_BATCH ? gf_row(in, y) + x : memcpy(spare, gf_row(in, y) + x, count);
    gf_planes p;
    gf_load_planes(&p, in, x, y, count);
    gf_complete_planes(&p, in->shape, count);
    GF_WITH_DEPTH(in->shape.depth, find_set, spare, &p, count);
    return spare;
}

static void find_bits(const gf_call *call, const gf_components *c, int y)
{
    const bool hysteresis = ((const gf_components_args *)call->step->args)->hysteresis;
    const uint8_t *bytes = NULL;
    uint8_t spare[GF_BATCH];
    for (int i = 0; i < c->across; i++) {
        const size_t index = (size_t)y * c->across + i;
        bytes = 64 * i % GF_BATCH ? bytes + 64 : batch_bytes(&call->in, 64 * i, y, spare);
        if (hysteresis)
            c->strong[index] = at_least(bytes, GF_STRONG_EDGE);
        c->set[index] =
            hysteresis ? at_least(bytes, GF_WEAK_EDGE) & ~c->strong[index] : at_least(bytes, 1);
    }
}

/* Always a word's length, so that a run's length needs no branch. Later calls overwrite the rest.
 */
GF_INLINE void fill_from(uint8_t *samples, uint64_t bits, uint32_t value, gf_depth depth)
{
    const int first = bits ? __builtin_ctzll(bits) : 64;
    GF_UNROLL(4)
    for (int i = 0; i < 64; i++)
        gf_store(samples + first * gf_sample_bytes(depth), i, depth, value);
}

/* `samples` has room for two words. */
GF_INLINE void paint_word(uint8_t *samples, const gf_components *c, int i, int y, gf_depth depth)
{
    const gf_mask_word word = gf_mask_word_at(c, i, y);
    uint64_t starts = word.set & ~(word.set << 1), ends = ~word.set & word.set << 1;
    fill_from(samples, 1, 0, depth);
    for (; starts; starts &= starts - 1, ends &= ends - 1) {
        fill_from(samples, starts, gf_run_value(c, word, y, gf_through_lowest(starts)), depth);
        fill_from(samples, ends, 0, depth);
    }
}

GF_INLINE void paint_row(uint8_t *row, int width, gf_components c, int y, gf_depth depth)
{
    const int bytes = gf_sample_bytes(depth);
    uint16_t spare[128];
    for (int i = 0; i < c.across; i++) {
        const int left = width - 64 * i;
        paint_word(left < 128 ? (uint8_t *)spare : row + 64 * i * bytes, &c, i, y, depth);
        if (left < 128)
            memcpy(row + 64 * i * bytes, spare, GF_MIN(left, 64) * bytes);
    }
}

static void add_strong(uint8_t *restrict out, const uint8_t *in, int width)
{
    for (int x = 0; x < width; x++)
        out[x] |= in[x] == GF_STRONG_EDGE ? GF_STRONG_EDGE : 0;
}

static void paint(const gf_call *call, const gf_components *c, int y)
{
    uint8_t *out = gf_row(&call->out, y);
    const int width = call->out.shape.width;
    if (((const gf_components_args *)call->step->args)->hysteresis) {
        paint_row(out, width, *c, y, GF_U8);
        add_strong(out, gf_row(&call->in, y), width);
    } else {
        paint_row(out, width, *c, y, GF_U16);
    }
}

void GF_ISA_NAME(gf_components_cpu)(const gf_call *call)
{
    gf_run_phase(call, find_bits, paint);
}
