#include "engine/exec/queued.h"

enum { MOST_IMAGE_BYTES = 1 << 30 };

/* Levels alternate between EVEN and ODD, where they are not the caller's own images. */
enum { EVEN, ODD, SCRATCH, BUFFER_COUNT };

typedef struct runner {
    const gf_queued_run *run;
    gf_rows direct; /* the first step's rows that are made from the caller's input where it lies */
    bool writes_directly;
    uint8_t *buffers[BUFFER_COUNT];
} runner;

static size_t bytes_of(gf_shape shape, gf_rows rows)
{
    return gf_stride(shape) * (rows.bottom - rows.top);
}

static gf_rows all_rows(gf_shape shape)
{
    return (gf_rows){0, shape.height};
}

static bool suits_one_launch(gf_shape shape)
{
    return shape.height <= GF_GPU_ROWS && bytes_of(shape, all_rows(shape)) <= MOST_IMAGE_BYTES;
}

bool gf_can_queue(const gf_plan *plan)
{
    for (int i = 0; i < plan->count; i++) {
        const gf_step *step = &plan->steps[i];
        if (step->adapt || step->check || step->kernels->run_whole || !suits_one_launch(step->in))
            return false;
    }
    return suits_one_launch(plan->shape);
}

static bool has_aligned_rows(const gf_view *image)
{
    return image->stride > 0 && (size_t)image->stride * image->bottom <= MOST_IMAGE_BYTES &&
           ((uintptr_t)image->data | (uintptr_t)image->stride) % GF_GPU_ALIGN == 0;
}

/*
 * Kernels read some slack around each row. For the first and last rows that may be no memory at
 * all, so the output rows that need those are made from copies. Floats are copied for their NaNs.
 */
static gf_rows direct_rows(const gf_queued_run *run)
{
    const gf_view *in = &run->in;
    const gf_step *step = run->count > 0 ? run->calls->step : NULL;
    if (!step || step->whole_input || run->overlap || in->shape.depth == GF_F32 ||
        !has_aligned_rows(in) || gf_row_bytes(in->shape) * in->bottom < run->least_direct_bytes)
        return (gf_rows){0};
    const int margin = (int)GF_DIV_UP(GF_GPU_SLACK + GF_GPU_ALIGN, in->stride);
    gf_rows rows = all_rows(step->out);
    while (rows.top < rows.bottom &&
           gf_step_reads(step, (gf_rows){rows.top, rows.top + 1}).top < margin)
        rows.top++;
    while (rows.top < rows.bottom &&
           gf_step_reads(step, (gf_rows){rows.bottom - 1, rows.bottom}).bottom >
               in->bottom - margin)
        rows.bottom--;
    return rows.top < rows.bottom ? rows : (gf_rows){0};
}

static gf_shape shape_at(const gf_queued_run *run, int level)
{
    return level == 0 ? run->in.shape : run->calls[level - 1].step->out;
}

/* The first step's rows above and below the direct ones. */
static gf_rows edge_rows(const runner *r, bool below)
{
    return below ? (gf_rows){r->direct.bottom, shape_at(r->run, GF_MIN(r->run->count, 1)).height}
                 : (gf_rows){0, r->direct.top};
}

static gf_rows copied_rows(const runner *r, gf_rows edge)
{
    const bool passed_on = r->run->count == 0 || edge.top == edge.bottom;
    return passed_on ? edge : gf_step_reads(r->run->calls->step, edge);
}

static size_t edge_bytes(const runner *r, bool below)
{
    return bytes_of(r->run->in.shape, copied_rows(r, edge_rows(r, below)));
}

static void measure_buffers(const runner *r, size_t sizes[BUFFER_COUNT])
{
    const gf_queued_run *run = r->run;
    sizes[EVEN] = edge_bytes(r, false) + edge_bytes(r, true);
    for (int level = 1; level <= run->count; level++) {
        const gf_step *step = run->calls[level - 1].step;
        const size_t scratch = gf_step_scratch(step, run->tier, step->out.height);
        sizes[SCRATCH] = GF_MAX(sizes[SCRATCH], scratch);
        if (level < run->count || !r->writes_directly)
            sizes[level % 2] = GF_MAX(sizes[level % 2], bytes_of(step->out, all_rows(step->out)));
    }
    for (int i = 0; i < BUFFER_COUNT; i++)
        sizes[i] = GF_ROUND_UP(sizes[i], GF_GPU_SLACK);
}

