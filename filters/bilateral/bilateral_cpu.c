#include "filters/bilateral/bilateral.h"
#include "filters/planes.h"

enum { COLUMNS = GF_BILATERAL_CPU_COLUMNS, ROWS = GF_BILATERAL_CPU_ROWS, VECTOR = 16 };

/* Pixels as floats, with the radius around them. Each row has a plane a channel. */
typedef struct tile {
    float *corner; /* red at (left, top) */
    ptrdiff_t plane, pitch;
    int left, top, width, height;
} tile;

GF_INLINE void convert(float *restrict to, const uint32_t *from, int count, int channel,
                       gf_depth depth)
{
    for (int i = 0; i < count; i++)
        to[i] = gf_bilateral_value(from[i], channel, depth);
}

static void fill_row(const gf_call *call, const tile *t, int y)
{
    const gf_shape shape = call->in.shape;
    const int radius = call->step->halo, end = t->left + GF_ROUND_UP(t->width, VECTOR) + radius;
    const int source = gf_border_index(y, shape.height, call->step->border);
    for (int x = t->left - radius, count; x < end; x += count) {
        float *to = t->corner + (y - t->top) * t->pitch + (x - t->left), v[4];
        if (source < 0 || x < 0 || x >= shape.width) {
            gf_bilateral_fetch(v, &call->in, x, y, call->step->border);
            for (int c = 0; c < 4; c++)
                to[c * t->plane] = v[c];
            count = 1;
            continue;
        }
        gf_planes p;
        count = GF_MIN(GF_MIN(end, shape.width) - x, GF_BATCH);
        gf_load_planes(&p, &call->in, x, source, count);
        for (int i = 0; i < gf_channels(shape.layout); i++) {
            const int c = gf_stored_channel(shape.layout, i);
            GF_WITH_DEPTH(shape.depth, convert, to + c * t->plane, p.v[c], count, c);
        }
    }
}

GF_INLINE void add_tap(float (*restrict sums)[COLUMNS], const float *own, const tile *t,
                       gf_bilateral_tap tap, float factor, int colors, bool alpha, gf_depth depth)
{
    const float *other = own + tap.dy * t->pitch + tap.dx;
    const ptrdiff_t plane = t->plane, count = GF_ROUND_UP(t->width, VECTOR);
    GF_INDEPENDENT
    for (ptrdiff_t i = 0; i < count; i++) {
        float sum[4], a[4], b[4];
        for (int c = 0; c < 4; c++) {
            sum[c] = sums[c][i];
            a[c] = own[c * plane + i];
            b[c] = other[c * plane + i];
        }
        gf_bilateral_add(sum, a, b, tap.exponent, factor, colors, alpha, depth);
        for (int c = 0; c < colors; c++)
            sums[c][i] = sum[c];
        sums[GF_ALPHA][i] = sum[GF_ALPHA];
    }
}

GF_INLINE void filter_row(const gf_call *call, const tile *t, int y, gf_depth depth, int channels)
{
    const gf_bilateral_args args = *(const gf_bilateral_args *)call->step->args;
    const gf_bilateral_tap *taps = call->table;
    const int colors = channels > 2 ? 3 : 1, width = t->width;
    const bool alpha = channels > colors;
    const float *own = t->corner + (y - t->top) * t->pitch;
    _Alignas(64) float sums[4][COLUMNS] = {{0}};
    for (int k = 0; k < args.taps; k++)
        add_tap(sums, own, t, taps[k], args.color_factor, colors, alpha, depth);

    gf_planes p;
    if (alpha)
        gf_load_planes(&p, &call->in, t->left, y, width);
    for (int c = 0; c < colors; c++)
        for (int i = 0; i < width; i++)
            p.v[c][i] = gf_bilateral_sample(own[c * t->plane + i],
                                            alpha ? own[GF_ALPHA * t->plane + i] : 1.0f, sums[c][i],
                                            sums[GF_ALPHA][i], depth);
    gf_store_planes(&p, &call->out, t->left, y, width);
}

GF_INLINE void filter_tile(const gf_call *call, const tile *t, gf_depth depth)
{
    for (int y = t->top; y < t->top + t->height; y++)
        GF_WITH_CHANNELS(gf_channels(call->in.shape.layout), filter_row, call, t, y, depth);
}

void GF_ISA_NAME(gf_bilateral_cpu)(const gf_call *call)
{
    const int radius = call->step->halo, width = call->in.shape.width;
    tile t = {.plane = COLUMNS + 2 * radius};
    t.pitch = 4 * t.plane;
    t.corner = (float *)call->scratch + radius * t.pitch + radius;
    for (t.top = call->out.top; t.top < call->out.bottom; t.top += ROWS) {
        for (t.left = 0; t.left < width; t.left += COLUMNS) {
            t.width = GF_MIN(COLUMNS, width - t.left);
            t.height = GF_MIN(ROWS, call->out.bottom - t.top);
            for (int y = t.top - radius; y < t.top + t.height + radius; y++)
                fill_row(call, &t, y);
            GF_WITH_DEPTH(call->in.shape.depth, filter_tile, call, &t);
        }
    }
}
