#include "tests/support/operations.h"

#include "filters/geometry/geometry.h"
#include "filters/point/point.h"
#include "filters/tile.h"

#define EVERYWHERE(kernel) .ref = (kernel), .cpu = {kernel, kernel, kernel}

static void find_row_peaks(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++) {
        uint8_t peak = 0;
        for (int x = 0; x < call->in.shape.width; x++)
            peak = GF_MAX(peak, gf_row(&call->in, y)[x]);
        *gf_row(&call->out, y) = peak;
    }
}

/* A column with the brightest sample of each row. Free it even after an error. */
static bool inspect_peaks(gf_inspector *input, gf_view *peaks, gf_error *err)
{
    static const gf_kernels kernels = {EVERYWHERE(find_row_peaks)};
    gf_plan analysis = gf_plan_start(input->shape);
    const gf_shape column = {1, input->shape.height, GF_GRAY, GF_U8};
    const bool ok = gf_plan_add(&analysis, &kernels, column, NULL, 0, err) &&
                    input->run(input, &analysis, peaks, err);
    gf_plan_free(&analysis);
    return ok;
}

static bool plan_trim_rows(gf_plan *plan, const gf_value *values, gf_error *err)
{
    (void)values;
    gf_inspector *input = gf_plan_inspect(plan, err);
    gf_view peaks = {0};
    const bool ok = input && inspect_peaks(input, &peaks, err);
    int top = 0, bottom = plan->shape.height;
    while (ok && top + 1 < bottom && !*gf_row(&peaks, top))
        top++;
    while (ok && top + 1 < bottom && !*gf_row(&peaks, bottom - 1))
        bottom--;
    gf_image_free(&peaks);
    return ok && gf_plan_crop(plan, 0, top, plan->shape.width, bottom - top, err);
}

const gf_op trim_rows = {"trim-rows", .plan = plan_trim_rows};

static bool fill_darkening(gf_step *step, gf_inspector *input, gf_error *err)
{
    gf_view peaks = {0};
    const bool ok = inspect_peaks(input, &peaks, err);
    for (int level = 0; ok && level < 256; level++)
        ((uint8_t *)step->table)[level] = GF_MAX(level - *peaks.data, 0);
    gf_image_free(&peaks);
    return ok;
}

static bool plan_darken_by_top(gf_plan *plan, const gf_value *values, gf_error *err)
{
    (void)values;
    gf_step *step = gf_plan_lookup(plan, 1, err);
    if (step)
        step->adapt = fill_darkening;
    return step != NULL;
}

const gf_op darken_by_top = {"darken-by-top", .plan = plan_darken_by_top};

/* The workspace has a flag for each row, which says whether it changed, and then a second image. */
static size_t drip_workspace(const gf_step *step, gf_tier tier, int rows)
{
    (void)tier;
    return GF_ROUND_UP(rows, GF_GPU_ALIGN) + gf_stride(step->out) * rows;
}

static void drip_one_row(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const uint8_t *row = gf_row(&call->in, y), *above = gf_row(&call->in, GF_MAX(y - 1, 0));
        for (int x = 0; x < call->in.shape.width; x++)
            gf_row(&call->out, y)[x] = GF_MAX(row[x], above[x]);
        ((uint8_t *)call->scratch)[y] =
            memcmp(row, gf_row(&call->out, y), call->in.shape.width) != 0;
    }
}

static bool run_drip(const gf_call *whole, gf_runner *runner, gf_error *err)
{
    static const gf_kernels kernels = {EVERYWHERE(drip_one_row)};
    const gf_step step = {.kernels = &kernels};
    const gf_shape shape = whole->out.shape;
    const gf_view spare = {shape, 0, shape.height,
                           (uint8_t *)whole->scratch + GF_ROUND_UP(shape.height, GF_GPU_ALIGN),
                           gf_stride(shape)};
    uint8_t changed[1000];
    gf_view from = whole->in;
    do {
        if (!runner->run(runner, &(gf_call){&step, from, .out = spare, .scratch = whole->scratch},
                         err) ||
            !runner->run(runner,
                         &(gf_call){&step, spare, .out = whole->out, .scratch = whole->scratch},
                         err) ||
            !runner->fetch(runner, changed, whole->scratch, shape.height, err))
            return false;
        from = whole->out;
    } while (memchr(changed, 1, shape.height));
    uint8_t corner;
    return runner->fetch(runner, &corner, gf_row(&whole->out, shape.height - 1), 1, err) &&
           (corner < 255 || gf_fail(err, "it dripped white"));
}

static bool plan_drip(gf_plan *plan, const gf_value *values, gf_error *err)
{
    (void)values;
    static const gf_kernels kernels = {.scratch = drip_workspace, .run_whole = run_drip};
    return gf_plan_add(plan, &kernels, plan->shape, NULL, 0, err) != NULL;
}

const gf_op drip = {"drip", .plan = plan_drip};

static void repeat_pixels(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++)
        for (int x = 0; x < call->out.shape.width; x++)
            gf_row(&call->out, y)[x] = gf_row(&call->in, y / 2)[x / 2];
}

static gf_rows halved_rows(const gf_step *step, gf_rows out)
{
    (void)step;
    return (gf_rows){out.top / 2, GF_DIV_UP(out.bottom, 2)};
}

static bool halved_tile(gf_tile *tile, gf_error *err)
{
    (void)err;
    const gf_patch out = tile->out;
    tile->in = (gf_patch){{out.x.start / 2, GF_DIV_UP(out.x.end, 2)},
                          {out.y.start / 2, GF_DIV_UP(out.y.end, 2)}};
    tile->out.x.start = 2 * tile->in.x.start;
    tile->out.y.start = 2 * tile->in.y.start;
    return true;
}

static bool plan_double_size(gf_plan *plan, const gf_value *values, gf_error *err)
{
    (void)values;
    static const gf_kernels kernels = {EVERYWHERE(repeat_pixels), .reads = halved_rows,
                                       .tile = halved_tile};
    const gf_shape out = {2 * plan->shape.width, 2 * plan->shape.height, GF_GRAY, GF_U8};
    return gf_plan_add(plan, &kernels, out, NULL, 0, err) != NULL;
}

const gf_op double_size = {"double-size", .plan = plan_double_size};

static void copy_rows(const gf_call *call)
{
    gf_copy_rows(&call->out, &call->in);
}

static gf_rows same_rows(const gf_step *step, gf_rows out)
{
    (void)step;
    return out;
}

static bool plan_copy_without_tiles(gf_plan *plan, const gf_value *values, gf_error *err)
{
    (void)values;
    static const gf_kernels kernels = {EVERYWHERE(copy_rows), .reads = same_rows};
    return gf_plan_add(plan, &kernels, plan->shape, NULL, 0, err) != NULL;
}

const gf_op copy_without_tiles = {"copy-without-tiles", .plan = plan_copy_without_tiles};

static void *compile(const gf_step *step)
{
    (void)step;
    return malloc(1);
}

static bool plan_copy_compiled(gf_plan *plan, const gf_value *values, gf_error *err)
{
    (void)values;
    static const gf_kernels kernels = {EVERYWHERE(copy_rows), .prepare = compile, .release = free};
    return gf_plan_add(plan, &kernels, plan->shape, NULL, 0, err) != NULL;
}

const gf_op copy_compiled = {"copy-compiled", .plan = plan_copy_compiled};
