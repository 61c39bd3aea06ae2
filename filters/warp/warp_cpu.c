/*
 * A run of pixels goes through short loops over arrays, each of which vectorises. Runs are taken
 * down a block of rows and then across, so the input that they share stays in the cache.
 */
#include "filters/warp/run.h"

GF_INLINE void locate(run *r, int u, int v, bool perspective)
{
    for (int i = 0; i < RUN; i++) {
        const gf_warp_point p = gf_warp_locate(&r->args, u + i, v, perspective);
        r->x[i] = p.x;
        r->y[i] = p.y;
        r->inverse_w[i] = p.inverse_w;
    }
}

/* A whole number that is added to 1.5 * 2^52 stands in the low bits of the sum. */
GF_INLINE void store_offsets(int64_t *to, doubles offsets)
{
    const doubles magic = (doubles){0} + 0x1.8p52;
    *(longs *)to = (longs)(offsets + magic) - (longs)magic;
}

static void split(run *restrict r, const double *x, const double *y, double offset)
{
    places *at = &r->at;
    for (int i = 0; i < RUN; i++) {
        at->x[i] = gf_warp_split(x[i] + offset, r->args.in_x, r->in.shape.width, r->args.rounder,
                                 &at->tx[i]);
        at->y[i] = gf_warp_split(y[i] + offset, r->args.in_y, r->in.shape.height, r->args.rounder,
                                 &at->ty[i]);
    }
    int inside = 1;
    for (int i = 0; i < RUN; i++)
        inside &= is_inside(r, at->x[i], at->y[i]);
    at->inside = inside;
    const double stride = (double)r->in.stride, bytes = gf_pixel_bytes(r->in.shape);
    for (int i = 0; i < RUN; i += LANES / 2) {
        const doubles left = __builtin_convertvector(*(const narrow_words *)&at->x[i], doubles);
        const doubles top = __builtin_convertvector(*(const narrow_words *)&at->y[i], doubles);
        store_offsets(&at->offset[i], top * stride + left * bytes);
    }
}

/* With a pixel to spare, for the rounding of the points between two such. */
static bool is_well_inside(const run *r, gf_warp_point p)
{
    const double x = p.x - r->args.in_x, y = p.y - r->args.in_y;
    return x >= MARGIN + 1 && x < r->in.shape.width - r->load_pixels - 2 && y >= MARGIN + 1 &&
           y < r->in.shape.height - MARGIN - 2;
}

GF_INLINE doubles whole_part(doubles x)
{
#ifdef __AVX2__
    return _mm256_floor_pd(x);
#else
    return (doubles){(int)x[0], (int)x[1]};
#endif
}

GF_INLINE void store_fractions(float *to, doubles x)
{
    typedef float narrow __attribute__((vector_size(sizeof x / 2), may_alias));
    *(narrow *)to = __builtin_convertvector(x, narrow);
}

/* Most runs have both ends inside, and are located and split without tests. False for the others.
 */
GF_INLINE bool split_inside(run *r, int u, int v, bool nearest, bool perspective)
{
    if (!is_well_inside(r, gf_warp_locate(&r->args, u, v, perspective)) ||
        !is_well_inside(r, gf_warp_locate(&r->args, u + RUN - 1, v, perspective)))
        return false;
    const gf_homography h = r->args.to_input;
    const double bytes = gf_pixel_bytes(r->in.shape), stride = (double)r->in.stride;
    const double origin = r->args.in_y * stride + r->args.in_x * bytes, rounder = r->args.rounder;
    doubles across;
    for (int i = 0; i < LANES / 2; i++)
        across[i] = u + i;
    for (int i = 0; i < RUN; i += LANES / 2, across += LANES / 2.0) {
        doubles x = h.m[0][0] * across + (h.m[0][1] * v + h.m[0][2]);
        doubles y = h.m[1][0] * across + (h.m[1][1] * v + h.m[1][2]);
        if (perspective) {
            const doubles inverse_w = 1 / (h.m[2][0] * across + (h.m[2][1] * v + h.m[2][2]));
            x *= inverse_w;
            y *= inverse_w;
        }
        x = ((nearest ? x + 0.5 : x) + rounder) - rounder;
        y = ((nearest ? y + 0.5 : y) + rounder) - rounder;
        const doubles left = whole_part(x), top = whole_part(y);
        store_offsets(&r->at.offset[i], top * stride + (left * bytes - origin));
        if (!nearest) {
            store_fractions(&r->at.tx[i], x - left);
            store_fractions(&r->at.ty[i], y - top);
        }
    }
    return r->at.inside = true;
}

