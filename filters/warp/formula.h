/* The formulas that every implementation of a warp equals. Here, pixel centres are whole numbers.
 */
#ifndef GF_FILTERS_WARP_FORMULA_H
#define GF_FILTERS_WARP_FORMULA_H

#include "filters/resize/resize.h"
#include "filters/warp/warp.h"

GF_BEGIN_C

/* Up to this span, what folds back lies too near the Nyquist frequency to show as moire. */
#define GF_WARP_SHARP 1.28125f

enum {
    GF_WARP_MAX_TAPS = GF_WARP_LANCZOS3,
    GF_WARP_MAX_REACH = 32, /* of the probes along one axis, in input pixels */
};

typedef struct gf_warp_args {
    gf_homography to_input;
    int width, height;            /* of the whole input */
    int in_x, in_y, out_x, out_y; /* the corners of a tile */
    double rounder;               /* 2^(52 - GF_WARP_FRACTION_BITS) */
    int taps;
    bool perspective, shrinks;
    gf_fill fill;
    float fill_terms[4]; /* its gf_warp_term() */
} gf_warp_args;

GF_DECLARE_KERNELS(gf_warp);

typedef struct gf_warp_point {
    double x, y, inverse_w;
} gf_warp_point;

GF_INLINE gf_warp_point gf_warp_project(const gf_warp_args *args, double u, double v,
                                        bool perspective)
{
    const double(*m)[3] = args->to_input.m;
    gf_warp_point p = {m[0][0] * u + (m[0][1] * v + m[0][2]), m[1][0] * u + (m[1][1] * v + m[1][2]),
                       1};
    if (perspective) {
        p.inverse_w = 1 / (m[2][0] * u + (m[2][1] * v + m[2][2]));
        p.x *= p.inverse_w;
        p.y *= p.inverse_w;
    }
    return p;
}

/* The same, but what lies behind the horizon is put far outside. On it, nothing is finite. */
GF_INLINE gf_warp_point gf_warp_locate(const gf_warp_args *args, double u, double v,
                                       bool perspective)
{
    gf_warp_point p = gf_warp_project(args, u, v, perspective);
    p.x = p.inverse_w > 0 ? p.x : -1e9;
    return p;
}

/* The most input pixels over which an edge of the picture fades, on either side of it. */
GF_INLINE float gf_warp_fade(const gf_warp_args *args)
{
    return args->shrinks ? GF_WARP_MAX_REACH : 1;
}

GF_INLINE bool gf_warp_within(const gf_warp_args *args, double x, double y, double margin)
{
    return (x >= -0.5 - margin) & (x < args->width - 0.5 + margin) & (y >= -0.5 - margin) &
           (y < args->height - 0.5 + margin);
}

/* The input's motion for one output pixel across, and one down. */
typedef struct gf_warp_jacobian {
    float xu, yu, xv, yv;
} gf_warp_jacobian;

/* Limited, so that its fourth power is finite. */
GF_INLINE float gf_warp_slope(double numerator, double denominator, double at, double inverse_w)
{
    const float slope = (float)((numerator - at * denominator) * inverse_w);
    return GF_CLAMP(slope, -1e8f, 1e8f);
}

GF_INLINE gf_warp_jacobian gf_warp_derive(const gf_warp_args *args, gf_warp_point p)
{
    const double(*m)[3] = args->to_input.m;
    const gf_warp_jacobian j = {
        gf_warp_slope(m[0][0], m[2][0], p.x, p.inverse_w),
        gf_warp_slope(m[1][0], m[2][0], p.y, p.inverse_w),
        gf_warp_slope(m[0][1], m[2][1], p.x, p.inverse_w),
        gf_warp_slope(m[1][1], m[2][1], p.y, p.inverse_w),
    };
    return j;
}

GF_INLINE float gf_warp_length(float x, float y)
{
    return sqrtf(GF_MAX(x * x + y * y, 1e-30f));
}

