#include "io/png/kernels.h"

typedef struct costs {
    uint64_t of[GF_PNG_FILTER_COUNT];
} costs;

/* A span's sums fit in 16 bits, which halves the vectors that hold them. */
GF_INLINE void add_costs(costs *total, const uint8_t *row, const uint8_t *above, ptrdiff_t count,
                         int step, bool for_runs)
{
    uint16_t none = 0, sub = 0, up = 0, average = 0, paeth = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        const uint8_t x = row[i], a = row[i - step], b = above[i], c = above[i - step];
        none += gf_png_cost(x, for_runs);
        sub += gf_png_cost(x - a, for_runs);
        up += gf_png_cost(x - b, for_runs);
        average += gf_png_cost(x - gf_png_predict(GF_PNG_AVERAGE, a, b, c), for_runs);
        paeth += gf_png_cost(x - gf_png_paeth(a, b, c), for_runs);
    }
    total->of[GF_PNG_NONE] += none;
    total->of[GF_PNG_SUB] += sub;
    total->of[GF_PNG_UP] += up;
    total->of[GF_PNG_AVERAGE] += average;
    total->of[GF_PNG_PAETH] += paeth;
}

GF_INLINE costs measure(const uint8_t *row, const uint8_t *above, size_t size, int step,
                        bool for_runs)
{
    costs total = {0};
    size_t at = step;
    for (; at + GF_PNG_SPAN <= size; at += GF_PNG_SPAN * (for_runs ? gf_png_sampling(size) : 1))
        add_costs(&total, row + at, above + at, GF_PNG_SPAN, step, for_runs);
    if (at < size)
        add_costs(&total, row + at, above + at, size - at, step, for_runs);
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
                                    size_t size, int pixel_bytes, bool for_runs)
{
    const gf_png_filter last = above ? GF_PNG_PAETH : GF_PNG_SUB;
    above = above ? above : row;
    const costs cost = for_runs ? measure(row, above, size, pixel_bytes, true)
                                : measure(row, above, size, pixel_bytes, false);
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
