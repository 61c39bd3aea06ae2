#include "engine/chain/mapping.h"

static void follow(gf_axis_map *map, double origin, double scale)
{
    map->origin += map->scale * origin;
    map->scale *= scale;
}

static void follow_step(gf_mapping *m, const gf_step *step)
{
    const bool resized = step->in.width != step->out.width || step->in.height != step->out.height;
    const gf_step_map map = step->kernels->map
                                ? step->kernels->map(step)
                                : (gf_step_map){.dx = 1, .dy = 1, .irregular = resized};
    follow(m->transposed ? &m->y : &m->x, map.x, map.dx);
    follow(m->transposed ? &m->x : &m->y, map.y, map.dy);
    m->transposed ^= map.transposed;
    m->cropped |= map.crops;
    m->unknown |= map.irregular;
    m->exact &= map.exact;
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
