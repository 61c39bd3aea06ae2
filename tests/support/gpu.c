#include "tests/support/gpu.h"

#include <pthread.h>
#include <stdio.h>

#include "core/memory.h"
#include "tests/support/test.h"

bool has_gpu(void)
{
    gf_error err;
    const bool present = gf_cuda_count(&err) > 0;
    if (!present && gpu_is_required()) {
        printf("failed: GPUFILTER_REQUIRE_GPU is set, but %s\n", err.text);
        exit(EXIT_FAILURE);
    }
    return present;
}

gf_device *gpu_or_skip(void)
{
    gf_error err;
    const bool present = has_gpu();
    gf_device *gpu = gf_cuda_open(0, &err);
    if (!gpu) {
        printf("%s: %s\n", present ? "failed" : "skipped", err.text);
        exit(present ? EXIT_FAILURE : EXIT_SKIPPED);
    }
    return gpu;
}

stand_in_state stand_in;
long long stand_in_capacity, stand_in_compiles_from;

/* Device addresses lie this far from the real ones, where nothing is mapped. */
static const uintptr_t DISGUISE = (uintptr_t)1 << 50;

enum { GARBAGE = 0xDB };

/* It precedes the memory that is handed out, and keeps that aligned. */
typedef struct header {
    _Alignas(GF_CACHE_LINE) size_t size;
    gf_place place;
} header;

/* A copy from `in` to `out` if there is no step. */
typedef struct queue {
    struct queue *next;
    gf_call work[1024];
    int count, gpu;
} queue;

typedef struct stand_in_device {
    gf_device device;
    int index;
} stand_in_device;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the queues */
static queue *queues;

/* Not an assertion of cmocka's, since any thread may get here. */
static void require(bool condition, const char *otherwise)
{
    if (!condition) {
        fprintf(stderr, "stand-in: %s\n", otherwise);
        abort();
    }
}

static bool is_on_device(const void *address)
{
    return (uintptr_t)address >= DISGUISE;
}

void *stand_in_reveal(const void *address)
{
    return address ? (void *)((uintptr_t)address - DISGUISE) : NULL;
}

static void *reveal_checked(const void *address)
{
    require(!address || is_on_device(address), "host memory where the device's is needed");
    return stand_in_reveal(address);
}

static gf_view revealed(gf_view view)
{
    view.data = reveal_checked(view.data);
    return view;
}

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
static bool count_held(gf_place place, long long size)
{
    if (place != GF_ON_DEVICE)
        return true;
    pthread_mutex_lock(&lock);
    const long long held = atomic_fetch_add(&stand_in.held, size) + size;
    stand_in.most_held = GF_MAX(stand_in.most_held, held);
    pthread_mutex_unlock(&lock);
    return stand_in_capacity == 0 || held <= stand_in_capacity;
}

static void *alloc(gf_device *device, gf_place place, size_t size, gf_error *err)
{
    (void)device;
    header *block = allowed(err) ? gf_alloc(sizeof *block + size, err) : NULL;
    if (!block)
        return NULL;
    if (!count_held(place, (long long)size)) {
        count_held(place, -(long long)size);
        free(block);
        gf_error_set(err, "stand-in: out of memory");
        return NULL;
    }
    *block = (header){size, place};
    memset(block + 1, GARBAGE, size);
    stand_in.live_blocks++;
    stand_in.allocations++;
    return (void *)((uintptr_t)(block + 1) + (place == GF_ON_DEVICE ? DISGUISE : 0));
}

static bool uses(const gf_call *call, const header *block)
{
    const void *addresses[] = {call->in.data, call->with.data, call->out.data, call->table,
                               call->scratch};
    for (int i = 0; i < GF_COUNT(addresses); i++)
        if ((uintptr_t)addresses[i] - (uintptr_t)(block + 1) < block->size)
            return true;
    return false;
}

static void release(gf_device *device, gf_place place, void *data)
{
    (void)device;
    if (!data)
        return;
    header *block = (header *)(place == GF_ON_DEVICE ? reveal_checked(data) : data) - 1;
    require(block->place == place, "a block is freed as the wrong kind");
    pthread_mutex_lock(&lock);
    for (const queue *q = queues; q; q = q->next)
        for (int i = 0; i < q->count; i++)
            require(!uses(&q->work[i], block), "a block is freed that queued work uses");
    pthread_mutex_unlock(&lock);
    stand_in.live_blocks--;
    count_held(place, -(long long)block->size);
    free(block);
}