/* Hardware does not foresee slanted reads, so ask for those of the run to the right. */
static void prefetch_next(const run *r)
{
    const int64_t *offset = r->at.offset, ahead = offset[RUN - 1] - offset[0];
    const ptrdiff_t below = r->args.taps / 2 * r->in.stride;
    for (int i = 0; i < RUN; i += 8)
        __builtin_prefetch(r->in.data + (offset[i] + ahead + below), 0, 2);
}

GF_INLINE gf_warp_jacobian jacobian_at(const run *r, int i)
{
    return gf_warp_derive(&r->args, (gf_warp_point){r->x[i], r->y[i], r->inverse_w[i]});
}

static bool is_sharp(const run *r)
{
    int sharp = 1;
    for (int i = 0; i < RUN; i++)
        sharp &= gf_warp_is_sharp(jacobian_at(r, i));
    return sharp;
}

static bool any_within(const run *r, double margin)
{
    int64_t within = 0;
    for (int i = 0; i < RUN; i++)
        within += gf_warp_within(&r->args, r->x[i], r->y[i], margin);
    return within > 0;
}

/* Pixels that do not show are moved to where they are quick to make. */
static void find_shown(run *r)
{
    const double fade = gf_warp_fade(&r->args);
    const int middle_x = r->args.in_x + r->in.shape.width / 2,
              middle_y = r->args.in_y + r->in.shape.height / 2;
    for (int i = 0; i < RUN; i++)
        r->shown[i] =
            gf_warp_shown(&r->args, (gf_warp_point){r->x[i], r->y[i], 0}, jacobian_at(r, i));
    for (int i = 0; i < RUN; i++) {
        if (i < r->count && r->shown[i] != 0 && gf_warp_within(&r->args, r->x[i], r->y[i], fade))
            continue;
        r->shown[i] = 0;
        r->x[i] = middle_x;
        r->y[i] = middle_y;
        r->inverse_w[i] = 0;
    }
}

/* How many probes on either side of the centre have any weight. */
static int probe_radius(const float *reach)
{
    uint32_t most = 0; /* positive floats are in the order of their bits */
    for (int i = 0; i < RUN; i++)
        most = GF_MAX(most, gf_float_bits(reach[i]));
    return (int)ceilf(gf_bits_float(most)) - 1;
}

/* The rest of gf_warp_average(), once the terms are those of the centres. */
static void add_probes(run *r)
{
    const int channels = gf_channels(r->in.shape.layout);
    run_floats dx, dy, major, minor;
    run_floats sums[4] = {{0}}, probe[4] = {{0}}, total, weight;
    for (int i = 0; i < RUN; i++) {
        const gf_warp_probes g = gf_warp_probes_of(jacobian_at(r, i), GF_WARP_MAX_REACH);
        dx[i] = g.dx;
        dy[i] = g.dy;
        major[i] = g.major;
        minor[i] = g.minor;
        total[i] = major[i] * minor[i];
    }
    const int across = probe_radius(major), down = probe_radius(minor);
    for (int l = -down; l <= down; l++) {
        for (int k = -across; k <= across; k++) {
            if (k == 0 && l == 0)
                continue;
            double x[RUN], y[RUN];
            for (int i = 0; i < RUN; i++) {
                x[i] = gf_warp_probe_at(r->x[i], k, dx[i], l, -dy[i]);
                y[i] = gf_warp_probe_at(r->y[i], k, dy[i], l, dx[i]);
                weight[i] = gf_warp_tent(major[i], k) * gf_warp_tent(minor[i], l);
                total[i] += weight[i];
            }
            split(r, x, y, 0);
            GF_ISA_NAME(gf_warp_mix_run)(probe, r);
            for (int c = 0; c < channels; c++)
                for (int i = 0; i < RUN; i++)
                    sums[c][i] += weight[i] != 0 ? weight[i] * (probe[c][i] - r->terms[c][i]) : 0;
        }
    }
    for (int c = 0; c < channels; c++)
        for (int i = 0; i < RUN; i++)
            r->terms[c][i] =
                total[i] == 1 ? r->terms[c][i] : r->terms[c][i] + sums[c][i] / total[i];
}

