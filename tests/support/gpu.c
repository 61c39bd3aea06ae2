#include "tests/support/gpu.h"

#include <malloc.h>
#include <stdio.h>

#include "core/memory.h"
#include "tests/support/test.h"

gf_device *gpu_or_skip(void)
{
    gf_error err;
    const bool present = gf_cuda_count(&err) > 0;
    gf_device *gpu = present ? gf_cuda_open(0, &err) : NULL;
    if (!gpu) {
        printf("%s: %s\n", present ? "failed" : "skipped", err.text);
        exit(present ? EXIT_FAILURE : EXIT_SKIPPED);
    }
    return gpu;
}

stand_in_state stand_in;
long long stand_in_capacity;

/* Device addresses lie this far from the real ones, where nothing is mapped. */
static const uintptr_t DISGUISE = (uintptr_t)1 << 50;

static void *disguised(const void *pointer, int direction)
{
    return pointer ? (void *)((uintptr_t)pointer + direction * DISGUISE) : NULL;
}

void *stand_in_reveal(const void *address)
{
    return disguised(address, -1);
}

static gf_view revealed(gf_view view)
{
    view.data = disguised(view.data, -1);
    return view;
}

/* A copy from `in` to `out` if there is no step. */
typedef struct queue {
    gf_call work[1024];
    int count, gpu;
} queue;

typedef struct stand_in_device {
    gf_device device;
    int index;
} stand_in_device;

static bool allowed(gf_error *err)
{
    const int earlier = stand_in.calls++;
    return stand_in.fail_after < 0 || earlier < stand_in.fail_after ||
           gf_fail(err, "stand-in: failed on demand");
}

static void close_device(gf_device *device)
{
    free(device);
}

/* Counts a block in or out of its memory. False if that is then overfull. */
static bool count_held(gf_place place, void *block, int sign)
{
    const long long size = place == GF_ON_DEVICE ? (long long)malloc_usable_size(block) : 0;
    const long long held = atomic_fetch_add(&stand_in.held, sign * size) + sign * size;
    stand_in.most_held = GF_MAX(stand_in.most_held, held);
    return size == 0 || stand_in_capacity == 0 || held <= stand_in_capacity;
}

static void *alloc(gf_device *device, gf_place place, size_t size, gf_error *err)
{
    (void)device;
    void *block = allowed(err) ? gf_alloc(size, err) : NULL;
    if (!count_held(place, block, 1)) {
        count_held(place, block, -1);
        free(block);
        gf_error_set(err, "stand-in: out of memory");
        return NULL;
    }
    stand_in.live_blocks += block != NULL;
    stand_in.allocations++;
    return place == GF_ON_DEVICE ? disguised(block, 1) : block;
}

static void release(gf_device *device, gf_place place, void *block)
{
    (void)device;
    stand_in.live_blocks -= block != NULL;
    block = place == GF_ON_DEVICE ? disguised(block, -1) : block;
    count_held(place, block, -1);
    free(block);
}

static gf_stream *open_stream(gf_device *device, gf_error *err)
{
    queue *q = allowed(err) ? gf_alloc_zero(sizeof *q, err) : NULL;
    if (q)
        q->gpu = ((stand_in_device *)device)->index;
    stand_in.live_streams += q != NULL;
    return (gf_stream *)q;
}

static void close_stream(gf_stream *stream)
{
    stand_in.live_streams--;
    free(stream);
}

static bool enqueue(gf_stream *stream, gf_call call, gf_error *err)
{
    queue *q = (queue *)stream;
    q->work[q->count++] = call;
    return allowed(err);
}

static int64_t shared_bytes(const gf_view *a, const gf_view *b)
{
    return (GF_MIN(a->bottom, b->bottom) - GF_MAX(a->top, b->top)) *
           (int64_t)gf_row_bytes(a->shape);
}

static bool upload(gf_stream *stream, const gf_view *to, const gf_view *from, gf_error *err)
{
    stand_in.uploaded += shared_bytes(to, from);
    stand_in.uploaded_layout = from->shape.layout;
    return enqueue(stream, (gf_call){.in = *from, .out = revealed(*to)}, err);
}

static bool download(gf_stream *stream, const gf_view *to, const gf_view *from, gf_error *err)
{
    stand_in.downloaded += shared_bytes(to, from);
    return enqueue(stream, (gf_call){.in = revealed(*from), .out = *to}, err);
}

static bool run(gf_stream *stream, const gf_call *call, gf_error *err)
{
    const gf_call real = {call->step,
                          revealed(call->in),
                          revealed(call->with),
                          revealed(call->out),
                          disguised(call->table, -1),
                          disguised(call->scratch, -1),
                          NULL,
                          NULL};
    stand_in.runs[((queue *)stream)->gpu % 2]++;
    return enqueue(stream, real, err);
}

static bool finish(gf_stream *stream, gf_times *times, gf_error *err)
{
    (void)times;
    queue *q = (queue *)stream;
    for (const gf_call *call = q->work; call < q->work + q->count; call++)
        call->step ? call->step->kernels->ref(call) : gf_copy_rows(&call->out, &call->in);
    q->count = 0;
    return allowed(err);
}

void stand_in_reset(int fail_after)
{
    memset(&stand_in, 0, sizeof stand_in);
    stand_in.fail_after = fail_after;
}

gf_device *stand_in_open(int index, gf_error *err)
{
    static const gf_backend backend = {close_device, alloc,    release, open_stream, close_stream,
                                       upload,       download, run,     finish,      NULL};
    stand_in_device *gpu = allowed(err) ? gf_alloc_zero(sizeof *gpu, err) : NULL;
    if (gpu)
        *gpu = (stand_in_device){{&backend, GF_TIER_REF, true, "stand-in", "stand-in", 0}, index};
    stand_in.opened += gpu != NULL;
    return (gf_device *)gpu;
}

bool plan_heavy(gf_plan *plan, const gf_value *values, gf_error *err)
{
    if (!gf_find_op("transpose")->plan(plan, values, err))
        return false;
    plan->steps[plan->count - 1].cost = 1e9f;
    return true;
}
