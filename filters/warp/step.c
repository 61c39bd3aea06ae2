/* Plans a warp's steps, and has its reference kernel. */
#include "filters/tile.h"
#include "filters/warp/formula.h"

const char *const gf_warp_filter_names[] = {"nearest", "linear", "cubic", "lanczos3", NULL};

void gf_warp_ref(const gf_call *call)
{
    const gf_warp_args *args = call->step->args;
    const gf_depth depth = call->out.shape.depth;
    const int channels = gf_channels(call->out.shape.layout);
    for (int v = call->out.top; v < call->out.bottom; v++) {
        for (int u = 0; u < call->out.shape.width; u++) {
            uint32_t samples[4];
            gf_warp_pixel(samples, &call->in, args, u, v, depth, channels, args->taps);
            for (int c = 0; c < channels; c++)
                gf_store(gf_row(&call->out, v), u * channels + c, depth, samples[c]);
        }
    }
}

/* A convex polygon in homogeneous coordinates. Each of four clips adds a vertex at most, unless
 * rounding bends it. */
typedef struct polygon {
    double vertex[16][3];
    int count;
} polygon;

/* Keeps the part where `sign` times a coordinate, once divided by W, is at most `limit`. */
static polygon clipped(const polygon *p, int axis, double sign, double limit)
{
    polygon kept = {0};
    for (int i = 0; i < p->count && kept.count + 2 <= GF_COUNT(kept.vertex); i++) {
        const double *a = p->vertex[i], *b = p->vertex[(i + 1) % p->count];
        const double at_a = limit * a[2] - sign * a[axis], at_b = limit * b[2] - sign * b[axis];
        if (at_a >= 0)
            memcpy(kept.vertex[kept.count++], a, sizeof kept.vertex[0]);
        if ((at_a >= 0) == (at_b >= 0))
            continue;
        for (int k = 0; k < 3; k++)
            kept.vertex[kept.count][k] = a[k] + (b[k] - a[k]) * at_a / (at_a - at_b);
        kept.count++;
    }
    return kept;
}

/* Where a patch of the output lies in the input, or within `margin` of it. Clipping first also
 * disposes of what is behind the horizon. */
static polygon seen_part(const gf_warp_args *args, gf_patch out, double margin)
{
    polygon p = {.count = 4};
    for (int i = 0; i < p.count; i++) {
        const int u = i == 1 || i == 2 ? out.x.end - 1 : out.x.start;
        const int v = i >= 2 ? out.y.end - 1 : out.y.start;
        for (int k = 0; k < 3; k++)
            p.vertex[i][k] =
                args->to_input.m[k][0] * u + args->to_input.m[k][1] * v + args->to_input.m[k][2];
    }
    for (int axis = 0; axis < 2; axis++) {
        p = clipped(&p, axis, -1, margin);
        p = clipped(&p, axis, 1, (axis ? args->height : args->width) + margin);
    }
    return p;
}

static gf_extent bounds(const polygon *p, int axis, int size, int margin)
{
    double low = size, high = 0;
    for (int i = 0; i < p->count; i++) {
        low = fmin(low, p->vertex[i][axis] / p->vertex[i][2]);
        high = fmax(high, p->vertex[i][axis] / p->vertex[i][2]);
    }
    return gf_extent_within((int)fmax(low, 0) - margin, (int)fmin(high, size) + margin + 1, size);
}

/* How far from a pixel's own place its taps may lie. */
static int margin_of(const gf_warp_args *args)
{
    return GF_WARP_MAX_TAPS / 2 + 1 + (args->shrinks ? 2 * GF_WARP_MAX_REACH : 0);
}

static bool cut_tile(gf_tile *tile, gf_error *err)
{
    gf_warp_args *args = gf_tile_own_args(tile, sizeof *args, err);
    if (!args)
        return false;
    const polygon seen = seen_part(args, tile->out, gf_warp_fade(args) + 1);
    const int margin = margin_of(args);
    tile->in =
        (gf_patch){bounds(&seen, 0, args->width, margin), bounds(&seen, 1, args->height, margin)};
    args->in_x = tile->in.x.start;
    args->in_y = tile->in.y.start;
    args->out_x = tile->out.x.start;
    args->out_y = tile->out.y.start;
    return true;
}

static gf_step_map map(const gf_step *step)
{
    (void)step;
    return (gf_step_map){.dx = 1, .dy = 1, .crops = true, .irregular = true};
}

/* A determinant that is only what rounding left of its terms counts as zero. */
bool gf_invert_homography(const gf_homography *h, gf_homography *inverse)
{
    const double(*m)[3] = h->m;
    double determinant = 0, magnitude = 0;
    for (int i = 0; i < 3; i++) {
        for (int k = 0; k < 3; k++) {
            const double a = m[(i + 1) % 3][(k + 1) % 3] * m[(i + 2) % 3][(k + 2) % 3];
            const double b = m[(i + 1) % 3][(k + 2) % 3] * m[(i + 2) % 3][(k + 1) % 3];
            inverse->m[k][i] = a - b;
            determinant += i == 2 ? m[i][k] * (a - b) : 0;
            magnitude += i == 2 ? fabs(m[i][k]) * (fabs(a) + fabs(b)) : 0;
        }
    }
    bool regular = fabs(determinant) > 1e-12 * magnitude;
    for (int i = 0; i < 9; i++)
        regular = regular && fabs(inverse->m[i / 3][i % 3] /= determinant) < 1e18;
    return regular;
}

