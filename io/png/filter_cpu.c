#include "io/png/kernels.h"

/* A sample is one span in every few. */
enum { SPAN = 128, SAMPLING = 4 };

typedef struct costs {
    uint64_t of[GF_PNG_FILTER_COUNT];
} costs;

GF_INLINE uint8_t magnitude(uint8_t difference)
{
    return GF_MIN(difference, (uint8_t)-difference);
}

/* A span's sums fit in 16 bits, which halves the vectors that hold them. */
GF_INLINE void add_costs(costs *total, const uint8_t *row, const uint8_t *above, ptrdiff_t count,
                         int step)
{
    uint16_t none = 0, sub = 0, up = 0, average = 0, paeth = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint8_t x = row[i], a = row[i - step], b = above[i], c = above[i - step];
        none += magnitude(x);
        sub += magnitude(x - a);
        up += magnitude(x - b);
        average += magnitude(x - gf_png_predict(GF_PNG_AVERAGE, a, b, c));
        paeth += magnitude(x - gf_png_paeth(a, b, c));
    }
    total->of[GF_PNG_NONE] += none;
    total->of[GF_PNG_SUB] += sub;
    total->of[GF_PNG_UP] += up;
    total->of[GF_PNG_AVERAGE] += average;
    total->of[GF_PNG_PAETH] += paeth;
}

static costs measure(const uint8_t *row, const uint8_t *above, size_t size, int step, int sampling)
{
    costs total = {0};
    size_t at = step;
    for (; at + SPAN <= size; at += SPAN * sampling)
        add_costs(&total, row + at, above + at, SPAN, step);
    if (at < size)
        add_costs(&total, row + at, above + at, size - at, step);
    return total;
}

GF_INLINE void apply(gf_png_filter filter, uint8_t *restrict out, const uint8_t *row,
                     const uint8_t *above, size_t size, size_t step)
{
    for (size_t i = 0; i < step; i++)
        out[i] = row[i] - gf_png_predict(filter, 0, above[i], 0);
    for (size_t i = step; i < size; i++)
        out[i] = row[i] - gf_png_predict(filter, row[i - step], above[i], above[i - step]);
}

void GF_ISA_NAME(gf_png_filter_row)(uint8_t *out, const uint8_t *row, const uint8_t *above,
                                    size_t size, int pixel_bytes, bool thorough)
{
    const gf_png_filter last = above ? GF_PNG_PAETH : GF_PNG_SUB;
    above = above ? above : row;
    const costs cost = measure(row, above, size, pixel_bytes, thorough ? 1 : SAMPLING);
    gf_png_filter best = GF_PNG_NONE;
    for (gf_png_filter filter = GF_PNG_SUB; filter <= last; filter++)
        if (cost.of[filter] < cost.of[best])
            best = filter;

    *out++ = best;
    switch (best) {
    case GF_PNG_SUB:
        apply(GF_PNG_SUB, out, row, above, size, pixel_bytes);
        break;
    case GF_PNG_UP:
        apply(GF_PNG_UP, out, row, above, size, pixel_bytes);
        break;
    case GF_PNG_AVERAGE:
        apply(GF_PNG_AVERAGE, out, row, above, size, pixel_bytes);
        break;
    case GF_PNG_PAETH:
        apply(GF_PNG_PAETH, out, row, above, size, pixel_bytes);
        break;
    default:
        apply(GF_PNG_NONE, out, row, above, size, pixel_bytes);
    }
}
