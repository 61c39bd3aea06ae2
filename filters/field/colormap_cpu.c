#include "core/unroll.h"
#include "filters/field/colormap.h"
#include "filters/planes.h"

GF_INLINE void find_entries(uint8_t *restrict entries, const gf_planes *p, int count,
                            gf_range range, int colors, gf_depth depth)
{
    for (int i = 0; i < count; i++)
        entries[i] = gf_colormap_entry(gf_colors_at(p, i, colors), range, colors, depth);
}

GF_INLINE void copy_alpha(uint8_t *restrict out, const uint32_t *alpha, int count, int channels,
                          gf_depth depth)
{
    for (int i = 0; i < count; i++)
        out[(i + 1) * channels - 1] = gf_change_depth(alpha[i], GF_U8, depth);
}

/* Three colours are stored as a whole word, whose spare byte the next overwrites. */
GF_INLINE void look_up(uint8_t *restrict out, const uint8_t *entries, int count,
                       const uint32_t *palette, int channels)
{
    GF_UNROLL(8)
    for (int i = 0; i < count - 1; i++)
        memcpy(out + channels * i, &palette[entries[i]], channels == 3 ? 4 : channels);
    memcpy(out + channels * (count - 1), &palette[entries[count - 1]], channels);
}

static void map_batch(const gf_call *call, int x, int y, int count)
{
    const gf_range range = ((const gf_colormap_args *)call->step->args)->range;
    const gf_shape in = call->in.shape;
    const int channels = gf_channels(call->out.shape.layout);
    uint8_t *out = gf_row(&call->out, y) + x * channels, entries[GF_BATCH];
    if (gf_pixel_bytes(in) == 1) {
        GF_WITH_CHANNELS(channels, look_up, out, gf_row(&call->in, y) + x, count, call->table);
        return;
    }
    gf_planes p;
    gf_load_planes(&p, &call->in, x, y, count);
    if (gf_colors(in.layout) == 1)
        GF_WITH_DEPTH(in.depth, find_entries, entries, &p, count, range, 1);
    else
        GF_WITH_DEPTH(in.depth, find_entries, entries, &p, count, range, 3);
    GF_WITH_CHANNELS(channels, look_up, out, entries, count, call->table);
    if (gf_has_alpha(in.layout))
        GF_WITH_DEPTH(in.depth, copy_alpha, out, p.v[GF_ALPHA], count, channels);
}

void GF_ISA_NAME(gf_colormap_cpu)(const gf_call *call)
{
    const int width = call->out.shape.width;
    for (int y = call->out.top; y < call->out.bottom; y++)
        for (int x = 0; x < width; x += GF_BATCH)
            map_batch(call, x, y, GF_MIN(GF_BATCH, width - x));
}
