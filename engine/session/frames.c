#include "engine/session/frames.h"

#include <limits.h>

#include "core/clock.h"
#include "core/gate.h"
#include "core/memory.h"
#include "device/buffer_cache.h"
#include "engine/exec/band_reader.h"
#include "engine/session/costs.h"

enum { READ, FILTER, WRITE, STAGE_COUNT };

typedef struct worker {
    gf_view in, out;
    gf_times times;
} worker;

typedef struct pipeline {
    gf_frames *frames;
    gf_shape shape;
    gf_device *cpu; /* with a buffer cache, like the GPU */
    gf_gate turns[STAGE_COUNT];
    bool troubled[STAGE_COUNT]; /* a stage stopped, and not because the frames ended */
    worker workers[STAGE_COUNT];
    double forgone; /* the seconds that a GPU would have saved so far */
} pipeline;

bool gf_frames_suit(const gf_plan *plan, gf_shape input)
{
    return fmax(gf_bytes_in(input), gf_bytes_in(plan->shape)) <= GF_HELD_FRAME_BYTES;
}

/* Without padding, a plain frame is written from where it lies. */
static bool allocate_buffers(gf_view *frame, gf_shape shape, gf_error *err)
{
    const size_t stride = gf_row_bytes(shape);
    if (!frame->data)
        *frame = (gf_view){shape, 0, shape.height, gf_alloc(stride * shape.height, err), stride};
    return frame->data != NULL;
}

/* At the end, it fails without a message. */
static bool read_frame(pipeline *l, worker *own, int index, gf_error *err)
{
    gf_frames *f = l->frames;
    if (index > 0 && (!gf_reader_next(f->reader, &f->more, err) || !f->more ||
                      !gf_same_shape(gf_reader_info(f->reader)->shape, l->shape)))
        return false;
    const double start = gf_now();
    const bool ok =
        allocate_buffers(&own->in, l->shape, err) && gf_read_rows(f->reader, &own->in, err);
    own->times.decode += gf_now() - start;
    return ok;
}

/* No one knows how long a stream is, so auto starts the GPU once it would have repaid that. */
static void consider_gpu(pipeline *l)
{
    gf_frames *f = l->frames;
    const int threads = gf_pool_threads(f->context->pool);
    const double in = gf_bytes_in(l->shape), out = gf_bytes_in(f->plan->shape);
    const double filter = gf_filter_seconds(f->plan), pipe = GF_PIPE_SECONDS * fmax(in, out);
    const double gpu = GF_COPY_SECONDS * (in + out) / threads + filter / GF_GPU_CORES;
    l->forgone += filter / threads - fmax(gpu + GF_TRIPS_SECONDS, pipe);
    if (l->forgone > GF_GPU_START_SECONDS + GF_GPU_STOP_SECONDS && f->context->gpu_present()) {
        const gf_choice first = {.kind = GF_CUDA, .memory = f->choice.memory};
        f->device = gf_buffer_cache_open(gf_open_choice(f->context, first, f->warning), f->warning);
    }
}

static bool render(const pipeline *l, gf_device *device, worker *own, gf_error *err)
{
    return gf_render(l->frames->context, device, l->frames->plan, (gf_source){.image = own->in},
                     (gf_sink){.image = own->out}, &own->times, err);
}

static bool filter_frame(pipeline *l, worker *own, int index, gf_error *err)
{
    (void)index;
    gf_frames *f = l->frames;
    if (!allocate_buffers(&own->out, f->plan->shape, err))
        return false;
    if (f->choice.kind != GF_AUTO)
        return render(l, f->device, own, err);
    if (!f->device && !f->warning->text[0])
        consider_gpu(l);
    return (f->device && !f->warning->text[0] && render(l, f->device, own, f->warning)) ||
           render(l, l->cpu, own, err);
}

static bool write_frame(pipeline *l, worker *own, int index, gf_error *err)
{
    (void)index;
    const gf_frames *f = l->frames;
    const gf_pass encode = {f->context, l->cpu, {.image = own->out}, {.writer = f->writer},
                            NULL,       0};
    const double start = gf_now();
    const bool ok = gf_writer_next(f->writer, own->out.shape, NULL, err) &&
                    (gf_writer_is_plain(f->writer) ? gf_writer_write(f->writer, &own->out, err)
                                                   : gf_pass_run(&encode, &(gf_times){0}, err)) &&
                    gf_writer_finish(f->writer, &(struct stat){0}, err);
    own->times.encode += gf_now() - start;
    return ok;
}

/* A failure stops the frames behind it, and lets those ahead of it finish. */
static bool do_frame(void *arg, int index, int worker_index, gf_error *err)
{
    static bool (*const stages[])(pipeline *, worker *, int,
                                  gf_error *) = {read_frame, filter_frame, write_frame};
    pipeline *l = arg;
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        if (!gf_gate_wait(&l->turns[stage], index))
            return false;
        if (!stages[stage](l, &l->workers[worker_index], index, err)) {
            l->troubled[stage] = stage != READ || err->text[0];
            gf_gate_cancel(&l->turns[stage]);
            return false;
        }
        gf_gate_advance(&l->turns[stage], index + 1);
    }
    return true;
}

/* These threads mostly wait for pipes, so they are not the context's. */
static bool do_frames(pipeline *l, gf_error *err)
{
    const int workers = gf_pool_threads(l->frames->context->pool) > 1 ? STAGE_COUNT : 1;
    gf_pool *pool = gf_pool_create(workers, err);
    if (!pool)
        return false;
    const bool endless = gf_pool_run(pool, INT_MAX, workers, do_frame, l, err);
    gf_pool_destroy(pool);
    if (endless)
        return gf_reader_next(l->frames->reader, &l->frames->more, err);
    return !l->troubled[READ] && !l->troubled[FILTER] && !l->troubled[WRITE];
}

bool gf_frames_run(gf_frames *frames, gf_error *err)
{
    if (frames->device && !gf_operand_cache_of(frames->device) &&
        !(frames->device = gf_buffer_cache_open(frames->device, err)))
        return false;
    pipeline l = {.frames = frames, .shape = gf_reader_info(frames->reader)->shape};
    for (int i = 0; i < STAGE_COUNT; i++)
        gf_gate_init(&l.turns[i]);
    l.cpu = gf_buffer_cache_open(gf_host_open(GF_TIER_CPU, gf_cpu_isa(), err), err);
    const bool ok = l.cpu && do_frames(&l, err);
    gf_device_close(l.cpu);
    for (int i = 0; i < STAGE_COUNT; i++) {
        gf_gate_destroy(&l.turns[i]);
        gf_times_add(frames->times, &l.workers[i].times);
        free(l.workers[i].in.data);
        free(l.workers[i].out.data);
    }
    return ok;
}
