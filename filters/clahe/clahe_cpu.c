#include "core/unroll.h"
#include "filters/clahe/clahe.h"
#include "filters/planes.h"

GF_INLINE void find_bins(gf_planes *restrict p, gf_clahe_args args, int count, int colors,
                         gf_depth depth)
{
    for (int i = 0; i < count; i++)
        p->v[0][i] = gf_clahe_bin(gf_colors_at(p, i, colors), &args, colors, depth);
}

static void count_pixels(const gf_call *call, uint32_t *restrict counts, int x, int y, int count)
{
    const gf_clahe_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    gf_planes p;
    gf_load_planes(&p, &call->in, x, y, count);
    if (gf_colors(shape.layout) == 3)
        GF_WITH_DEPTH(shape.depth, find_bins, &p, *args, count, 3);
    else if (shape.depth == GF_F32)
        find_bins(&p, *args, count, 1, GF_F32);
    GF_UNROLL(8)
    for (int i = 0; i < count; i++)
        counts[p.v[0][i]]++;
}

/* A tile at a time, since 16-bit histograms are as large as a cache. */
static void count_tile(const gf_call *call, uint32_t *counts, int tile, gf_rows rows)
{
    const gf_clahe_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    const int left = tile * args->x.size, right = left + args->x.size;
    const int inside = GF_CLAMP(shape.width, left, right);
    for (int v = rows.top; v < rows.bottom; v++) {
        const int y = gf_border_index(v, shape.height, GF_REFLECT101);
        for (int x = left; x < inside; x += GF_BATCH)
            count_pixels(call, counts, x, y, GF_MIN(GF_BATCH, inside - x));
        for (int x = inside; x < right; x++)
            count_pixels(call, counts, gf_border_index(x, shape.width, GF_REFLECT101), y, 1);
    }
}

void GF_ISA_NAME(gf_tile_histograms_cpu)(const gf_call *call)
{
    const gf_clahe_args *args = call->step->args;
    for (int slice = call->out.top; slice < call->out.bottom; slice++) {
        uint32_t *counts = memset(gf_row(&call->out, slice), 0, gf_row_bytes(call->out.shape));
        for (int tile = 0; tile < args->x.tiles; tile++)
            count_tile(call, counts + tile * gf_bin_count(call->in.shape.depth), tile,
                       gf_clahe_slice(args, slice));
    }
}

GF_INLINE void equalize_planes(gf_planes *restrict p, const gf_call *call, int x, int y, int count,
                               int colors, gf_depth depth)
{
    const gf_clahe_args args = *(const gf_clahe_args *)call->step->args;
    const gf_clahe_place down = gf_clahe_locate(args.y, y);
    const void *table = call->table;
    GF_INDEPENDENT
    for (int i = 0; i < count; i++) {
        const gf_rgba pixel =
            gf_clahe_pixel(gf_colors_at(p, i, colors), gf_clahe_locate(args.x, x + i), down, table,
                           &args, colors, depth);
        for (int c = 0; c < colors; c++)
            p->v[c][i] = pixel.v[c];
    }
}

void GF_ISA_NAME(gf_clahe_cpu)(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    gf_planes p;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int x = 0; x < shape.width; x += GF_BATCH) {
            const int count = GF_MIN(GF_BATCH, shape.width - x);
            gf_load_planes(&p, &call->in, x, y, count);
            if (gf_colors(shape.layout) == 1)
                GF_WITH_DEPTH(shape.depth, equalize_planes, &p, call, x, y, count, 1);
            else
                GF_WITH_DEPTH(shape.depth, equalize_planes, &p, call, x, y, count, 3);
            gf_store_planes(&p, &call->out, x, y, count);
        }
    }
}
