/*
 * A run of pixels goes through short loops over arrays, each of which vectorises. Runs are taken
 * down a block of rows and then across, so the input that they share stays in the cache.
 */
#include "core/unroll.h"
#include "filters/warp/formula.h"

#ifdef __AVX2__
#include <immintrin.h>
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

enum {
    RUN = 64,
    BLOCK_ROWS = 32,
    MARGIN = GF_WARP_MAX_TAPS / 2,
    WINDOW_PITCH = GF_WARP_MAX_TAPS * 16, /* a row of the widest taps, in whole loads */
};

typedef float floats __attribute__((vector_size(4 * LANES), may_alias));
typedef int words __attribute__((vector_size(4 * LANES)));
typedef float run_floats[RUN] __attribute__((aligned(64)));

/* Positions in the input, as gf_warp_split() gives them. */
typedef struct places {
    run_floats tx, ty;
    int x[RUN], y[RUN];
    bool inside; /* all are so far from the edges that only the picture shows, and loads are safe */
} places;

typedef struct run {
    places at;
    run_floats wx[GF_WARP_MAX_TAPS], wy[GF_WARP_MAX_TAPS];
    run_floats terms[4], shown;
    double x[RUN], y[RUN], inverse_w[RUN];
    gf_warp_args args;
    gf_view in;
    int count;       /* of pixels that are wanted; the others are harmless */
    int load_pixels; /* that the loads of a row of taps reach, and at least MARGIN */
    uint8_t fill[RUN * sizeof(gf_fill)];
} run;

GF_INLINE void locate(run *r, int u, int v, bool perspective)
{
    for (int i = 0; i < RUN; i++) {
        const gf_warp_point p = gf_warp_locate(&r->args, u + i, v, perspective);
        r->x[i] = p.x;
        r->y[i] = p.y;
        r->inverse_w[i] = p.inverse_w;
    }
}

GF_INLINE bool is_inside(const run *r, int x, int y)
{
    return (x >= MARGIN) & (x < r->in.shape.width - r->load_pixels) & (y >= MARGIN) &
           (y < r->in.shape.height - MARGIN);
}

static void split(run *restrict r, const double *x, const double *y, double offset)
{
    places *at = &r->at;
    for (int i = 0; i < RUN; i++) {
        at->x[i] = gf_warp_split(x[i] + offset, r->args.in_x, r->in.shape.width, &at->tx[i]);
        at->y[i] = gf_warp_split(y[i] + offset, r->args.in_y, r->in.shape.height, &at->ty[i]);
    }
    int inside = 1;
    for (int i = 0; i < RUN; i++)
        inside &= is_inside(r, at->x[i], at->y[i]);
    at->inside = inside;
}

/* Hardware does not foresee slanted reads, so ask for those of the run to the right. */
static void prefetch_next(const run *r)
{
    const places *at = &r->at;
    const ptrdiff_t bytes = gf_pixel_bytes(r->in.shape), stride = r->in.stride;
    const int across = at->x[RUN - 1] - at->x[0], down = at->y[RUN - 1] - at->y[0];
    for (int i = 0; i < RUN; i += 8)
        __builtin_prefetch(
            r->in.data + (at->y[i] + down + 1) * stride + (at->x[i] + across) * bytes, 0, 2);
}

GF_INLINE void find_weights(run_floats *restrict weights, const float *fractions, int taps)
{
    for (int i = 0; i < RUN; i++) {
        float weight[GF_WARP_MAX_TAPS];
        gf_warp_weights(weight, fractions[i], taps);
        GF_UNROLL(6)
        for (int k = 0; k < taps; k++)
            if (k != gf_warp_centre(taps))
                weights[k][i] = weight[k];
    }
}

/* Word `k` of each lane's address goes to that lane of to[k]. It loads 8 bytes, or multiples of 16.
 */
GF_INLINE void load_words(words *to, const uint8_t *base, const ptrdiff_t *offsets, int count)
{
#ifdef __AVX2__
    if (count <= 2) {
        __m128 pairs[4];
        GF_UNROLL(4)
        for (int i = 0; i < 4; i++)
            pairs[i] = _mm_loadh_pi((__m128)_mm_loadu_si64(base + offsets[2 * i]),
                                    (const __m64 *)(base + offsets[2 * i + 1]));
        const __m256 a = _mm256_set_m128(pairs[2], pairs[0]),
                     b = _mm256_set_m128(pairs[3], pairs[1]);
        to[0] = (words)_mm256_shuffle_ps(a, b, 0x88);
        to[1] = (words)_mm256_shuffle_ps(a, b, 0xDD);
        return;
    }
    GF_UNROLL(6)
    for (int k = 0; k < count; k += 4, base += 16) {
        __m256i v[4];
        GF_UNROLL(4)
        for (int i = 0; i < 4; i++)
            v[i] = _mm256_loadu2_m128i((const void *)(base + offsets[i + 4]),
                                       (const void *)(base + offsets[i]));
        const __m256i a = _mm256_unpacklo_epi32(v[0], v[1]), b = _mm256_unpacklo_epi32(v[2], v[3]);
        const __m256i c = _mm256_unpackhi_epi32(v[0], v[1]), d = _mm256_unpackhi_epi32(v[2], v[3]);
        to[k] = (words)_mm256_unpacklo_epi64(a, b);
        to[k + 1] = (words)_mm256_unpackhi_epi64(a, b);
        to[k + 2] = (words)_mm256_unpacklo_epi64(c, d);
        to[k + 3] = (words)_mm256_unpackhi_epi64(c, d);
    }
#else
    for (int k = 0; k < count; k++) {
        int word[LANES];
        for (int i = 0; i < LANES; i++)
            memcpy(&word[i], base + offsets[i] + 4 * k, 4);
        to[k] = (words){word[0], word[1], word[2], word[3]};
    }
#endif
}