/* Writes a whole run. */
static void mix_run(uint8_t *to, run *r)
{
    const int channels = gf_channels(r->in.shape.layout), bytes = gf_pixel_bytes(r->in.shape);
    const bool sharp = !r->args.shrinks || is_sharp(r), plain = sharp && r->at.inside;
    if (!plain) {
        find_shown(r);
        split(r, r->x, r->y, 0);
    }
    GF_ISA_NAME(gf_warp_mix_run)(r->terms, r);
    if (!sharp)
        add_probes(r);
    for (int c = 0; !plain && c < channels; c++)
        for (int i = 0; i < RUN; i++)
            r->terms[c][i] = gf_warp_fade_in(r->terms[c][i], r->args.fill_terms[c], r->shown[i]);
    GF_ISA_NAME(gf_warp_store_run)(to, r);
    for (int i = 0; !plain && i < r->count; i++)
        if (r->shown[i] == 0)
            memcpy(to + i * bytes, r->fill, bytes);
}

GF_INLINE void pick_pixels(uint8_t *restrict to, const run *r, gf_depth depth, int channels)
{
    const ptrdiff_t bytes = channels * gf_sample_bytes(depth);
    const uint8_t *data = r->in.data;
    int i = 0;
    if (r->at.inside) { /* but for the last, a copy may be a sample too long */
        GF_UNROLL(4)
        for (const int most = r->count - 1; i < most; i++)
            memcpy(to + i * bytes, data + r->at.offset[i], channels == 3 ? bytes / 3 * 4 : bytes);
    }
    for (; i < r->count; i++) {
        const bool shown = r->at.inside || gf_warp_within(&r->args, r->x[i], r->y[i], 0);
        memcpy(to + i * bytes, shown ? data + r->at.offset[i] : r->fill, bytes);
    }
}

GF_INLINE void pick_run(uint8_t *to, const run *r, gf_depth depth)
{
    GF_WITH_CHANNELS(gf_channels(r->in.shape.layout), pick_pixels, to, r, depth);
}

GF_INLINE void place_run(run *r, int u, int v, bool nearest)
{
    const bool perspective = r->args.perspective;
    const bool inside =
        perspective ? split_inside(r, u, v, nearest, true) : split_inside(r, u, v, nearest, false);
    if (inside && !r->args.shrinks)
        return;
    if (perspective)
        locate(r, u, v, true);
    else
        locate(r, u, v, false);
    if (!inside)
        split(r, r->x, r->y, nearest ? 0.5 : 0);
}

static void make_run(uint8_t *to, run *r, int u, int v)
{
    const size_t bytes = (size_t)r->count * gf_pixel_bytes(r->in.shape);
    const bool nearest = r->args.taps == GF_WARP_NEAREST;
    if (nearest)
        place_run(r, u, v, true);
    else
        place_run(r, u, v, false);
    if (!r->at.inside && !any_within(r, gf_warp_fade(&r->args))) {
        memcpy(to, r->fill, bytes);
        return;
    }
    prefetch_next(r);
    for (size_t i = 0; i < bytes; i += 64)
        __builtin_prefetch(to + bytes + i, 1, 2);

    uint8_t whole[sizeof r->fill];
    if (nearest)
        GF_WITH_DEPTH(r->in.shape.depth, pick_run, to, r);
    else
        mix_run(r->count == RUN ? to : whole, r);
    if (!nearest && r->count < RUN)
        memcpy(to, whole, bytes);
}

void GF_ISA_NAME(gf_warp_cpu)(const gf_call *call)
{
    const gf_view *out = &call->out;
    const int bytes = gf_pixel_bytes(out->shape);
    run r = {.args = *(const gf_warp_args *)call->step->args, .in = call->in};
    r.load_pixels = GF_MAX(GF_DIV_UP(GF_ROUND_UP(r.args.taps * bytes, 16), bytes), MARGIN);
    for (int i = 0; i < RUN; i++)
        memcpy(r.fill + i * bytes, &r.args.fill, bytes);

    for (int top = out->top; top < out->bottom; top += BLOCK_ROWS) {
        for (int u = 0; u < out->shape.width; u += RUN) {
            r.count = GF_MIN(out->shape.width - u, RUN);
            for (int v = top; v < GF_MIN(top + BLOCK_ROWS, out->bottom); v++)
                make_run(gf_row(out, v) + u * bytes, &r, u + r.args.out_x, v + r.args.out_y);
        }
    }
}
