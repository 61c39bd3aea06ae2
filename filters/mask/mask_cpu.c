#include "filters/mask/mask.h"
#include "filters/planes.h"
#include "filters/triples.h"

GF_INLINE void multiply(uint32_t *restrict alpha, const uint32_t *shares, int count, gf_depth depth)
{
    for (int i = 0; i < count; i++)
        alpha[i] = gf_masked(alpha[i], shares[i], depth);
}

#ifdef __AVX2__
/* For 8-bit RGB, a plain mask is the alpha. Returns the pixels done. */
static int append_alpha(const gf_call *call, int y)
{
    if (gf_pixel_bytes(call->in.shape) != 3 || gf_has_alpha(call->with.shape.layout))
        return 0;
    const uint8_t *in = gf_row(&call->in, y), *mask = gf_row(&call->with, y);
    uint8_t *out = gf_row(&call->out, y);
    int x = 0;
    for (const int width = call->in.shape.width; x + 8 <= width; x += 8) {
        const __m256i colors = gf_pick_from_triples(gf_load_triples(in + 3 * x), 0x80020100);
        const __m256i alpha = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(mask + x)));
        _mm256_storeu_si256((__m256i *)(out + 4 * x),
                            _mm256_or_si256(colors, _mm256_slli_epi32(alpha, 24)));
    }
    return x;
}
#else
#define append_alpha(...) 0
#endif

void GF_ISA_NAME(gf_mask_cpu)(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    gf_planes p, mask;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int x = append_alpha(call, y); x < shape.width; x += GF_BATCH) {
            const int count = GF_MIN(GF_BATCH, shape.width - x);
            gf_load_planes(&p, &call->in, x, y, count);
            gf_load_planes(&mask, &call->with, x, y, count);
            gf_complete_planes(&p, shape, count);
            GF_WITH_DEPTH(shape.depth, multiply, p.v[GF_ALPHA], mask.v[0], count);
            if (gf_has_alpha(call->with.shape.layout))
                GF_WITH_DEPTH(shape.depth, multiply, p.v[GF_ALPHA], mask.v[GF_ALPHA], count);
            gf_store_planes(&p, &call->out, x, y, count);
        }
    }
}