static gf_warp_args args_for(const gf_warp *warp, gf_shape in)
{
    gf_warp_args args = {warp->to_input, in.width, in.height, .taps = warp->filter};
    double(*m)[3] = args.to_input.m;
    args.perspective = m[2][0] != 0 || m[2][1] != 0 || m[2][2] != 1;
    for (int k = 0; k < 3; k++)
        m[k][2] += 0.5 * (m[k][0] + m[k][1]);
    for (int k = 0; k < 6; k++)
        m[k / 3][k % 3] -= 0.5 * m[2][k % 3];
    return args;
}

typedef struct shrinkage {
    double x, y; /* input pixels to an output pixel along each of the input's axes, at the least */
    bool anywhere; /* some output pixel is not sharp */
} shrinkage;

static void note_shrinkage(shrinkage *s, const gf_warp_args *args, double u, double v)
{
    const gf_warp_point p = gf_warp_locate(args, u, v, true);
    if (!gf_warp_within(args, p.x, p.y, 1))
        return;
    const gf_warp_jacobian j = gf_warp_derive(args, p);
    const double area = fabs((double)j.xu * j.yv - (double)j.xv * j.yu);
    s->x = fmin(s->x, area / hypot(j.yu, j.yv));
    s->y = fmin(s->y, area / hypot(j.xu, j.xv));
    s->anywhere |= !gf_warp_is_sharp(j);
}

/* The scale changes monotonically enough for the extremes to lie at corners of what is seen. */
static shrinkage find_shrinkage(const gf_warp *warp, gf_shape in)
{
    const gf_warp_args args = args_for(warp, in);
    const polygon seen =
        seen_part(&args, (gf_patch){{0, (int)warp->width}, {0, (int)warp->height}}, 0);
    shrinkage s = {INFINITY, INFINITY, false};
    gf_homography to_output;
    if (warp->filter == GF_WARP_NEAREST || seen.count == 0 ||
        !gf_invert_homography(&args.to_input, &to_output))
        return (shrinkage){1, 1, false};
    for (int i = 0; i < seen.count; i++) {
        double point[3] = {0};
        for (int k = 0; k < 9; k++)
            point[k / 3] += to_output.m[k / 3][k % 3] * seen.vertex[i][k % 3];
        note_shrinkage(&s, &args, point[0] / point[2], point[1] / point[2]);
    }
    return s;
}

static int shrunk_side(int side, double factor)
{
    return factor > GF_WARP_SHARP && isfinite(factor) ? (int)fmax(side / factor + 0.5, 1) : side;
}

/* Leaves the warp with what remains to be done. */
static bool shrink_first(gf_plan *plan, gf_warp *warp, gf_error *err)
{
    const gf_shape in = plan->shape;
    const shrinkage s = find_shrinkage(warp, in);
    const int width = shrunk_side(in.width, s.x), height = shrunk_side(in.height, s.y);
    if (width == in.width && height == in.height)
        return true;
    for (int k = 0; k < 3; k++) {
        warp->to_input.m[0][k] = warp->to_input.m[0][k] * width / in.width;
        warp->to_input.m[1][k] = warp->to_input.m[1][k] * height / in.height;
    }
    const gf_resize_filter filter = warp->filter == GF_WARP_LINEAR  ? GF_LINEAR
                                    : warp->filter == GF_WARP_CUBIC ? GF_CUBIC
                                                                    : GF_LANCZOS3;
    return gf_plan_resize(plan, (gf_region){0, 0, in.width, in.height}, width, height, filter, err);
}

/* Whether every output pixel's centre falls on an input pixel's. */
static bool moves_whole_pixels(const gf_warp_args *args)
{
    bool whole = !args->perspective && !args->shrinks;
    for (int k = 0; k < 6; k++) {
        const double entry = args->to_input.m[k / 3][k % 3];
        whole = whole && fabs(entry - round(entry)) < (k % 3 == 2 ? 1e-7 : 1e-14);
    }
    return whole;
}

bool gf_plan_warp(gf_plan *plan, const gf_warp *warp, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_warp), .tile = cut_tile, .map = map};
    gf_warp rest = *warp;
    gf_fill fill;
    if (!gf_check_size(warp->width, warp->height, plan->max_pixels, err) ||
        !shrink_first(plan, &rest, err) || !gf_plan_fill(plan, warp->background, &fill, err))
        return false;

    const gf_shape in = plan->shape,
                   out = {(int)warp->width, (int)warp->height, in.layout, in.depth};
    gf_warp_args args = args_for(&rest, in);
    args.shrinks = find_shrinkage(&rest, in).anywhere;
    args.taps = moves_whole_pixels(&args) ? GF_WARP_NEAREST : args.taps;
    args.rounder = ldexp(1, 52 - GF_WARP_FRACTION_BITS(in.depth, gf_channels(in.layout)));
    args.fill = fill;
    for (int c = 0; c < gf_channels(in.layout); c++)
        args.fill_terms[c] = gf_warp_load_term(&fill, c, in.depth, gf_channels(in.layout));
    gf_step *step = gf_plan_add(plan, &kernels, out, &args, sizeof args, err);
    if (!step)
        return false;
    step->whole_input = true;
    step->halo = margin_of(&args); /* how small a tile is worth making */
    step->band_rows = 32; /* so that whole cache lines of the input are used, at any angle */
    step->cost = (0.4f + 0.1f * (float)(args.taps * args.taps)) * (args.shrinks ? 5.0f : 1.0f);
    if (args.taps == GF_WARP_NEAREST)
        gf_plan_moves_or_fills(plan, &fill);
    return true;
}
