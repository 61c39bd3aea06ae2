#include "filters/tile.h"

#include "filters/blend/blend.h"
#include "filters/expr/expr.h"
#include "filters/geometry/geometry.h"
#include "filters/linear/linear.h"
#include "filters/resize/resize.h"

static bool runs(const gf_step *step, gf_kernel *ref)
{
    return step->kernels->ref == ref;
}

static bool moves(const gf_step *step)
{
    return runs(step, gf_copy_ref) || runs(step, gf_transpose_ref);
}

static bool resamples(const gf_step *step)
{
    return runs(step, gf_resize_ref) || runs(step, gf_nearest_ref);
}

bool gf_can_tile(const gf_step *step)
{
    return moves(step) || resamples(step) || !step->kernels->reads;
}

/* Gives the tile a copy of its step's arguments, to change. */
static void *own_args(gf_tile *tile, size_t size, gf_error *err)
{
    tile->args.size = 0;
    return gf_buffer_append(&tile->args, tile->step.args, size, err)
               ? tile->step.args = tile->args.data
               : NULL;
}

/* Where an extent comes from in a move. `*origin` then counts from there. */
static gf_extent moved_from(gf_extent out, int *origin, int direction)
{
    const int start = direction > 0 ? *origin + out.start : *origin - (out.end - 1);
    *origin = direction > 0 ? 0 : gf_length(out) - 1;
    return (gf_extent){start, start + gf_length(out)};
}

static bool cut_move(gf_tile *tile, gf_patch out, gf_error *err)
{
    gf_move_args *move = own_args(tile, sizeof *move, err);
    if (!move)
        return false;
    const bool transposed = runs(&tile->step, gf_transpose_ref);
    tile->in.x = moved_from(transposed ? out.y : out.x, &move->x, move->dx);
    tile->in.y = moved_from(transposed ? out.x : out.y, &move->y, move->dy);
    return true;
}

/* Appends some outputs' taps to the tile's table. Their input starts at a multiple of `unit`. */
static bool cut_taps(gf_tile *tile, gf_axis *axis, gf_extent out, int unit, gf_extent *in,
                     gf_error *err)
{
    const gf_taps *first = gf_taps_at(tile->step.table, *axis, out.start);
    const gf_taps *last = gf_taps_at(tile->step.table, *axis, out.end - 1);
    *in = (gf_extent){first->first / unit * unit, last->first + last->count};
    axis->offset = (int)tile->table.size;
    if (!gf_buffer_append(&tile->table, first, (size_t)gf_length(out) * axis->stride, err))
        return false;
    for (int i = 0; i < gf_length(out); i++)
        ((gf_taps *)gf_taps_at(tile->table.data, *axis, i))->first -= in->start;
    return true;
}

/* Sums down a column go in runs that are anchored to rows, so tiles start where a run does. */
static bool cut_resize(gf_tile *tile, gf_patch out, gf_error *err)
{
    gf_resize_args *args = own_args(tile, sizeof *args, err);
    tile->table.size = 0;
    if (!args || !cut_taps(tile, &args->x, out.x, 1, &tile->in.x, err) ||
        !cut_taps(tile, &args->y, out.y, GF_RESIZE_RUN, &tile->in.y, err))
        return false;
    tile->step.table = tile->table.data;
    tile->step.table_size = tile->table.size;
    return true;
}

/* At least one pixel, even if the extent lies outside. */
static gf_extent clipped(gf_extent extent, int shift, int size)
{
    const int start = GF_CLAMP(extent.start - shift, 0, size - 1);
    return (gf_extent){start, GF_CLAMP(extent.end - shift, start + 1, size)};
}

static bool cut_blend(gf_tile *tile, gf_patch out, gf_error *err)
{
    gf_blend_args *args = own_args(tile, sizeof *args, err);
    if (!args)
        return false;
    const gf_shape top = tile->step.with_shape;
    tile->with =
        (gf_patch){clipped(out.x, args->x, top.width), clipped(out.y, args->y, top.height)};
    args->x += tile->with.x.start - out.x.start;
    args->y += tile->with.y.start - out.y.start;
    return true;
}

/* A middle is a whole number or a half, so coordinates stay exactly what they were. */
static bool cut_formula(gf_tile *tile, gf_patch out, gf_error *err)
{
    gf_axes *axes = own_args(tile, sizeof *axes, err);
    if (!axes)
        return false;
    axes->x.middle -= out.x.start;
    axes->y.middle -= out.y.start;
    return true;
}

/* The tile's edge is either the image's, with its border, or too far out to matter. */
static gf_extent widened(gf_extent out, int reach, int size, gf_border border)
{
    const gf_extent wide = {out.start - reach, out.end + reach};
    if (border != GF_WRAP)
        return clipped(wide, 0, size);
    return gf_length(wide) < size ? wide : (gf_extent){0, size};
}

/* Returns the patch that the tile makes. */
static gf_patch cut_window(gf_tile *tile, gf_patch out)
{
    const gf_step *step = &tile->step;
    const bool linear = runs(step, gf_linear_float_ref) || runs(step, gf_linear_double_ref);
    const int reach = linear ? ((const gf_linear_args *)step->args)->grid_width / 2 : step->halo;
    return tile->in = (gf_patch){widened(out.x, reach, step->out.width, step->border),
                                 widened(out.y, step->halo, step->out.height, step->border)};
}

bool gf_tile_cut(gf_tile *tile, const gf_step *step, gf_patch out, gf_error *err)
{
    tile->step = *step;
    tile->in = tile->with = out;
    gf_patch made = out;
    bool ok = true;
    if (moves(step))
        ok = cut_move(tile, out, err);
    else if (resamples(step))
        ok = cut_resize(tile, out, err);
    else if (runs(step, gf_blend_ref))
        ok = cut_blend(tile, out, err);
    else if (runs(step, gf_expr_ref))
        ok = cut_formula(tile, out, err);
    else
        made = cut_window(tile, out);

    if (step->in.height > 0)
        tile->step.in = gf_patch_shape(step->in, tile->in);
    tile->step.out = gf_patch_shape(step->out, made);
    if (step->with)
        tile->step.with_shape = gf_patch_shape(step->with_shape, tile->with);
    tile->kept = (gf_patch){{out.x.start - made.x.start, out.x.end - made.x.start},
                            {out.y.start - made.y.start, out.y.end - made.y.start}};
    return ok;
}

void gf_tile_free(gf_tile *tile)
{
    gf_buffer_free(&tile->args);
    gf_buffer_free(&tile->table);
}
