#include "tests/support/random.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

uint64_t test_seed(void)
{
    const char *text = getenv("GPUFILTER_SEED");
    return text ? strtoull(text, NULL, 10) : 1;
}

int test_rounds(int usual)
{
    const char *text = getenv("GPUFILTER_TEST_ROUNDS");
    return text ? (int)strtol(text, NULL, 10) : usual;
}

/* SplitMix64. */
uint64_t random_bits(rng *r)
{
    uint64_t z = r->state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

int random_int(rng *r, int low, int high)
{
    return low + (int)(random_bits(r) % (uint64_t)(high - low + 1));
}

static uint32_t random_level(uint64_t bits, uint32_t max, texture kind)
{
    const uint32_t any = (uint32_t)(bits >> 32) & max;
    const uint32_t extremes[] = {0, 0, 1, max - 1, max, max, max / 2, any};
    switch (kind) {
    case TEXTURE_EXTREMES:
        return extremes[bits % GF_COUNT(extremes)];
    case TEXTURE_SMOOTH:
        return max / 3 + any / 6;
    case TEXTURE_FULL:
        return bits % 256 ? max : any;
    default:
        return any;
    }
}

static float random_float(uint64_t bits, texture kind)
{
    static const float oddities[] = {NAN,     -NAN,  INFINITY, -INFINITY, -0.0f,
                                     FLT_MAX, -0.5f, 1.5f,     FLT_MIN,   FLT_TRUE_MIN};
    enum { STEPS = (1 << 24) - 1 };
    if (kind == TEXTURE_EXTREMES && (bits >> 8) % 32 == 0)
        return oddities[(bits >> 16) % GF_COUNT(oddities)];
    return (float)random_level(bits, STEPS, kind) / STEPS;
}

void fill_random(rng *r, const gf_view *view, texture kind)
{
    const int samples = gf_row_samples(view->shape);
    for (int y = view->top; y < view->bottom; y++) {
        void *row = gf_row(view, y);
        for (int i = 0; i < samples; i++) {
            const uint64_t bits = random_bits(r);
            if (view->shape.depth == GF_U8)
                ((uint8_t *)row)[i] = random_level(bits, UINT8_MAX, kind);
            else if (view->shape.depth == GF_U16)
                ((uint16_t *)row)[i] = random_level(bits, UINT16_MAX, kind);
            else
                ((float *)row)[i] = random_float(bits, kind);
        }
    }
}
