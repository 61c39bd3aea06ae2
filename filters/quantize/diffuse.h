/* Error diffusion on the host, for either way of finding the nearest entry. */
#ifndef GF_FILTERS_QUANTIZE_DIFFUSE_H
#define GF_FILTERS_QUANTIZE_DIFFUSE_H

#include "filters/quantize/quantize.h"

typedef int gf_entry_finder(const gf_color_search *search, uint32_t point);

/* `errors` has the row above's, with a zero at each end, and gets this row's. */
GF_INLINE void gf_diffuse_row(const gf_call *call, gf_residue *errors, int y, gf_entry_finder *find)
{
    const gf_color_search *search = call->table;
    const gf_shape shape = call->in.shape;
    const uint8_t *in = gf_row(&call->in, y);
    uint8_t *out = y < call->out.top ? NULL : gf_row(&call->out, y);
    gf_residue left = {{0}}, wanted;
    for (int x = 0; x < shape.width; x++) {
        const uint32_t point =
            gf_point_of(gf_load_rgba(in, x, shape.layout, GF_U8), gf_has_alpha(shape.layout));
        const int entry = find(search, gf_diffused_point(point, left, errors + x, &wanted));
        errors[x - 1] = left;
        left = gf_residue_of(wanted, search->palette.points[entry]);
        if (out)
            gf_store_rgba(out, x, gf_unpack_color(search->palette.colors[entry]), shape.layout,
                          GF_U8);
    }
    errors[shape.width - 1] = left;
}

GF_INLINE void gf_diffuse(const gf_call *call, gf_entry_finder *find)
{
    for (int top = call->out.top - call->out.top % GF_DIFFUSION_ROWS; top < call->out.bottom;
         top += GF_DIFFUSION_ROWS) {
        gf_residue *errors = memset(call->scratch, 0, (call->in.shape.width + 2) * sizeof *errors);
        const int bottom = GF_MIN(top + GF_DIFFUSION_ROWS, call->out.bottom);
        gf_call strip = *call;
        strip.out = gf_band(&call->out, GF_MAX(top, call->out.top), bottom);
        for (int y = GF_MAX(top - GF_DIFFUSION_LEAD, 0); y < bottom; y++)
            gf_diffuse_row(&strip, errors + 1, y, find);
    }
}

#endif
