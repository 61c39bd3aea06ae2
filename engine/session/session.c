#include "engine/session/session.h"

#include <stdio.h>

#include "core/clock.h"
#include "device/buffer_cache.h"
#include "device/shares.h"
#include "engine/exec/render.h"
#include "engine/exec/schedule.h"

/* For many images, without --gpu-memory: what an ordinary card has. One that needs more gets it. */
static const size_t USUAL_MEMORY = 5600ull << 20;

enum { MANY_FALLBACKS = 3 }; /* one of many files may be too large for the GPU */

static bool cache_devices(gf_session *s, gf_error *err)
{
    if (s->pace == GF_ONE_IMAGE)
        return true;
    if (s->cpu == s->context->cpu)
        s->cpu = gf_buffer_cache_open(gf_host_open(GF_TIER_CPU, gf_cpu_isa(), err), err);
    return s->cpu && gf_device_set_cache(&s->devices, err);
}

bool gf_session_open(gf_session *s, gf_context *context, gf_choice choice, gf_pace pace,
                     gf_error *err)
{
    *s = (gf_session){context, choice, pace, context->cpu, .reason = "it was asked for"};
    gf_device_set_init(&s->devices);
    return cache_devices(s, err);
}

void gf_session_close(gf_session *s)
{
    if (!s->context)
        return;
    gf_device_set_close(&s->devices);
    if (s->cpu != s->context->cpu)
        gf_device_close(s->cpu);
}

bool gf_session_expect_stream(gf_session *s, gf_error *err)
{
    s->pace = s->pace == GF_ONE_IMAGE ? GF_STREAM : s->pace;
    return cache_devices(s, err);
}

/* A single image uses only the first of a list of GPUs. */
static bool open_devices(gf_session *s, gf_choice choice, gf_error *err)
{
    const bool many = s->pace == GF_MANY_IMAGES,
               elastic = many && choice.kind == GF_CUDA && !choice.memory;
    choice.memory = elastic ? USUAL_MEMORY : choice.memory;
    for (int i = 0; i <= many * choice.other_count; i++) {
        choice.gpu = i > 0 ? choice.others[i - 1] : choice.gpu;
        if (!gf_device_set_add(&s->devices, gf_open_choice(s->context, choice, err), elastic))
            return false;
    }
    return cache_devices(s, err);
}

bool gf_session_start(gf_session *s, bool gpu_pays, gf_error *err)
{
    if (s->started)
        return true;
    if (s->choice.kind != GF_AUTO)
        return s->started = s->choice.kind == GF_CPU || open_devices(s, s->choice, err);
    s->reason = s->context->gpu_present() ? "it should finish first" : "there is no GPU";
    if (gpu_pays &&
        !open_devices(s, (gf_choice){.kind = GF_CUDA, .memory = s->choice.memory}, &s->warning)) {
        s->devices.count = 0; /* one that failed has been closed */
        s->reason = "the GPU did not start";
    }
    return s->started = true;
}

gf_device *gf_session_device(const gf_session *s)
{
    return s->devices.count > 0 ? s->devices.queues->device : s->cpu;
}

static int describe(const gf_device *device, const char *before, char *text, size_t size)
{
    return snprintf(text, size, "%s%s (%s)", before, device->name, device->model);
}

void gf_session_describe(const gf_session *s, char *text, size_t size)
{
    size_t used = describe(gf_session_device(s), "", text, size);
    for (int i = 1; i < s->devices.count && used < size; i++)
        used += describe(s->devices.queues[i].device, ", ", text + used, size - used);
}

/* One call of gf_run(). */
typedef struct run {
    gf_session *session;
    gf_context *context;
    gf_task *task;
    gf_usage *usage;
    gf_view decoded; /* the whole input, while it is held */
} run;

static bool run_on(const run *r, gf_device *device, gf_error *err)
{
    describe(device, "", r->usage->device, sizeof r->usage->device);
    return gf_render_task(r->context, device, r->task, r->usage, err);
}

static bool can_repeat(const gf_task *task)
{
    bool files = task->source.reader || task->sink.writer;
    for (int i = 0; i < task->tap_count; i++)
        files |= task->taps[i].sink.writer != NULL;
    return !files || task->restart;
}

static bool restart(gf_task *task, gf_error *err)
{
    return !task->restart || task->restart(task, err);
}

