#include "filters/plan.h"

#include "core/memory.h"

gf_plan gf_plan_start(gf_shape input)
{
    return (gf_plan){.shape = input, .max_pixels = INT64_MAX};
}

gf_inspector *gf_plan_inspect(gf_plan *plan, gf_error *err)
{
    if (plan->inspector)
        plan->inspector->shape = plan->shape;
    else
        gf_error_set(err, "its result depends on the pixels, and there are none yet");
    return plan->inspector;
}

void gf_plan_remove(gf_plan *plan, int index)
{
    gf_step *step = &plan->steps[index];
    free(step->args);
    free(step->table);
    free(step->check);
    memmove(step, step + 1, (--plan->count - index) * sizeof *step);
}

void gf_plan_free(gf_plan *plan)
{
    while (plan->count > 0)
        gf_plan_remove(plan, plan->count - 1);
    free(plan->steps);
    plan->steps = NULL;
}

gf_step *gf_plan_add(gf_plan *plan, const gf_kernels *kernels, gf_shape out, const void *args,
                     size_t args_size, gf_error *err)
{
    if (!gf_check_size(out.width, out.height, plan->max_pixels, err))
        return NULL;
    gf_step *steps = gf_realloc(plan->steps, (plan->count + 1) * sizeof *steps, err);
    if (!steps)
        return NULL;
    plan->steps = steps;

    void *copy = gf_alloc_zero(args_size, err);
    if (!copy)
        return NULL;
    if (args)
        memcpy(copy, args, args_size);
    steps[plan->count] = (gf_step){.kernels = kernels, .in = plan->shape, .out = out, .args = copy};
    steps[plan->count].whole_input = kernels->run_whole != NULL;
    if (plan->shape.depth != GF_F32)
        plan->scale = GF_UNIT_SCALE;
    plan->shape = out;
    return &steps[plan->count++];
}

void *gf_step_add_table(gf_step *step, size_t size, gf_error *err)
{
    step->table_size = size;
    return step->table = gf_alloc_zero(size, err);
}

void gf_step_set_window(gf_step *step, int halo, gf_border border)
{
    step->halo = halo;
    step->border = border;
    step->whole_input = border == GF_WRAP && halo > 0;
    /* Each band reads its halo again, so keep that a small share of the work. */
    step->band_rows = 4 * halo;
}