/* The share of a span around `at` that lies within a side. */
GF_INLINE float gf_warp_overlap(double at, int side, float span, float fade)
{
    span = GF_MIN(span, 2 * fade);
    const float before = (float)(at + 0.5) / span, after = (float)(side - 0.5 - at) / span;
    const float share = GF_MIN(before, 0.5f) + GF_MIN(after, 0.5f);
    return GF_MAX(share, 0.0f);
}

/* The share of an output pixel that shows the picture. */
GF_INLINE float gf_warp_shown(const gf_warp_args *args, gf_warp_point p, gf_warp_jacobian j)
{
    const float fade = gf_warp_fade(args);
    return gf_warp_overlap(p.x, args->width, gf_warp_length(j.xu, j.xv), fade) *
           gf_warp_overlap(p.y, args->height, gf_warp_length(j.yu, j.yv), fade);
}

/* An output pixel covers an ellipse of the input. This is its matrix, J times J transposed. */
typedef struct gf_warp_ellipse {
    float xx, xy, yy;
} gf_warp_ellipse;

GF_INLINE gf_warp_ellipse gf_warp_ellipse_of(gf_warp_jacobian j)
{
    const gf_warp_ellipse e = {j.xu * j.xu + j.xv * j.xv, j.xu * j.yu + j.xv * j.yv,
                               j.yu * j.yu + j.yv * j.yv};
    return e;
}

/* Whether neither of its axes is longer than GF_WARP_SHARP. */
GF_INLINE bool gf_warp_is_sharp(gf_warp_jacobian j)
{
    const gf_warp_ellipse e = gf_warp_ellipse_of(j);
    const float limit = GF_WARP_SHARP * GF_WARP_SHARP;
    const float x = limit - e.xx, y = limit - e.yy;
    return (x + y >= 0) & (x * y >= e.xy * e.xy);
}

/* Probes lie on a grid of one input pixel along those axes, under tents that end at each reach. */
typedef struct gf_warp_probes {
    float dx, dy; /* the major axis's direction */
    float major, minor;
} gf_warp_probes;

/* It catches up with the span gradually, so that no seam shows where probing starts. */
GF_INLINE float gf_warp_reach(float span, float most)
{
    const float eased = 2 * (span - GF_WARP_SHARP), beyond = GF_MIN(span - 1, eased);
    const float reach =
        1 + 0.5f * (beyond + fabsf(beyond)); /* a maximum here defeats GCC's vectoriser */
    return GF_MIN(reach, most);
}

GF_INLINE gf_warp_probes gf_warp_probes_of(gf_warp_jacobian j, float most)
{
    const gf_warp_ellipse e = gf_warp_ellipse_of(j);
    const float half = 0.5f * (e.xx - e.yy), spread = sqrtf(half * half + e.xy * e.xy);
    const float along = fabsf(half) + spread + 1e-10f, length = gf_warp_length(along, e.xy);
    const float major = sqrtf(0.5f * (e.xx + e.yy) + spread);
    const float minor = fabsf(j.xu * j.yv - j.xv * j.yu) / major;
    most = gf_warp_is_sharp(j) ? 1 : most;
    const gf_warp_probes probes = {(half >= 0 ? along : e.xy) / length,
                                   (half >= 0 ? e.xy : along) / length, gf_warp_reach(major, most),
                                   gf_warp_reach(minor, most)};
    return probes;
}

GF_INLINE float gf_warp_tent(float reach, int k)
{
    return GF_MAX(reach - fabsf((float)k), 0.0f);
}

GF_INLINE double gf_warp_probe_at(double centre, int k, float across, int l, float down)
{
    return centre + ((float)k * across + (float)l * down);
}

/* Positions are rounded to so many bits. With 15, a linear mix of two bytes is exact, and can be
 * done in integers. */
#define GF_WARP_FRACTION_BITS(depth, channels) ((depth) == GF_U8 && (channels) % 2 ? 15 : 23)

/* The pixel at or before a position on one side of a tile, and the fraction beyond it. */
GF_INLINE int gf_warp_split(double at, int corner, int size, double rounder, float *fraction)
{
    at = GF_MAX(at - corner, 0.0);
    at = (GF_MIN(at, size - 1.0) + rounder) - rounder;
    const int whole = (int)at;
    *fraction = (float)(at - whole);
    return whole;
}

