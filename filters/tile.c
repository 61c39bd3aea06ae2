#include "filters/tile.h"

bool gf_can_tile(const gf_step *step)
{
    const bool keeps_size =
        step->in.width == step->out.width && step->in.height == step->out.height;
    return step->kernels->tile ||
           (keeps_size && !step->kernels->reads && (!step->whole_input || step->border == GF_WRAP));
}

void *gf_tile_own_args(gf_tile *tile, size_t size, gf_error *err)
{
    tile->args.size = 0;
    return gf_buffer_append(&tile->args, tile->step.args, size, err)
               ? tile->step.args = tile->args.data
               : NULL;
}

/* The tile's edge is either the image's, with its border, or too far out to matter. */
static gf_extent widened(gf_extent out, int reach, int unit, int size, gf_border border)
{
    const gf_extent wide = {out.start - reach, out.end + reach};
    if (border != GF_WRAP)
        return gf_extent_within(wide.start / unit * unit, wide.end, size);
    return gf_length(wide) < size ? wide : (gf_extent){0, size};
}

void gf_tile_window(gf_tile *tile, int reach, int unit)
{
    const gf_step *step = &tile->step;
    tile->in = tile->with = tile->out =
        (gf_patch){widened(tile->out.x, reach, unit, step->out.width, step->border),
                   widened(tile->out.y, step->halo, unit, step->out.height, step->border)};
}

bool gf_tile_cut(gf_tile *tile, const gf_step *step, gf_patch out, gf_error *err)
{
    tile->step = *step;
    tile->in = tile->with = tile->out = out;
    if (!step->kernels->tile)
        gf_tile_window(tile, step->halo, 1);
    else if (!step->kernels->tile(tile, err))
        return false;
    if (step->in.height > 0)
        tile->step.in = gf_patch_shape(step->in, tile->in);
    if (step->with)
        tile->step.with_shape = gf_patch_shape(step->with_shape, tile->with);
    tile->step.out = gf_patch_shape(step->out, tile->out);
    return true;
}

void gf_tile_free(gf_tile *tile)
{
    gf_buffer_free(&tile->args);
    gf_buffer_free(&tile->table);
}