GF_INLINE floats value_at(const words *row, int i, gf_depth depth)
{
    if (depth == GF_F32)
        return (floats)row[i];
    const int bits = 8 << depth;
    return __builtin_convertvector(row[i * bits / 32] >> i * bits % 32 & (int)gf_full_sample(depth),
                                   floats);
}

/* gf_warp_term() and gf_warp_mix(), with a pixel in each lane. */
GF_INLINE floats term_at(const words *row, int tap, int c, gf_depth depth, int channels)
{
    const floats value = value_at(row, tap * channels + c, depth);
    if (channels % 2)
        return value;
    const floats coverage =
        value_at(row, tap * channels + channels - 1, depth) * gf_coverage(1, depth);
    if (c == channels - 1)
        return coverage;
    const words kept = depth == GF_F32 ? coverage != 0.0f : ~(words){0};
    return (floats)((words)(value * coverage) & kept);
}

GF_INLINE floats mix(const floats *value, const run_floats *weights, int first, int taps)
{
    const int centre = gf_warp_centre(taps);
    floats sum = value[centre];
    GF_UNROLL(6)
    for (int i = 0; i < taps; i++)
        if (i != centre)
            sum += *(const floats *)&weights[i][first] * (value[i] - value[centre]);
    return sum;
}

typedef uint8_t windows[GF_WARP_MAX_TAPS][LANES][WINDOW_PITCH];

/* Copies the taps of some pixels, if any of them is near an edge. */
static bool copy_windows(windows to, const run *r, int first)
{
    const gf_shape in = r->in.shape;
    const int taps = r->args.taps, bytes = gf_pixel_bytes(in);
    bool inside = true;
    for (int i = first; i < first + LANES; i++)
        inside &= is_inside(r, r->at.x[i], r->at.y[i]);
    for (int i = 0; !inside && i < LANES; i++) {
        const int left = r->at.x[first + i] - gf_warp_centre(taps),
                  top = r->at.y[first + i] - gf_warp_centre(taps);
        for (int j = 0; j < taps; j++) {
            const uint8_t *row = gf_row(&r->in, GF_CLAMP(top + j, 0, in.height - 1));
            if (left >= 0 && left + taps <= in.width)
                memcpy(to[j][i], row + left * bytes, taps * bytes);
            else
                for (int k = 0; k < taps; k++)
                    memcpy(to[j][i] + k * bytes, row + GF_CLAMP(left + k, 0, in.width - 1) * bytes,
                           bytes);
        }
    }
    return !inside;
}

GF_INLINE void mix_windows(run_floats *terms, const run *r, int taps, gf_depth depth, int channels)
{
    const ptrdiff_t bytes = channels * gf_sample_bytes(depth);
    windows copies;
    for (int first = 0; first < r->count; first += LANES) {
        const bool copied = !r->at.inside && copy_windows(copies, r, first);
        const ptrdiff_t stride = copied ? (ptrdiff_t)sizeof copies[0] : r->in.stride;
        const uint8_t *base =
            copied ? copies[0][0] : r->in.data - gf_warp_centre(taps) * (stride + bytes);
        ptrdiff_t offsets[LANES];
        if (copied)
            for (int i = 0; i < LANES; i++)
                offsets[i] = i * WINDOW_PITCH;
        else
            for (int i = 0; i < LANES; i++)
                offsets[i] = r->at.y[first + i] * stride + r->at.x[first + i] * bytes;

        floats rows[4][GF_WARP_MAX_TAPS];
        GF_UNROLL(2)
        for (int j = 0; j < taps; j++, base += stride) {
            words row[WINDOW_PITCH / 4];
            load_words(row, base, offsets, GF_DIV_UP(taps * (int)bytes, 4));
            GF_UNROLL(4)
            for (int c = 0; c < channels; c++) {
                floats values[GF_WARP_MAX_TAPS];
                GF_UNROLL(6)
                for (int i = 0; i < taps; i++)
                    values[i] = term_at(row, i, c, depth, channels);
                rows[c][j] = mix(values, r->wx, first, taps);
            }
        }
        for (int c = 0; c < channels; c++)
            *(floats *)&terms[c][first] = mix(rows[c], r->wy, first, taps);
    }
}

GF_INLINE void mix_at_depth(run_floats *terms, const run *r, int taps, gf_depth depth)
{
    GF_WITH_CHANNELS(gf_channels(r->in.shape.layout), mix_windows, terms, r, taps, depth);
}

