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
typedef double doubles __attribute__((vector_size(4 * LANES)));
typedef int64_t longs __attribute__((vector_size(4 * LANES), may_alias));
typedef float run_floats[RUN] __attribute__((aligned(64)));

/* Positions in the input, as gf_warp_split() gives them. */
typedef struct places {
    run_floats tx, ty;
    int64_t offset[RUN]; /* of those pixels, in bytes */
    int x[RUN], y[RUN];  /* unless `inside` */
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
    for (int i = 0; i < RUN; i++)
        at->offset[i] = at->y[i] * r->in.stride + at->x[i] * gf_pixel_bytes(r->in.shape);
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
    /* A whole number that is added to this stands in the low bits of the sum. */
    const doubles magic = (doubles){0} + 0x1.8p52;
    const doubles origin = magic - (r->args.in_y * stride + r->args.in_x * bytes);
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
        const doubles left = whole_part(nearest ? x + 0.5 : x),
                      top = whole_part(nearest ? y + 0.5 : y);
        *(longs *)&r->at.offset[i] = (longs)(top * stride + (left * bytes + origin)) - (longs)magic;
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
GF_INLINE void load_words(words *to, const uint8_t *base, const int64_t *offsets, int count)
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
#ifdef __AVX2__
    if (depth == GF_U8) { /* one instruction, where a shift and a mask are two */
        const words bytes = ((words){0, 4, 8, 12, 0, 4, 8, 12} + i % 4) | ~0xFF;
        return _mm256_cvtepi32_ps(_mm256_shuffle_epi8((__m256i)row[i / 4], (__m256i)bytes));
    }
#endif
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
    int64_t in_copies[LANES];
    for (int i = 0; i < LANES; i++)
        in_copies[i] = i * WINDOW_PITCH;
    for (int first = 0; first < r->count; first += LANES) {
        const bool copied = !r->at.inside && copy_windows(copies, r, first);
        const ptrdiff_t stride = copied ? (ptrdiff_t)sizeof copies[0] : r->in.stride;
        const uint8_t *base =
            copied ? copies[0][0] : r->in.data - gf_warp_centre(taps) * (stride + bytes);
        const int64_t *offsets = copied ? in_copies : r->at.offset + first;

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

/* How many probes on either side of the centre have any weight. */
static int probe_radius(const float *reach)
{
    int most = 0;
    for (int i = 0; i < RUN; i++)
        most = GF_MAX(most, (int)ceilf(reach[i]) - 1);
    return most;
}

/* The rest of gf_warp_average(), once the terms are those of the centres. */
static void add_probes(run *r)
{
    const int channels = gf_channels(r->in.shape.layout);
    run_floats dx, dy, major, minor;
    run_floats sums[4] = {{0}}, probe[4] = {{0}}, total, weight;
    for (int i = 0; i < RUN; i++) {
        const gf_warp_probes g = gf_warp_probes_of(&r->args, jacobian_at(r, i));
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

#ifdef __AVX2__
/* Mixes of bytes are small and finite, so they can saturate as integers. */
GF_INLINE void store_bytes(uint8_t *restrict to, const run *r, int channels)
{
    uint8_t interleave[32];
    int gather[LANES];
    GF_UNROLL(32)
    for (int i = 0; i < 32; i++)
        interleave[i] = i % 16 % channels * 4 + i % 16 / channels % 4;
    GF_UNROLL(8)
    for (int i = 0; i < LANES; i++)
        gather[i] = i / channels * 4 + i % channels;

    for (int first = 0; first < RUN; first += LANES) {
        const floats last = *(const floats *)&r->terms[channels - 1][first];
        const words visible = last * 255.0f + 0.5f >= 1.0f;
        __m256i levels[4] = {0};
        GF_UNROLL(4)
        for (int c = 0; c < channels; c++) {
            floats value = *(const floats *)&r->terms[c][first];
            if (channels % 2 == 0 && c == channels - 1)
                value *= 255.0f;
            else if (channels % 2 == 0)
                value = (floats)((words)(value / last) & visible);
            levels[c] = _mm256_cvttps_epi32(value + 0.5f);
        }
        const __m256i planes = _mm256_packus_epi16(_mm256_packs_epi32(levels[0], levels[1]),
                                                   _mm256_packs_epi32(levels[2], levels[3]));
        const __m256i halves = _mm256_shuffle_epi8(planes, _mm256_loadu_si256((void *)interleave));
        const __m256i pixels =
            _mm256_permutevar8x32_epi32(halves, _mm256_loadu_si256((void *)gather));
        memcpy(to + first * channels, &pixels, LANES * channels);
    }
}
#endif

GF_INLINE void store_pixels(uint8_t *restrict to, const run *r, gf_depth depth, int channels)
{
#ifdef __AVX2__
    if (depth == GF_U8) {
        store_bytes(to, r, channels);
        return;
    }
#endif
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