static gf_stream *open_stream(gf_device *device, gf_error *err)
{
    queue *q = allowed(err) ? gf_alloc_zero(sizeof *q, err) : NULL;
    if (!q)
        return NULL;
    q->gpu = ((stand_in_device *)device)->index;
    stand_in.live_streams++;
    pthread_mutex_lock(&lock);
    q->next = queues;
    queues = q;
    pthread_mutex_unlock(&lock);
    return (gf_stream *)q;
}

static void close_stream(gf_stream *stream)
{
    pthread_mutex_lock(&lock);
    queue **link = &queues;
    while (*link != (queue *)stream)
        link = &(*link)->next;
    *link = (*link)->next;
    pthread_mutex_unlock(&lock);
    stand_in.live_streams--;
    free(stream);
}

static bool enqueue(gf_stream *stream, gf_call call, gf_error *err)
{
    queue *q = (queue *)stream;
    pthread_mutex_lock(&lock);
    require(q->count < GF_COUNT(q->work), "too much work without a wait");
    q->work[q->count++] = call;
    pthread_mutex_unlock(&lock);
    return allowed(err);
}

static gf_view shared_rows(const gf_view *host, const gf_view *other)
{
    require(!is_on_device(host->data), "device memory where the host's is needed");
    const int top = GF_MAX(host->top, other->top);
    return gf_band(host, top, GF_MAX(GF_MIN(host->bottom, other->bottom), top));
}

static bool upload(gf_stream *stream, const gf_view *to, const gf_view *from, gf_error *err)
{
    const gf_view rows = shared_rows(from, to);
    stand_in.uploaded += (rows.bottom - rows.top) * (int64_t)gf_row_bytes(to->shape);
    stand_in.uploaded_layout = from->shape.layout;
    return enqueue(stream, (gf_call){.in = *from, .out = revealed(*to)}, err);
}

static bool download(gf_stream *stream, const gf_view *to, const gf_view *from, gf_error *err)
{
    const gf_view rows = shared_rows(to, from);
    for (int y = rows.top; y < rows.bottom; y++)
        memset(gf_row(&rows, y), GARBAGE, gf_row_bytes(to->shape));
    stand_in.downloaded += (rows.bottom - rows.top) * (int64_t)gf_row_bytes(to->shape);
    return enqueue(stream, (gf_call){.in = revealed(*from), .out = *to}, err);
}

static gf_view for_kernels(gf_view view)
{
    const uintptr_t stride = view.bottom - view.top > 1 ? (uintptr_t)view.stride : 0;
    require(((uintptr_t)view.data | stride) % GF_GPU_ALIGN == 0, "a kernel's rows are not aligned");
    return revealed(view);
}

static bool run(gf_stream *stream, const gf_call *call, gf_error *err)
{
    const gf_call real = {call->step,
                          for_kernels(call->in),
                          for_kernels(call->with),
                          for_kernels(call->out),
                          reveal_checked(call->table),
                          .scratch = reveal_checked(call->scratch)};
    stand_in.runs[((queue *)stream)->gpu % 2]++;
    stand_in.prepared_runs += call->prepared != NULL;
    return enqueue(stream, real, err);
}

static bool run_group(gf_stream *stream, const gf_call *calls, int count, gf_error *err)
{
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = run(stream, &calls[i], err);
    stand_in.grouped_runs += count;
    return ok;
}

static bool finish(gf_stream *stream, gf_times *times, gf_error *err)
{
    (void)times;
    queue *q = (queue *)stream;
    for (const gf_call *call = q->work; call < q->work + q->count; call++)
        call->step ? call->step->kernels->ref(call) : gf_copy_rows(&call->out, &call->in);
    pthread_mutex_lock(&lock);
    q->count = 0;
    pthread_mutex_unlock(&lock);
    stand_in.waits++;
    return allowed(err);
}

static void *prepare(gf_device *device, const gf_step *step)
{
    (void)device;
    const bool pays = stand_in_compiles_from &&
                      (long long)step->out.width * step->out.height >= stand_in_compiles_from;
    stand_in.prepared += pays;
    return pays ? step->kernels->prepare(step) : NULL;
}

void stand_in_reset(int fail_after)
{
    memset(&stand_in, 0, sizeof stand_in);
    stand_in.fail_after = fail_after;
}

gf_device *stand_in_open(int index, gf_error *err)
{
    static const gf_backend backend = {close_device, alloc,   release,  open_stream,
                                       close_stream, upload,  download, run,
                                       finish,       prepare, run_group};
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
