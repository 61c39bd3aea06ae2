/* W3C source-over compositing with blend modes: the formulas that every implementation equals. */
#ifndef GF_FILTERS_BLEND_H
#define GF_FILTERS_BLEND_H

#include "core/step.h"

GF_BEGIN_C

typedef enum gf_blend_mode {
    GF_OVER,
    GF_MULTIPLY,
    GF_SCREEN,
    GF_OVERLAY,
    GF_DARKEN,
    GF_LIGHTEN,
    GF_COLOR_DODGE,
    GF_COLOR_BURN,
    GF_HARD_LIGHT,
    GF_SOFT_LIGHT,
    GF_DIFFERENCE,
    GF_EXCLUSION,
} gf_blend_mode;

typedef struct gf_blend_args {
    gf_blend_mode mode;
    float opacity;
    int x, y; /* of the top image's corner */
} gf_blend_args;

/* What the two pixels hold. Constants here specialise the formulas. */
typedef struct gf_blend_kind {
    gf_depth depth;
    int colors;
    bool base_alpha, top_alpha;
    gf_blend_mode mode;
} gf_blend_kind;

GF_DECLARE_KERNELS(gf_blend);

GF_INLINE gf_blend_kind gf_blend_kind_of(gf_shape base, gf_shape top, gf_blend_mode mode)
{
    const gf_blend_kind kind = {base.depth, gf_colors(base.layout), gf_has_alpha(base.layout),
                                gf_has_alpha(top.layout), mode};
    return kind;
}

GF_INLINE double gf_hard_light(double base, double top, double full)
{
    const double twice = 2 * top;
    return twice <= full ? base * twice / full : full - (full - base) * (2 * full - twice) / full;
}

GF_INLINE double gf_soft_light(double base, double top, double full)
{
    const double b = base / full, s = top / full;
    const double lifted = b <= 0.25 ? ((16 * b - 12) * b + 4) * b : sqrt(GF_MAX(b, 0.0));
    return full * (s <= 0.5 ? b - (1 - 2 * s) * b * (1 - b) : b + (2 * s - 1) * (lifted - b));
}

/* The mode's colour, on the samples' own scale and in double, so that it rounds exactly. */
GF_INLINE double gf_mode_color(gf_blend_mode mode, double base, double top, double full)
{
    switch (mode) {
    case GF_MULTIPLY:
        return base * top / full;
    case GF_SCREEN:
        return base + top - base * top / full;
    case GF_OVERLAY:
        return gf_hard_light(top, base, full);
    case GF_DARKEN:
        return GF_MIN(base, top);
    case GF_LIGHTEN:
        return GF_MAX(base, top);
    case GF_COLOR_DODGE:
        return base == 0 ? 0 : top >= full ? full : GF_MIN(full, base * full / (full - top));
    case GF_COLOR_BURN:
        return base >= full ? full : top == 0 ? 0 : full - GF_MIN(full, (full - base) * full / top);
    case GF_HARD_LIGHT:
        return gf_hard_light(base, top, full);
    case GF_SOFT_LIGHT:
        return gf_soft_light(base, top, full);
    case GF_DIFFERENCE:
        return fabs(base - top);
    case GF_EXCLUSION:
        return base + top - 2 * base * top / full;
    default:
        return top;
    }
}

GF_INLINE float gf_mode_value(double color, gf_depth depth)
{
    return depth == GF_F32 ? (float)color : (float)(int)(color + 0.5);
}

/* Gives `from` at 0 and `to` at 1 exactly, even if the other is a float that is not finite. */
GF_INLINE float gf_between(float from, float to, float share, gf_depth depth)
{
    const float mixed = (1.0f - share) * from + share * to;
    return depth != GF_F32 ? mixed : share == 0.0f ? from : share == 1.0f ? to : mixed;
}

/* Lays the samples of `top` over those of `base`, in place. An opacity of 0 changes nothing. */
GF_INLINE void gf_blend_pixel(uint32_t *base, const uint32_t *top, float opacity, gf_blend_kind k)
{
    const float full = gf_full_value(k.depth), unit = 1.0f / full;
    const float top_alpha =
        k.top_alpha ? gf_value_of(top[k.colors], k.depth) * unit * opacity : opacity;
    const float base_alpha = k.base_alpha ? gf_value_of(base[k.colors], k.depth) * unit : 1.0f;
    const float alpha = top_alpha + base_alpha * (1.0f - top_alpha);
    const float share = k.base_alpha ? top_alpha / (alpha == 0.0f ? 1.0f : alpha) : top_alpha;

    for (int c = 0; c < k.colors; c++) {
        const float below = gf_value_of(base[c], k.depth);
        float above = gf_value_of(top[c], k.depth);
        if (k.mode != GF_OVER) {
            const double color = gf_mode_color(k.mode, below, above, full);
            above = gf_between(above, gf_mode_value(color, k.depth), base_alpha, k.depth);
        }
        base[c] = gf_sample_of(gf_between(below, above, share, k.depth), k.depth);
    }
    if (k.base_alpha)
        base[k.colors] = gf_sample_of(alpha * full, k.depth);
}

/* The same from memory to memory. `top` is NULL where there is none. */
GF_INLINE void gf_blend_stored(uint8_t *out, const uint8_t *base, const uint8_t *top, float opacity,
                               gf_blend_kind k)
{
    uint32_t below[4] = {0}, above[4] = {0};
    for (int c = 0; c < k.colors + k.base_alpha; c++)
        below[c] = gf_load(base, c, k.depth);
    if (top) {
        for (int c = 0; c < k.colors + k.top_alpha; c++)
            above[c] = gf_load(top, c, k.depth);
        gf_blend_pixel(below, above, opacity, k);
    }
    for (int c = 0; c < k.colors + k.base_alpha; c++)
        gf_store(out, c, k.depth, below[c]);
}

/* Output pixel (x, y). */
GF_INLINE void gf_blend_at(const gf_view *out, const gf_view *base, const gf_view *top, int x,
                           int y, gf_blend_args args)
{
    const int u = x - args.x, v = y - args.y, offset = x * gf_pixel_bytes(base->shape);
    const bool covered = u >= 0 && u < top->shape.width && v >= 0 && v < top->shape.height;
    gf_blend_stored(gf_row(out, y) + offset, gf_row(base, y) + offset,
                    covered ? gf_row(top, v) + u * gf_pixel_bytes(top->shape) : NULL, args.opacity,
                    gf_blend_kind_of(base->shape, top->shape, args.mode));
}

GF_END_C

#endif
