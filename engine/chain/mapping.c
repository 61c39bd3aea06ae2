#include "engine/chain/mapping.h"

#include "filters/geometry/geometry.h"
#include "filters/resize/resize.h"

static void follow(gf_axis_map *map, double origin, double scale)
{
    map->origin += map->scale * origin;
    map->scale *= scale;
}

/* A resize takes all of its input, or the middle. Returns whether it leaves out a pixel or more. */
static bool follow_resize(gf_axis_map *map, gf_axis axis, int inputs, int outputs)
{
    const double margin = (inputs - axis.scale * outputs) / 2;
    follow(map, margin > 1e-7 ? margin : 0, axis.scale);
    return margin >= 0.5;
}

static void follow_step(gf_mapping *m, const gf_step *step)
{
    gf_kernel *const kernel = step->kernels->ref;
    gf_axis_map *across = m->transposed ? &m->y : &m->x, *down = m->transposed ? &m->x : &m->y;
    const bool resized = step->in.width != step->out.width || step->in.height != step->out.height;
    if (kernel == gf_copy_ref || kernel == gf_transpose_ref) {
        const gf_move_args *move = step->args; /* backwards, it starts at a pixel's far side */
        follow(across, move->x + (move->dx < 0), move->dx);
        follow(down, move->y + (move->dy < 0), move->dy);
        m->transposed ^= kernel == gf_transpose_ref;
        m->cropped |= kernel == gf_copy_ref && resized;
        return;
    }
    m->exact = false;
    if (kernel == gf_resize_ref || kernel == gf_nearest_ref) {
        const gf_resize_args *args = step->args;
        m->cropped |= follow_resize(across, args->x, step->in.width, step->out.width);
        m->cropped |= follow_resize(down, args->y, step->in.height, step->out.height);
    } else {
        m->unknown |= resized;
    }
}

gf_mapping gf_plan_mapping(const gf_plan *plan)
{
    gf_mapping mapping = {.x.scale = 1, .y.scale = 1, .exact = true};
    for (int i = 0; i < plan->count; i++)
        follow_step(&mapping, &plan->steps[i]);
    return mapping;
}

bool gf_plan_only_moves(const gf_plan *plan)
{
    for (int i = 0; i < plan->count; i++)
        if (!plan->steps[i].only_moves)
            return false;
    return true;
}
