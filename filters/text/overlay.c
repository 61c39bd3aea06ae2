#include "filters/text/overlay.h"

#include "filters/blend/blend.h"
#include "filters/patch_view.h"

typedef struct overlay_args {
    gf_blend_args blend; /* first, where blend's kernels look */
    gf_shape top;
} overlay_args;

static size_t stride_of(gf_shape top)
{
    return GF_ROUND_UP(gf_row_bytes(top), GF_GPU_ALIGN);
}

static gf_view view_of(const void *table, gf_shape top)
{
    return (gf_view){top, 0, top.height, (uint8_t *)table, (ptrdiff_t)stride_of(top)};
}

static void run(gf_kernel *blend, const gf_call *call)
{
    gf_call with_top = *call;
    with_top.with = view_of(call->table, ((const overlay_args *)call->step->args)->top);
    blend(&with_top);
}

static const gf_kernels blend = {GF_KERNELS(gf_blend)};

static void overlay_ref(const gf_call *call)
{
    run(blend.ref, call);
}

static void overlay_cpu(const gf_call *call)
{
    run(blend.cpu[gf_cpu_isa()], call);
}

#ifdef GF_HAVE_CUDA
static void overlay_cuda(const gf_call *call)
{
    run(blend.cuda, call);
}
#endif

static bool cut_tile(gf_tile *tile, gf_error *err)
{
    overlay_args *args = gf_tile_own_args(tile, sizeof *args, err);
    if (!args)
        return false;
    const gf_patch out = tile->out;
    const int x = args->blend.x, y = args->blend.y;
    const gf_patch part = {gf_extent_within(out.x.start - x, out.x.end - x, args->top.width),
                           gf_extent_within(out.y.start - y, out.y.end - y, args->top.height)};
    const gf_view whole = view_of(tile->step.table, args->top), from = gf_patch_view(&whole, part);
    args->top = from.shape;
    args->blend.x += part.x.start - out.x.start;
    args->blend.y += part.y.start - out.y.start;

    tile->table.size = 0;
    tile->step.table_size = stride_of(args->top) * args->top.height;
    if (!gf_buffer_reserve(&tile->table, tile->step.table_size, err))
        return false;
    tile->step.table = memset(tile->table.data, 0, tile->step.table_size);
    const gf_view to = view_of(tile->step.table, args->top);
    gf_copy_rows(&to, &from);
    return true;
}

static const gf_kernels kernels = {
    .ref = overlay_ref,
    .cpu = {[0 ... GF_ISA_COUNT - 1] = overlay_cpu},
#ifdef GF_HAVE_CUDA
    .cuda = overlay_cuda,
#endif
    .tile = cut_tile,
};

bool gf_plan_overlay(gf_plan *plan, int x, int y, int width, int height, float opacity,
                     gf_view *top, gf_error *err)
{
    const gf_shape base = plan->shape;
    const gf_layout layout = gf_layout_of(gf_colors(base.layout), true, gf_is_bgr(base.layout));
    const overlay_args args = {{.mode = GF_OVER, .opacity = opacity, .x = x, .y = y},
                               {width, height, layout, base.depth}};
    gf_step *step = gf_plan_add(plan, &kernels, base, &args, sizeof args, err);
    if (!step || !gf_step_add_table(step, stride_of(args.top) * height, err))
        return false;
    step->cost =
        0.1f + 0.8f * ((float)width / (float)base.width) * ((float)height / (float)base.height);
    *top = view_of(step->table, args.top);
    return true;
}
