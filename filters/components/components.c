/* label, and the hysteresis of canny. */
#include "filters/components/phases.h"
#include "filters/op.h"

static void find_bits(const gf_call *call, const gf_components *c, int y)
{
    const gf_components_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    const size_t first = (size_t)y * c->across, bytes = c->across * sizeof(uint64_t);
    uint64_t *set = memset(c->set + first, 0, bytes), *strong = memset(c->strong + first, 0, bytes);
    for (int x = 0; x < shape.width; x++) {
        const gf_rgba pixel = gf_load_rgba(gf_row(&call->in, y), x, shape.layout, shape.depth);
        set[x / 64] |= (uint64_t)gf_is_set(pixel, args->hysteresis, shape.depth) << x % 64;
        strong[x / 64] |= (uint64_t)(pixel.v[0] == GF_STRONG_EDGE) << x % 64;
    }
}

static void paint(const gf_call *call, const gf_components *c, int y)
{
    const bool hysteresis = ((const gf_components_args *)call->step->args)->hysteresis;
    for (int x = 0; x < call->out.shape.width; x++) {
        const gf_mask_word word = gf_mask_word_at(c, x / 64, y);
        const uint64_t bit = word.set & (uint64_t)1 << x % 64;
        const bool strong = hysteresis && gf_row(&call->in, y)[x] == GF_STRONG_EDGE;
        gf_store(gf_row(&call->out, y), x, call->out.shape.depth,
                 bit ? gf_run_value(c, word, y, gf_through_lowest(bit)) : strong * GF_STRONG_EDGE);
    }
}

void gf_components_ref(const gf_call *call)
{
    gf_run_phase(call, find_bits, paint);
}

/* The sizes behind gf_components_of(). Only the runs that exist touch their part. */
static size_t workspace(const gf_step *step, gf_tier tier, int rows)
{
    (void)tier, (void)rows;
    const size_t words = (size_t)GF_DIV_UP(step->in.width, 64) * step->in.height;
    return words * (2 * sizeof(uint64_t) + sizeof(uint32_t)) +
           2 * sizeof(uint32_t) * (step->in.height + 1) +
           gf_most_runs(step->in) * (sizeof(uint32_t) + sizeof(uint16_t));
}

static bool run_phases(const gf_call *whole, gf_runner *runner, gf_components_phase first,
                       gf_components_phase last, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_components)};
    gf_components_args args = *(const gf_components_args *)whole->step->args;
    const gf_step step = {.kernels = &kernels, .args = &args};
    for (args.phase = first; args.phase <= last; args.phase++) {
        const bool once =
            args.phase == GF_SUM_RUNS || args.phase == GF_JOIN_SEAMS || args.phase == GF_SUM_ROOTS;
        const gf_view out = once ? gf_band(&whole->out, 0, 1) : whole->out;
        if (!runner->run(runner,
                         &(gf_call){&step, whole->in, .out = out, .scratch = whole->scratch}, err))
            return false;
    }
    return true;
}

static bool run_hysteresis(const gf_call *whole, gf_runner *runner, gf_error *err)
{
    return run_phases(whole, runner, GF_FIND_RUNS, GF_MARK_STRONG, err) &&
           run_phases(whole, runner, GF_PAINT_RUNS, GF_PAINT_RUNS, err);
}

static bool run_label(const gf_call *whole, gf_runner *runner, gf_error *err)
{
    const uint32_t *total = gf_components_of(whole).roots + whole->in.shape.height;
    uint32_t count;
    if (!run_phases(whole, runner, GF_FIND_RUNS, GF_JOIN_SEAMS, err) ||
        !run_phases(whole, runner, GF_COUNT_ROOTS, GF_SUM_ROOTS, err) ||
        !runner->fetch(runner, &count, total, sizeof count, err))
        return false;
    if (count <= UINT16_MAX)
        return run_phases(whole, runner, GF_NUMBER_ROOTS, GF_PAINT_RUNS, err);
    gf_error_set(err,
                 "label: there are %u areas, and 16 bits can number only %d; remove specks "
                 "first, with median or erode",
                 count, UINT16_MAX);
    err->kind = GF_OFF_SCALE;
    return false;
}

static bool add_step(gf_plan *plan, const gf_kernels *kernels, gf_components_args args,
                     gf_depth depth, gf_error *err)
{
    const gf_shape out = {plan->shape.width, plan->shape.height, GF_GRAY, depth};
    if (gf_most_runs(out) > UINT32_MAX - 64)
        return gf_fail(err, "%dx%d is too large: the limit is 8.5 gigapixels", out.width,
                       out.height);
    gf_step *step = gf_plan_add(plan, kernels, out, &args, sizeof args, err);
    if (step)
        step->cost = 1;
    plan->chose_layout = plan->chose_depth = true;
    return step != NULL;
}

bool gf_plan_hysteresis(gf_plan *plan, gf_error *err)
{
    static const gf_kernels kernels = {.scratch = workspace, .run_whole = run_hysteresis};
    const gf_components_args args = {.diagonal = true, .hysteresis = true};
    return add_step(plan, &kernels, args, GF_U8, err);
}

static bool plan_label(gf_plan *plan, const gf_value *values, gf_error *err)
{
    static const gf_kernels kernels = {.scratch = workspace, .run_whole = run_label};
    const gf_components_args args = {.diagonal = values[0].integer == 1};
    plan->numbering = &kernels;
    return add_step(plan, &kernels, args, GF_U16, err);
}

const gf_op gf_op_label = {
    .name = "label",
    .summary = "Number the connected areas",
    .details = "A pixel belongs to an area if any colour is above 0, and its alpha too. Areas are "
               "numbered from 1 in the reading order of their first pixels, and all else is 0. The "
               "result is 16-bit grey, so more than 65,535 areas are an error. The greatest level "
               "is the count, and colormap makes them visible. Exact.",
    .params =
        (const gf_param[]){{"connectivity", GF_PARAM_CHOICE,
                            .help = "With 8, pixels that meet at a corner are connected.",
                            .fallback = "8", .choices = (const char *const[]){"4", "8", NULL}},
                           {0}},
    .examples = (const char *const[]){"--connectivity 8", "--connectivity 4", NULL},
    .plan = plan_label,
};