GF_INLINE int gf_warp_nearest(double at, int corner, int size, double rounder)
{
    float fraction;
    return gf_warp_split(at + 0.5, corner, size, rounder, &fraction);
}

/* Among the taps, the index of that pixel. */
GF_INLINE int gf_warp_centre(int taps)
{
    return (taps - 1) / 2;
}

/* sinc(d) sinc(d/3) within 1e-6: its zeros, times a fitted polynomial. */
GF_INLINE float gf_warp_lanczos(float d)
{
    const float z = d * d, coefficients[] = {-4.62445984e-11f, 2.53354493e-09f,  -7.11385582e-08f,
                                             1.35878645e-06f,  -1.88023532e-05f, 1.81882264e-04f,
                                             -1.09716225e-03f, 3.08641954e-03f};
    float fit = coefficients[0];
    for (int i = 1; i < GF_COUNT(coefficients); i++)
        fit = fit * z + coefficients[i];
    return (1 - z) * (4 - z) * ((9 - z) * (9 - z)) * fit;
}

/* The centre's weight is whatever makes the sum 1, and is never used. */
GF_INLINE void gf_warp_weights(float *weight, float t, int taps)
{
    if (taps == GF_WARP_LINEAR) {
        weight[1] = t;
    } else if (taps == GF_WARP_CUBIC) { /* Catmull-Rom */
        weight[0] = t * (t * (1 - 0.5f * t) - 0.5f);
        weight[2] = t * (t * (2 - 1.5f * t) + 0.5f);
        weight[3] = t * t * (0.5f * t - 0.5f);
    } else {
        float sum = 0;
        for (int i = 0; i < GF_WARP_LANCZOS3; i++)
            sum += weight[i] = gf_warp_lanczos(t - (float)(i - 2));
        const float scale = 1 / sum;
        for (int i = 0; i < GF_WARP_LANCZOS3; i++)
            weight[i] *= scale;
    }
}

/*
 * Differences from the centre are weighted, so a flat area stays exactly flat. The values may all
 * be raised by `bias`, if that is exact.
 */
GF_INLINE float gf_warp_mix(const float *value, float bias, const float *weight, int taps)
{
    const int centre = gf_warp_centre(taps);
    float sum = value[centre] - bias;
    for (int i = 0; i < taps; i++)
        if (i != centre)
            sum += weight[i] * (value[i] - value[centre]);
    return sum;
}

/* As in a resize, what is mixed with alpha is coverage, and colour times coverage. */
GF_INLINE float gf_warp_term(float value, float last, int c, gf_depth depth, int channels)
{
    if (channels % 2)
        return value;
    const float coverage = gf_coverage(last, depth);
    return c == channels - 1 ? coverage : gf_covered(value, coverage, depth);
}

GF_INLINE float gf_warp_load_term(const void *pixel, int c, gf_depth depth, int channels)
{
    return gf_warp_term(gf_load_value(pixel, c, depth), gf_load_value(pixel, channels - 1, depth),
                        c, depth, channels);
}

GF_INLINE float gf_warp_fade_in(float term, float fill, float shown)
{
    return shown < 1 ? fill + shown * (term - fill) : term;
}

/* Channel `c`, from its mixed term and that of the last channel. */
GF_INLINE uint32_t gf_warp_sample(float term, float last, int c, gf_depth depth, int channels)
{
    if (channels % 2 == 0)
        term = c == channels - 1 ? term * gf_full_value(depth) : gf_uncovered(term, last, depth);
    return gf_sample_of(term, depth);
}

