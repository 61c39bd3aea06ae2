#include "filters/compare/exact.h"

#include "filters/tile.h"
#include <float.h>

void gf_exact_ref(const gf_call *call)
{
    const gf_exact_args *args = call->step->args;
    for (int y = call->out.top; y < call->out.bottom; y++)
        for (int x = 0; x < call->in.shape.width; x++)
            gf_row(&call->out, y)[x] = gf_exact_mark(gf_row(&call->in, y), gf_row(&call->with, y),
                                                     x, *args, gf_storage_of(call->in.shape));
}

void gf_deltas_ref(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    for (int y = call->out.top; y < call->out.bottom; y++)
        for (int x = 0; x < shape.width; x += GF_DELTAS_SPAN)
            gf_store_deltas(gf_row(&call->out, y), x / GF_DELTAS_SPAN,
                            gf_span_deltas(gf_row(&call->in, y), gf_row(&call->with, y), x,
                                           GF_MIN(x + GF_DELTAS_SPAN, shape.width),
                                           gf_storage_of(shape)));
}

/* `step` is NULL if it could not be added. */
static bool set_cost(gf_step *step)
{
    if (step) {
        const float pixel = step->in.depth == GF_U8 ? 1.0f : 8.0f;
        step->cost = pixel * (float)step->in.width / (float)step->out.width;
    }
    return step != NULL;
}

static bool plan_exact(gf_plan *plan, const gf_view *b, const gf_metric_options *options,
                       gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_exact)};
    const gf_depth depth = plan->shape.depth;
    gf_exact_args args = {options->tolerance * gf_full_value(depth) / 255};
    /* Floats that came from levels N apart lie N levels and a rounding apart. */
    if (depth == GF_F32 && options->tolerance > 0)
        args.limit += FLT_EPSILON;
    return set_cost(gf_plan_marks(plan, b, &kernels, &args, sizeof args, err));
}

const gf_metric gf_metric_exact = {.name = "exact", .plan = plan_exact};

static bool cut_whole_spans(gf_tile *tile, gf_error *err)
{
    (void)err;
    const int size = sizeof(gf_deltas);
    const int first = tile->out.x.start / size, end = GF_DIV_UP(tile->out.x.end, size);
    tile->out.x = (gf_extent){first * size, end * size};
    tile->in.x = tile->with.x =
        gf_extent_within(first * GF_DELTAS_SPAN, end * GF_DELTAS_SPAN, tile->step.in.width);
    return true;
}

bool gf_plan_deltas(gf_plan *plan, const gf_view *b, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_deltas), .tile = cut_whole_spans};
    const int spans = GF_DIV_UP(plan->shape.width, GF_DELTAS_SPAN);
    const gf_shape out = {spans * (int)sizeof(gf_deltas), plan->shape.height, GF_GRAY, GF_U8};
    return set_cost(gf_plan_pair(plan, b, &kernels, out, NULL, 0, err));
}

gf_deltas gf_deltas_total(const gf_view *spans)
{
    gf_deltas total = {0}, span;
    for (int y = spans->top; y < spans->bottom; y++) {
        for (int i = 0; i < spans->shape.width; i += sizeof span) {
            memcpy(&span, gf_row(spans, y) + i, sizeof span);
            total = gf_deltas_sum(total, span);
        }
    }
    return total;
}
