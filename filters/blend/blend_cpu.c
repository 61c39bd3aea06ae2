/*
 * Where the images overlap, a few hundred pixels at a time are spread into float planes. The
 * formula of gf_blend_pixel() then becomes a series of simple loops, whatever the layouts and mode.
 */
#include "filters/blend/blend.h"

enum { BATCH = 256 };

typedef struct planes {
    _Alignas(64) float v[4][BATCH];
} planes;

GF_INLINE void load_channels(planes *restrict p, const uint8_t *row, int count, gf_depth depth,
                             int channels)
{
    for (int x = 0; x < count; x++)
        for (int c = 0; c < channels; c++)
            p->v[c][x] = gf_load_value(row, x * channels + c, depth);
}

GF_INLINE void store_channels(const planes *p, uint8_t *restrict row, int count, gf_depth depth,
                              int channels)
{
    for (int x = 0; x < count; x++)
        for (int c = 0; c < channels; c++)
            gf_store_value(row, x * channels + c, depth, p->v[c][x]);
}

GF_INLINE void load_planes(planes *p, const uint8_t *row, int count, int channels, gf_depth depth)
{
    GF_WITH_CHANNELS(channels, load_channels, p, row, count, depth);
}

static void load(planes *p, const uint8_t *row, int count, int channels, gf_depth depth)
{
    GF_WITH_DEPTH(depth, load_planes, p, row, count, channels);
}

GF_INLINE void mode_plane(double *color, const float *below, const float *above, int count,
                          gf_depth depth, gf_blend_mode mode)
{
    const double full = gf_full_value(depth);
    for (int x = 0; x < count; x++)
        color[x] = gf_mode_color(mode, below[x], above[x], full);
}

static void mode_colors(double *color, const float *below, const float *above, int count,
                        gf_blend_mode mode, gf_depth depth)
{
#define MODE(name)                                                                                 \
    case name:                                                                                     \
        mode_plane(color, below, above, count, depth, name);                                       \
        break

    switch (mode) {
        MODE(GF_MULTIPLY);
        MODE(GF_SCREEN);
        MODE(GF_OVERLAY);
        MODE(GF_DARKEN);
        MODE(GF_LIGHTEN);
        MODE(GF_COLOR_DODGE);
        MODE(GF_COLOR_BURN);
        MODE(GF_HARD_LIGHT);
        MODE(GF_SOFT_LIGHT);
        MODE(GF_DIFFERENCE);
        MODE(GF_EXCLUSION);
    case GF_OVER:
        break;
    }
#undef MODE
}

GF_INLINE void blend_batch(uint8_t *out, const uint8_t *base_row, const uint8_t *top_row, int count,
                           float opacity, gf_blend_kind k, gf_depth depth)
{
    const float full = gf_full_value(depth), unit = 1.0f / full;
    planes base, top;
    float base_alpha[BATCH], share[BATCH];
    double color[BATCH];
    load(&base, base_row, count, k.colors + k.base_alpha, depth);
    load(&top, top_row, count, k.colors + k.top_alpha, depth);

    for (int x = 0; x < count; x++) {
        share[x] = k.top_alpha ? top.v[k.colors][x] * unit * opacity : opacity;
        base_alpha[x] = k.base_alpha ? base.v[k.colors][x] * unit : 1.0f;
    }
    for (int x = 0; k.base_alpha && x < count; x++) {
        const float alpha = share[x] + base_alpha[x] * (1.0f - share[x]);
        share[x] = gf_top_share(share[x], alpha, depth);
        base.v[k.colors][x] = alpha * full;
    }
    for (int c = 0; c < k.colors; c++) {
        mode_colors(color, base.v[c], top.v[c], count, k.mode, depth);
        for (int x = 0; k.mode != GF_OVER && x < count; x++)
            top.v[c][x] =
                gf_between(top.v[c][x], gf_mode_value(color[x], depth), base_alpha[x], depth);
        for (int x = 0; x < count; x++)
            base.v[c][x] = gf_between(base.v[c][x], top.v[c][x], share[x], depth);
    }
    GF_WITH_CHANNELS(k.colors + k.base_alpha, store_channels, &base, out, count, depth);
}

void GF_ISA_NAME(gf_blend_cpu)(const gf_call *call)
{
    const gf_blend_args *args = call->step->args;
    const gf_shape base = call->in.shape, top = call->with.shape;
    const gf_blend_kind kind = gf_blend_kind_of(base, top, args->mode);
    const size_t bytes = gf_pixel_bytes(base);

    for (int y = call->out.top; y < call->out.bottom; y++) {
        const uint8_t *in = gf_row(&call->in, y);
        uint8_t *out = gf_row(&call->out, y);
        const bool covered = y >= args->y && y < args->y + top.height;
        const int left = GF_CLAMP(args->x, 0, base.width);
        const int right = covered ? GF_CLAMP(args->x + top.width, 0, base.width) : left;

        memcpy(out, in, left * bytes);
        for (int x = left; x < right; x += BATCH)
            GF_WITH_DEPTH(base.depth, blend_batch, out + x * bytes, in + x * bytes,
                          gf_row(&call->with, y - args->y) + (x - args->x) * gf_pixel_bytes(top),
                          GF_MIN(BATCH, right - x), args->opacity, kind);
        memcpy(out + right * bytes, in + right * bytes, (base.width - right) * bytes);
    }
}