GF_INLINE void interpolate_with(run_floats *terms, run *r, int taps)
{
    find_weights(r->wx, r->at.tx, taps);
    find_weights(r->wy, r->at.ty, taps);
    GF_WITH_DEPTH(r->in.shape.depth, mix_at_depth, terms, r, taps);
}

/* At the places that were last split. */
static void interpolate(run_floats *terms, run *r)
{
    if (r->args.taps == GF_WARP_LINEAR)
        interpolate_with(terms, r, GF_WARP_LINEAR);
    else if (r->args.taps == GF_WARP_CUBIC)
        interpolate_with(terms, r, GF_WARP_CUBIC);
    else
        interpolate_with(terms, r, GF_WARP_LANCZOS3);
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

typedef struct probes {
    run_floats dx, dy, reach;
} probes;

GF_INLINE void set_probes(probes *to, int i, gf_warp_probes from)
{
    to->dx[i] = from.dx;
    to->dy[i] = from.dy;
    to->reach[i] = from.reach;
}

/* How many probes on either side of the centre have any weight. */
static int probe_radius(const probes *p)
{
    int most = 0;
    for (int i = 0; i < RUN; i++)
        most = GF_MAX(most, (int)ceilf(p->reach[i]) - 1);
    return most;
}

/* The rest of gf_warp_average(), once the terms are those of the centres. */
static void add_probes(run *r)
{
    const int channels = gf_channels(r->in.shape.layout);
    probes u, v;
    run_floats sums[4] = {{0}}, probe[4] = {{0}}, total, weight;
    for (int i = 0; i < RUN; i++) {
        const gf_warp_jacobian j = jacobian_at(r, i);
        set_probes(&u, i, gf_warp_probes_along(&r->args, j.xu, j.yu));
        set_probes(&v, i, gf_warp_probes_along(&r->args, j.xv, j.yv));
        total[i] = u.reach[i] * v.reach[i];
    }
    const int across = probe_radius(&u), down = probe_radius(&v);
    for (int l = -down; l <= down; l++) {
        for (int k = -across; k <= across; k++) {
            if (k == 0 && l == 0)
                continue;
            double x[RUN], y[RUN];
            for (int i = 0; i < RUN; i++) {
                x[i] = gf_warp_probe_at(r->x[i], k, u.dx[i], l, v.dx[i]);
                y[i] = gf_warp_probe_at(r->y[i], k, u.dy[i], l, v.dy[i]);
                weight[i] = gf_warp_tent(u.reach[i], k) * gf_warp_tent(v.reach[i], l);
                total[i] += weight[i];
            }
            split(r, x, y, 0);
            interpolate(probe, r);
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

GF_INLINE void store_pixels(uint8_t *restrict to, const run *r, gf_depth depth, int channels)
{
    for (int i = 0; i < RUN; i++) {
        GF_UNROLL(4)
        for (int c = 0; c < channels; c++)
            gf_store(to, i * channels + c, depth,
                     gf_warp_sample(r->terms[c][i], r->terms[channels - 1][i], c, depth, channels));
    }
}

GF_INLINE void store_at_depth(uint8_t *to, const run *r, gf_depth depth)
{
    GF_WITH_CHANNELS(gf_channels(r->in.shape.layout), store_pixels, to, r, depth);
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
    interpolate(r->terms, r);
    if (!sharp)
        add_probes(r);
    for (int c = 0; !plain && c < channels; c++)
        for (int i = 0; i < RUN; i++)
            r->terms[c][i] = gf_warp_fade_in(r->terms[c][i], r->args.fill_terms[c], r->shown[i]);
    GF_WITH_DEPTH(r->in.shape.depth, store_at_depth, to, r);
    for (int i = 0; !plain && i < r->count; i++)
        if (r->shown[i] == 0)
            memcpy(to + i * bytes, r->fill, bytes);
}

GF_INLINE void pick_pixels(uint8_t *restrict to, const run *r, gf_depth depth, int channels)
{
    const ptrdiff_t bytes = channels * gf_sample_bytes(depth);
    for (int i = 0; i < r->count; i++) {
        const bool shown = r->at.inside || gf_warp_within(&r->args, r->x[i], r->y[i], 0);
        memcpy(to + i * bytes,
               shown ? r->in.data + r->at.y[i] * r->in.stride + r->at.x[i] * bytes : r->fill,
               bytes);
    }
}

GF_INLINE void pick_run(uint8_t *to, const run *r, gf_depth depth)
{
    GF_WITH_CHANNELS(gf_channels(r->in.shape.layout), pick_pixels, to, r, depth);
}

static void make_run(uint8_t *to, run *r, int u, int v)
{
    const size_t bytes = (size_t)r->count * gf_pixel_bytes(r->in.shape);
    const bool nearest = r->args.taps == GF_WARP_NEAREST;
    if (r->args.perspective)
        locate(r, u, v, true);
    else
        locate(r, u, v, false);
    split(r, r->x, r->y, nearest ? 0.5 : 0);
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