static bool run_admitted(const run *r, gf_error *err)
{
    gf_session *s = r->session;
    if (s->pace != GF_MANY_IMAGES || !gf_session_device(s)->remote)
        return run_on(r, gf_session_device(s), err);
    for (gf_admission admission = {0};;) {
        gf_admit(&s->devices, &admission);
        const bool ok = run_on(r, admission.device, err);
        const bool again = gf_leave(&s->devices, &admission, !ok && err->kind == GF_DEVICE_FULL);
        if (!again || !can_repeat(r->task) || !restart(r->task, err))
            return ok;
    }
}

/* If the CPU then succeeds, the fault was the GPU's rather than the file's. */
static bool run_with_fallback(const run *r, gf_error *err)
{
    gf_session *s = r->session;
    if (run_admitted(r, err))
        return true;
    if (s->choice.kind != GF_AUTO || s->devices.count == 0 || err->kind == GF_OFF_SCALE ||
        gf_interrupted(r->context) || !can_repeat(r->task))
        return false;
    const gf_error cause = *err;
    if (!restart(r->task, err) || !run_on(r, s->cpu, err))
        return false;
    if (s->fallbacks++ == 0)
        s->warning = cause;
    return true;
}

static bool start(const run *r, gf_error *err)
{
    if (r->session->started)
        return true;
    const double before = gf_now();
    const bool ok = gf_session_start(r->session, true, err);
    r->usage->start_up = gf_now() - before;
    return ok;
}

static bool start_or_decode(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    run *r = arg;
    gf_reader *reader = r->task->source.reader;
    return item == 0
               ? start(r, err)
               : !reader || gf_decode_whole(r->context, reader, &r->decoded, &r->usage->times, err);
}

/* The CPU decodes while the GPU starts, and encodes after it. What lies between can be repeated. */
static bool run_held(run *r, gf_error *err)
{
    const gf_sink file = r->task->sink;
    gf_task held = *r->task;
    gf_view result = {0};
    gf_plan copy = gf_plan_start(held.plan->shape);
    bool ok = gf_pool_run(r->context->pool, 2, 2, start_or_decode, r, err) &&
              (!file.writer || gf_image_alloc(&result, copy.shape, err));
    held.source = held.source.reader ? (gf_source){.image = r->decoded} : held.source;
    held.sink = file.writer ? (gf_sink){.image = result} : file;
    held.restart = NULL;
    ok = ok && run_with_fallback(&(run){r->session, r->context, &held, .usage = r->usage}, err);
    gf_image_free(&r->decoded);
    ok = ok &&
         (!file.writer || gf_render(r->context, r->context->cpu, &copy,
                                    (gf_source){.image = result}, file, &r->usage->times, err));
    gf_image_free(&result);
    return ok;
}

static bool gpu_would_decode(const run *r)
{
    const gf_reader *reader = r->task->source.reader;
    return reader && gf_worth_decoding_on_gpu(r->context, reader);
}

/*
 * A pipe cannot be rewound for another try, and a single file's decoding can hide the GPU's start.
 * Large images are streamed all the same, and so are files that the GPU decodes sooner.
 */
static bool should_hold(const run *r)
{
    const gf_task *task = r->task;
    const gf_session *s = r->session;
    const gf_shape in = gf_source_shape(&task->source), out = task->plan->shape;
    if ((!task->source.reader && !task->sink.writer) ||
        gf_row_bytes(in) * in.height + gf_row_bytes(out) * out.height > r->context->most_held_bytes)
        return false;
    if (s->pace == GF_MANY_IMAGES)
        return !can_repeat(task) && gf_session_device(s)->remote;
    return s->choice.kind == GF_AUTO && !(can_repeat(task) && gpu_would_decode(r));
}

static bool auto_gave_up(const gf_session *s)
{
    return (s->started && s->devices.count == 0) ||
           s->fallbacks >= (s->pace == GF_MANY_IMAGES ? MANY_FALLBACKS : 1);
}

bool gf_session_weighs_tasks(const gf_session *s)
{
    return s->choice.kind == GF_AUTO && s->pace != GF_MANY_IMAGES && !auto_gave_up(s) &&
           s->context->gpu_present();
}