GF_INLINE void gf_warp_interpolate(float *terms, const gf_view *in, const gf_warp_args *args,
                                   double x, double y, gf_depth depth, int channels, int taps)
{
    const int width = in->shape.width, height = in->shape.height;
    const int bytes = channels * gf_sample_bytes(depth);
    float tx, ty, wx[GF_WARP_MAX_TAPS], wy[GF_WARP_MAX_TAPS], rows[4][GF_WARP_MAX_TAPS];
    const int left = gf_warp_split(x, args->in_x, width, args->rounder, &tx) - gf_warp_centre(taps);
    const int top = gf_warp_split(y, args->in_y, height, args->rounder, &ty) - gf_warp_centre(taps);
    gf_warp_weights(wx, tx, taps);
    gf_warp_weights(wy, ty, taps);
    for (int j = 0; j < taps; j++) {
        const uint8_t *row = gf_row(in, GF_CLAMP(top + j, 0, height - 1));
        for (int c = 0; c < channels; c++) {
            float values[GF_WARP_MAX_TAPS];
            for (int i = 0; i < taps; i++)
                values[i] = gf_warp_load_term(row + GF_CLAMP(left + i, 0, width - 1) * bytes, c,
                                              depth, channels);
            rows[c][j] = gf_warp_mix(values, 0, wx, taps);
        }
    }
    for (int c = 0; c < channels; c++)
        terms[c] = gf_warp_mix(rows[c], 0, wy, taps);
}

/* The probes' weighted mean, again by their differences from the one at the centre. */
GF_INLINE void gf_warp_average(float *terms, const gf_view *in, const gf_warp_args *args,
                               gf_warp_point p, gf_warp_jacobian j, gf_depth depth, int channels,
                               int taps)
{
    const gf_warp_probes g = gf_warp_probes_of(j, gf_warp_fade(args));
    float sums[4] = {0}, total = g.major * g.minor;
    gf_warp_interpolate(terms, in, args, p.x, p.y, depth, channels, taps);
    if (total == 1)
        return;
    for (int l = -(int)g.minor; l <= (int)g.minor; l++) {
        for (int k = -(int)g.major; k <= (int)g.major; k++) {
            const float weight = gf_warp_tent(g.major, k) * gf_warp_tent(g.minor, l);
            if (weight == 0 || (k == 0 && l == 0))
                continue;
            float probe[4];
            gf_warp_interpolate(probe, in, args, gf_warp_probe_at(p.x, k, g.dx, l, -g.dy),
                                gf_warp_probe_at(p.y, k, g.dy, l, g.dx), depth, channels, taps);
            for (int c = 0; c < channels; c++)
                sums[c] += weight * (probe[c] - terms[c]);
            total += weight;
        }
    }
    for (int c = 0; c < channels; c++)
        terms[c] += sums[c] / total;
}

/* The samples of the pixel at (u, v) of the output, or of its tile. */
GF_INLINE void gf_warp_pixel(uint32_t *samples, const gf_view *in, const gf_warp_args *args, int u,
                             int v, gf_depth depth, int channels, int taps)
{
    const gf_warp_point p =
        gf_warp_locate(args, u + args->out_x, v + args->out_y, args->perspective);
    for (int c = 0; c < channels; c++)
        samples[c] = gf_load(&args->fill, c, depth);
    if (!gf_warp_within(args, p.x, p.y, taps == GF_WARP_NEAREST ? 0 : gf_warp_fade(args)))
        return;
    if (taps == GF_WARP_NEAREST) {
        const uint8_t *row =
            gf_row(in, gf_warp_nearest(p.y, args->in_y, in->shape.height, args->rounder));
        const int x = gf_warp_nearest(p.x, args->in_x, in->shape.width, args->rounder);
        for (int c = 0; c < channels; c++)
            samples[c] = gf_load(row, x * channels + c, depth);
        return;
    }
    const gf_warp_jacobian j = gf_warp_derive(args, p);
    const float shown = gf_warp_shown(args, p, j);
    if (shown == 0)
        return;
    float terms[4];
    gf_warp_average(terms, in, args, p, j, depth, channels, taps);
    for (int c = 0; c < channels; c++)
        terms[c] = gf_warp_fade_in(terms[c], args->fill_terms[c], shown);
    for (int c = 0; c < channels; c++)
        samples[c] = gf_warp_sample(terms[c], terms[channels - 1], c, depth, channels);
}

GF_END_C

#endif
