/* How far apart two pixels' samples are: the exact metric, and the sums behind PSNR. */
#ifndef GF_FILTERS_COMPARE_EXACT_H
#define GF_FILTERS_COMPARE_EXACT_H

#include "filters/compare/metric.h"
#include "filters/compare/pixels.h"

GF_BEGIN_C

/* On the scale of the samples. */
typedef struct gf_deltas {
    double largest, squares;
} gf_deltas;

typedef struct gf_exact_args {
    double limit;
} gf_exact_args;

GF_DECLARE_KERNELS(gf_exact);
GF_DECLARE_KERNELS(gf_deltas);

enum { GF_DELTAS_SPAN = 128 };

/* Plans an image of bytes that holds a gf_deltas for each span of that many pixels in a row. */
bool gf_plan_deltas(gf_plan *plan, const gf_view *b, gf_error *err);

/* Adds up such an image, in one order. */
gf_deltas gf_deltas_total(const gf_view *spans);

/* A NaN or an infinity is as far from anything else as black is from white. */
GF_INLINE double gf_sample_delta(uint32_t a, uint32_t b, gf_depth depth)
{
    const double delta = fabs((double)gf_value_of(a, depth) - (double)gf_value_of(b, depth));
    return depth != GF_F32 || delta < INFINITY ? delta : a != b;
}

GF_INLINE gf_deltas gf_deltas_sum(gf_deltas a, gf_deltas b)
{
    const gf_deltas sum = {GF_MAX(a.largest, b.largest), a.squares + b.squares};
    return sum;
}

/* Colour under zero alpha is not seen, so there is none to compare the other pixel's with. */
GF_INLINE gf_deltas gf_pixel_deltas(gf_rgba a, gf_rgba b, gf_depth depth)
{
    const double alpha = gf_sample_delta(a.alpha, b.alpha, depth);
    const gf_deltas cover = {alpha, alpha * alpha};
    if (gf_value_of(a.alpha, depth) == 0.0f || gf_value_of(b.alpha, depth) == 0.0f)
        return cover;
    const double red = gf_sample_delta(a.red, b.red, depth);
    const double green = gf_sample_delta(a.green, b.green, depth);
    const double blue = gf_sample_delta(a.blue, b.blue, depth);
    const gf_deltas color = {GF_MAX(GF_MAX(red, green), blue),
                             red * red + green * green + blue * blue};
    return gf_deltas_sum(color, cover);
}

GF_INLINE gf_deltas gf_span_deltas(const uint8_t *a, const uint8_t *b, int from, int to,
                                   gf_storage s)
{
    gf_deltas sum = {0, 0};
    for (int x = from; x < to; x++)
        sum =
            gf_deltas_sum(sum, gf_pixel_deltas(gf_rgba_at(a, x, s), gf_rgba_at(b, x, s), s.depth));
    return sum;
}

GF_INLINE gf_mark gf_exact_mark(const uint8_t *a, const uint8_t *b, int x, gf_exact_args args,
                                gf_storage s)
{
    return gf_span_deltas(a, b, x, x + 1, s).largest > args.limit ? GF_MARK_DIFFERS : GF_MARK_SAME;
}

/* Rows of bytes need not be aligned for doubles. */
GF_INLINE void gf_store_deltas(uint8_t *row, int span, gf_deltas deltas)
{
    memcpy(row + span * sizeof deltas, &deltas, sizeof deltas);
}

GF_END_C

#endif