static gf_view in_buffer(const runner *r, int level, gf_rows rows)
{
    const gf_shape shape = shape_at(r->run, level);
    return (gf_view){shape, rows.top, rows.bottom, r->buffers[level % 2], gf_stride(shape)};
}

static gf_view whole_level(const runner *r, int level)
{
    return level == r->run->count && r->writes_directly
               ? r->run->out
               : in_buffer(r, level, all_rows(shape_at(r->run, level)));
}

static gf_call call_for(const runner *r, int index, gf_view in, gf_rows rows)
{
    const gf_view out = whole_level(r, index + 1);
    gf_call call = r->run->calls[index];
    call.in = in;
    call.out = gf_band(&out, rows.top, rows.bottom);
    call.scratch = r->buffers[SCRATCH];
    call.stream = r->run->stream;
    return call;
}

static bool run_step(const runner *r, int index, gf_view in, gf_rows rows, gf_error *err)
{
    const gf_call call = call_for(r, index, in, rows);
    return r->run->queue->run(r->run->queue, &call, 1, err);
}

/* Both edges share a launch, unless their step needs scratch, which they cannot share. */
static bool run_edges(const runner *r, gf_error *err)
{
    const gf_queued_run *run = r->run;
    gf_call calls[2];
    int count = 0;
    for (int below = 0; below < 2; below++) {
        const gf_rows edge = edge_rows(r, below), rows = copied_rows(r, edge);
        gf_view copy = in_buffer(r, 0, rows);
        copy.data += below ? edge_bytes(r, false) : 0;
        if (rows.top < rows.bottom) {
            const gf_view original = gf_band(&run->in, rows.top, rows.bottom);
            if (!run->queue->copy(run->queue, run->stream, &copy, &original, true, err))
                return false;
        }
        if (run->count > 0 && edge.top < edge.bottom)
            calls[count++] = call_for(r, 0, copy, edge);
    }
    const int each = count > 0 && gf_step_scratch(calls->step, run->tier, 1) == 0 ? count : 1;
    for (int i = 0; i < count; i += each)
        if (!run->queue->run(run->queue, calls + i, each, err))
            return false;
    return true;
}

/* It goes first, so that the GPU has work while the edges are queued. */
static bool run_direct(const runner *r, gf_error *err)
{
    if (r->direct.top == r->direct.bottom)
        return true;
    const gf_rows rows = gf_step_reads(r->run->calls->step, r->direct);
    return run_step(r, 0, gf_band(&r->run->in, rows.top, rows.bottom), r->direct, err);
}

static bool run_steps(const runner *r, gf_error *err)
{
    const gf_queued_run *run = r->run;
    bool ok = run_direct(r, err) && run_edges(r, err);
    for (int k = 1; ok && k < run->count; k++)
        ok = run_step(r, k, whole_level(r, k), all_rows(shape_at(run, k + 1)), err);
    const gf_view result = whole_level(r, run->count);
    return ok && (r->writes_directly ||
                  run->queue->copy(run->queue, run->stream, &run->out, &result, false, err));
}

bool gf_queue_calls(const gf_queued_run *run, gf_error *err)
{
    /* Kernels may write up to the next multiple of the alignment. */
    runner r = {run, direct_rows(run),
                .writes_directly = run->count > 0 && has_aligned_rows(&run->out) &&
                                   gf_row_bytes(run->out.shape) % GF_GPU_ALIGN == 0};
    size_t sizes[BUFFER_COUNT] = {0};
    measure_buffers(&r, sizes);
    uint8_t *block =
        run->queue->alloc(run->queue, run->stream, sizes[EVEN] + sizes[ODD] + sizes[SCRATCH], err);
    if (!block)
        return false;
    r.buffers[EVEN] = block;
    r.buffers[ODD] = r.buffers[EVEN] + sizes[EVEN];
    r.buffers[SCRATCH] = r.buffers[ODD] + sizes[ODD];
    const bool ok = run_steps(&r, err);
    run->queue->release(run->queue, run->stream, block);
    return ok;
}
