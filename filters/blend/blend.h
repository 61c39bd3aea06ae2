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

/* How much of the result's colour is the top's. Only floats need the division's exact 1. */
GF_INLINE float gf_top_share(float top_alpha, float alpha, gf_depth depth)
{
    if (depth == GF_F32)
        return top_alpha / (alpha == 0.0f ? 1.0f : alpha);
    return top_alpha * (1.0f / (alpha > 1e-30f ? alpha : 1.0f));
}

/* Lays the values of `top` over those of `base`, in place. An opacity of 0 changes nothing. */
GF_INLINE void gf_blend_pixel(float *base, const float *top, float opacity, gf_blend_kind k)
{
    const float full = gf_full_value(k.depth), unit = 1.0f / full;
    const float top_alpha = k.top_alpha ? top[k.colors] * unit * opacity : opacity;
    const float base_alpha = k.base_alpha ? base[k.colors] * unit : 1.0f;
    const float alpha = top_alpha + base_alpha * (1.0f - top_alpha);
    const float share = k.base_alpha ? gf_top_share(top_alpha, alpha, k.depth) : top_alpha;

    for (int c = 0; c < k.colors; c++) {
        float above = top[c];
        if (k.mode != GF_OVER) {
            const double color = gf_mode_color(k.mode, base[c], above, full);
            above = gf_between(above, gf_mode_value(color, k.depth), base_alpha, k.depth);
        }
        base[c] = gf_between(base[c], above, share, k.depth);
    }
    if (k.base_alpha)
        base[k.colors] = alpha * full;
}

/* Output pixel (x, y). */
GF_INLINE void gf_blend_at(const gf_view *out, const gf_view *base, const gf_view *top, int x,
                           int y, gf_blend_args args)
{
    const gf_blend_kind k = gf_blend_kind_of(base->shape, top->shape, args.mode);
    const int channels = gf_channels(base->shape.layout), u = x - args.x, v = y - args.y;
    const int bytes = gf_pixel_bytes(base->shape);
    if (u < 0 || u >= top->shape.width || v < 0 || v >= top->shape.height) {
        memcpy(gf_row(out, y) + x * bytes, gf_row(base, y) + x * bytes, bytes);
        return;
    }
    float below[4] = {0}, above[4] = {0};
    for (int c = 0; c < channels; c++)
        below[c] = gf_load_value(gf_row(base, y), x * channels + c, k.depth);
    for (int c = 0; c < k.colors + k.top_alpha; c++)
        above[c] = gf_load_value(gf_row(top, v), u * (k.colors + k.top_alpha) + c, k.depth);
    gf_blend_pixel(below, above, args.opacity, k);
    for (int c = 0; c < channels; c++)
        gf_store_value(gf_row(out, y), x * channels + c, k.depth, below[c]);
}

GF_END_C

#endif
