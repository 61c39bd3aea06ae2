#include "tests/api/stand_in_queue.h"

#include <stdlib.h>
#include <string.h>

#include "device/queue.h"
#include "engine/exec/band_reader.h"
#include "tests/api/stand_in_cuda.h"
#include "tests/support/gpu.h"

queue_counts stand_in_queue;

enum { GARBAGE = 0xDB };

static bool allowed(void *stream, gf_error *err)
{
    const int earlier = stand_in.calls++;
    if (stream != expected_stream)
        return gf_fail(err, "the wrong stream");
    return stand_in.fail_after < 0 || earlier < stand_in.fail_after ||
           gf_fail(err, "stand-in: failed on demand");
}

static bool admit(gf_queue *queue, const gf_view *foreign, gf_error *err)
{
    (void)queue;
    return (uintptr_t)stand_in_reveal(foreign->data) < (uintptr_t)foreign->data ||
           gf_fail(err, "its data is not in the stand-in's memory");
}

static void *alloc(gf_queue *queue, void *stream, size_t size, gf_error *err)
{
    (void)queue;
    size += 2 * GF_GPU_SLACK;
    uint8_t *block = allowed(stream, err) ? aligned_alloc(GF_GPU_SLACK, size) : NULL;
    if (!block)
        return NULL;
    stand_in.live_blocks++;
    return disguise((uint8_t *)memset(block, GARBAGE, size) + GF_GPU_SLACK);
}

static void release(gf_queue *queue, void *stream, void *block)
{
    (void)queue, (void)stream;
    stand_in.live_blocks--;
    free((uint8_t *)stand_in_reveal(block) - GF_GPU_SLACK);
}

static bool copy(gf_queue *queue, void *stream, const gf_view *to, const gf_view *from,
                 bool imports, gf_error *err)
{
    (void)queue;
    const gf_view target = revealed(*to), source = revealed(*from);
    if (to->top != from->top || to->bottom != from->bottom)
        return gf_fail(err, "a copy's rows differ");
    gf_copy_rows(&target, &source);
    if (imports && to->shape.depth == GF_F32)
        gf_unify_nans(&target);
    stand_in_queue.copied_rows += to->bottom - to->top;
    return allowed(stream, err);
}

static bool is_aligned(const gf_view *view)
{
    return view->stride >= 0 &&
           ((uintptr_t)view->data | (uintptr_t)view->stride) % GF_GPU_ALIGN == 0;
}

/* It reads and writes all that a kernel may, for the sanitizer and the canaries to see. */
static void touch_slack(const gf_call *call)
{
    const gf_view *in = &call->in, *out = &call->out;
    const size_t in_bytes = GF_ROUND_UP(gf_row_bytes(in->shape), GF_GPU_ALIGN);
    if (in->top < in->bottom) {
        (void)*(volatile uint8_t *)(gf_row(in, in->top) - GF_GPU_SLACK);
        (void)*(volatile uint8_t *)(gf_row(in, in->bottom - 1) + in_bytes + GF_GPU_SLACK - 1);
    }
    const size_t bytes = gf_row_bytes(out->shape);
    for (int y = out->top; y < out->bottom; y++)
        memset(gf_row(out, y) + bytes, GARBAGE, GF_ROUND_UP(bytes, GF_GPU_ALIGN) - bytes);
}

static bool run_call(const gf_call *call, gf_error *err)
{
    const gf_rows reads = gf_step_reads(call->step, (gf_rows){call->out.top, call->out.bottom});
    if (!is_aligned(&call->in) || !is_aligned(&call->out))
        return gf_fail(err, "a kernel's rows are not aligned");
    if (reads.top < call->in.top || reads.bottom > call->in.bottom)
        return gf_fail(err, "a kernel lacks some rows");
    const gf_call real = {call->step,
                          revealed(call->in),
                          revealed(call->with),
                          revealed(call->out),
                          stand_in_reveal(call->table),
                          .scratch = stand_in_reveal(call->scratch)};
    call->step->kernels->ref(&real);
    touch_slack(&real);
    stand_in_queue.runs++;
    stand_in.prepared_runs += call->prepared != NULL;
    return allowed(call->stream, err);
}

static bool run(gf_queue *queue, const gf_call *calls, int count, gf_error *err)
{
    (void)queue;
    for (int i = 0; i < count; i++)
        if (!run_call(&calls[i], err))
            return false;
    return count > 0 || gf_fail(err, "there is nothing to run");
}

static void drain(gf_queue *queue)
{
    (void)queue;
    stand_in_queue.drains++;
}

static void do_nothing(gf_queue *queue)
{
    (void)queue;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker names this */
__typeof__(gf_cuda_queue_open) __wrap_gf_cuda_queue_open;

gf_queue *__wrap_gf_cuda_queue_open(int gpu)
{
    static gf_queue queue = {admit, alloc, release, copy, run, drain, do_nothing, do_nothing};
    return gpu == 1 ? &queue : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */
