/*
 * The verdicts of pixelmatch 5.3. Its arithmetic is JavaScript's, so this is all in doubles and in
 * its order of evaluation: whether two pixels have the same Y can hang on the last bit.
 */
#ifndef GF_FILTERS_COMPARE_YIQ_H
#define GF_FILTERS_COMPARE_YIQ_H

#include "filters/compare/metric.h"
#include "filters/compare/pixels.h"

GF_BEGIN_C

typedef struct gf_yiq_args {
    double limit; /* of the squared distance */
    bool excuses; /* antialiasing */
} gf_yiq_args;

GF_DECLARE_KERNELS(gf_yiq);

typedef struct gf_yiq {
    double y, i, q;
} gf_yiq;

GF_INLINE double gf_on_white(uint32_t color, uint32_t alpha, gf_depth depth)
{
    const double level = depth == GF_U8 ? (double)(int)color : gf_level_of(color, depth);
    return alpha == gf_full_sample(depth)
               ? level
               : 255 + (level - 255) * ((double)gf_level_of(alpha, depth) / 255);
}

GF_INLINE gf_yiq gf_yiq_of(gf_rgba p, gf_depth depth)
{
    const double r = gf_on_white(p.red, p.alpha, depth), g = gf_on_white(p.green, p.alpha, depth),
                 b = gf_on_white(p.blue, p.alpha, depth);
    const gf_yiq color = {r * 0.29889531 + g * 0.58662247 + b * 0.11448223,
                          r * 0.59597799 - g * 0.27417610 - b * 0.32180189,
                          r * 0.21147017 - g * 0.52261711 + b * 0.31114694};
    return color;
}

GF_INLINE double gf_yiq_distance(gf_yiq a, gf_yiq b)
{
    const double y = a.y - b.y, i = a.i - b.i, q = a.q - b.q;
    return 0.5053 * y * y + 0.299 * i * i + 0.1957 * q * q;
}

/* A pixel and its neighbours, bounds included. */
typedef struct gf_block {
    int left, top, right, bottom;
    int alike; /* the image's border counts as one neighbour that is like the pixel */
} gf_block;

GF_INLINE gf_block gf_block_around(int x, int y, gf_shape shape)
{
    const int last_x = shape.width - 1, last_y = shape.height - 1;
    const gf_block block = {GF_MAX(x - 1, 0), GF_MAX(y - 1, 0), GF_MIN(x + 1, last_x),
                            GF_MIN(y + 1, last_y), x == 0 || y == 0 || x == last_x || y == last_y};
    return block;
}

/* Whether three or more of a pixel's neighbours are identical to it. */
GF_INLINE bool gf_is_flat(const gf_view *image, int x, int y, gf_storage s)
{
    const gf_block block = gf_block_around(x, y, image->shape);
    const gf_rgba centre = gf_rgba_at(gf_row(image, y), x, s);
    int alike = block.alike - 1; /* the pixel itself is among those counted */
    for (int v = block.top; v <= block.bottom; v++)
        for (int u = block.left; u <= block.right; u++)
            alike += gf_identical(gf_rgba_at(gf_row(image, v), u, s), centre);
    return alike >= 3;
}

/* Whether a pixel lies on a slope, of which one end is flat in both images. */
GF_INLINE bool gf_is_antialiased(const gf_view *image, const gf_view *other, int x, int y,
                                 gf_storage s)
{
    const gf_block block = gf_block_around(x, y, image->shape);
    const double centre = gf_yiq_of(gf_rgba_at(gf_row(image, y), x, s), s.depth).y;
    struct {
        double step;
        int x, y;
    } darkest = {0, 0, 0}, brightest = darkest;
    int alike = block.alike;
    for (int u = block.left; u <= block.right; u++) {
        for (int v = block.top; v <= block.bottom; v++) {
            const double step = gf_yiq_of(gf_rgba_at(gf_row(image, v), u, s), s.depth).y - centre;
            if (step == 0 && (u != x || v != y) && ++alike > 2)
                return false;
            if (step < darkest.step)
                darkest.step = step, darkest.x = u, darkest.y = v;
            if (step > brightest.step)
                brightest.step = step, brightest.x = u, brightest.y = v;
        }
    }
    if (darkest.step == 0 || brightest.step == 0)
        return false;
    for (int end = 0; end < 2; end++) {
        const int u = end ? brightest.x : darkest.x, v = end ? brightest.y : darkest.y;
        if (gf_is_flat(image, u, v, s) && gf_is_flat(other, u, v, s))
            return true;
    }
    return false;
}

GF_INLINE gf_mark gf_yiq_mark(const gf_view *a, const gf_view *b, int x, int y, gf_yiq_args args,
                              gf_storage s)
{
    const gf_rgba p = gf_rgba_at(gf_row(a, y), x, s), q = gf_rgba_at(gf_row(b, y), x, s);
    if (gf_identical(p, q) ||
        gf_yiq_distance(gf_yiq_of(p, s.depth), gf_yiq_of(q, s.depth)) <= args.limit)
        return GF_MARK_SAME;
    for (int turn = 0; args.excuses && turn < 2; turn++)
        if (gf_is_antialiased(turn ? b : a, turn ? a : b, x, y, s))
            return GF_MARK_EXCUSED;
    return GF_MARK_DIFFERS;
}

GF_END_C

#endif