static void explain(gf_usage *usage, gf_estimate e, bool after_others)
{
    if (after_others)
        snprintf(usage->reason, sizeof usage->reason, "the stream was long enough");
    else
        snprintf(usage->reason, sizeof usage->reason,
                 "the work should end after %.0f ms on the CPU, and %.0f ms on a GPU that must "
                 "first start",
                 e.cpu * 1000, (e.gpu + e.start) * 1000);
}

/* No one knows how many tasks will follow, so auto starts the GPU once it would have repaid that.
 */
static bool auto_takes_gpu(const run *r)
{
    gf_session *s = r->session;
    if (s->weighed == 0 && !s->started && !s->context->gpu_present()) {
        snprintf(r->usage->reason, sizeof r->usage->reason, "there is no GPU");
        s->started = true;
    }
    if (s->pace == GF_MANY_IMAGES || auto_gave_up(s))
        return !auto_gave_up(s);
    const gf_estimate e = gf_estimate_task(r->context, r->task, s->pace);
    if (s->started)
        return e.gpu < e.cpu;
    s->forgone += fmax(e.cpu - e.gpu, 0);
    const bool pays = s->forgone > e.start;
    if (pays || s->weighed == 0)
        explain(r->usage, e, s->weighed > 0 && s->pace == GF_STREAM);
    s->weighed++;
    return pays;
}

static bool stays_on_cpu(const run *r)
{
    const gf_task *task = r->task;
    if (task->placement != GF_GPU_FOR_CODECS)
        return task->placement == GF_CPU_ONLY;
    return r->session->choice.kind != GF_CUDA ||
           !(task->source.on_device || task->sink.on_device || gpu_would_decode(r) ||
             (task->sink.writer && gf_writer_suits_devices(task->sink.writer) &&
              gf_worth_encoding_on_gpu(r->context, task->plan->shape)));
}

bool gf_run(gf_session *s, gf_context *context, gf_task *task, gf_usage *usage, gf_error *err)
{
    run r = {s, context, task, .usage = usage};
    if (s->choice.kind != GF_AUTO && !usage->reason[0])
        snprintf(usage->reason, sizeof usage->reason, "%s", s->reason);
    if (stays_on_cpu(&r) || (s->choice.kind == GF_AUTO && !auto_takes_gpu(&r)))
        return run_on(&r, s->cpu, err);
    return should_hold(&r) ? run_held(&r, err) : start(&r, err) && run_with_fallback(&r, err);
}

size_t gf_group_room(const gf_session *s)
{
    enum { MOST_BYTES = 512 << 20, MOST_SHORTAGES = 16 }; /* more would only pin more memory */
    const gf_device *gpu = gf_session_device(s);
    if (!gpu->remote || (s->choice.kind == GF_AUTO && auto_gave_up(s)) ||
        s->shortages > MOST_SHORTAGES)
        return 0;
    const int threads = GF_DIV_UP(gf_pool_threads(s->context->pool), s->devices.count);
    const size_t share = gf_share_of(gpu, GF_GROUP_SHARE);
    size_t room = GF_MIN(share / GF_MAX(threads, 3) * 3, (size_t)MOST_BYTES);
    for (int i = 0; i < s->shortages; i++)
        room -= room / 4;
    return gf_buffer_cache_round_down(room);
}

/* Blocks of few sizes are found again in the buffer cache. */
static size_t block_for(size_t bytes, size_t room)
{
    while (room / 2 >= bytes)
        room /= 2;
    return GF_MAX(room, bytes);
}

void gf_run_group(gf_session *s, gf_context *context, gf_member *members, int count, size_t bytes)
{
    int shortages = s->shortages;
    gf_admission admission = {0};
    gf_admit(&s->devices, &admission);
    for (const gf_member *member = members; member < members + count; member++) {
        describe(admission.device, "", member->usage->device, sizeof member->usage->device);
        snprintf(member->usage->reason, sizeof member->usage->reason, "%s", s->reason);
    }
    gf_error err = {.kind = GF_OTHER_ERROR};
    if (!gf_render_group(context, admission.device, members, count,
                         block_for(bytes, gf_group_room(s)), &err) &&
        err.kind == GF_DEVICE_FULL)
        atomic_compare_exchange_strong(&s->shortages, &shortages, shortages + 1);
    gf_leave(&s->devices, &admission, false);
}
