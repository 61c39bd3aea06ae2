#include "engine/georeference.h"

#include "filters/geometry/geometry.h"
#include "filters/resize/resize.h"
#include "io/tiff/geotiff.h"

static void follow(gf_axis_map *map, double origin, double scale)
{
    map->origin += map->scale * origin;
    map->scale *= scale;
}

/* A resize takes all of its input, or the middle. */
static void follow_resize(gf_axis_map *map, gf_axis axis, int inputs, int outputs)
{
    const double margin = (inputs - axis.scale * outputs) / 2;
    follow(map, margin > 1e-7 ? margin : 0, axis.scale);
}

static void follow_step(gf_raster_change *change, const gf_step *step)
{
    gf_kernel *const kernel = step->kernels->ref;
    const bool resized = step->in.width != step->out.width || step->in.height != step->out.height;
    if (kernel == gf_copy_ref) {
        const gf_move_args *move = step->args; /* backwards, it starts at a pixel's far side */
        follow(&change->x, move->x + (move->dx < 0), move->dx);
        follow(&change->y, move->y + (move->dy < 0), move->dy);
    } else if (kernel == gf_resize_ref || kernel == gf_nearest_ref) {
        const gf_resize_args *args = step->args;
        follow_resize(&change->x, args->x, step->in.width, step->out.width);
        follow_resize(&change->y, args->y, step->in.height, step->out.height);
    } else {
        change->other_geometry |= resized || kernel == gf_transpose_ref;
    }
    change->other_values |= kernel != gf_transpose_ref && (kernel != gf_copy_ref || resized);
}

bool gf_carry_georeference(const gf_plan *plan, const gf_buffer *in, gf_buffer *out, bool *dropped,
                           gf_error *err)
{
    const gf_shape first = plan->count > 0 ? plan->steps[0].in : plan->shape;
    gf_raster_change change = {
        .x.scale = 1,
        .y.scale = 1,
        .other_colours = gf_colors(first.layout) != gf_colors(plan->shape.layout),
        .other_depth = first.depth != plan->shape.depth,
    };
    for (int i = 0; i < plan->count; i++)
        follow_step(&change, &plan->steps[i]);
    return gf_geotiff_adjust(in, &change, out, dropped, err);
}
