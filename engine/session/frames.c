#include "engine/session/frames.h"

#include <limits.h>

#include "core/clock.h"
#include "core/gate.h"
#include "engine/exec/band_reader.h"
#include "engine/exec/render.h"

enum { READ, FILTER, WRITE, PHASE_COUNT };

typedef struct worker {
    gf_view in, out;
    gf_times times;
} worker;

typedef struct pipeline {
    const gf_job_setup *setup;
    gf_plan *plan;
    gf_writer *writer;
    gf_shape shape;
    bool more;
    gf_gate turns[PHASE_COUNT];
    bool failed[PHASE_COUNT]; /* a phase stopped, and not because the frames ended */
    worker workers[PHASE_COUNT];
} pipeline;

bool gf_frames_suit(const gf_plan *plan, gf_shape input)
{
    return GF_MAX(gf_row_bytes(input) * input.height,
                  gf_row_bytes(plan->shape) * plan->shape.height) <= GF_HELD_FRAME_BYTES;
}

/* Without padding, a plain frame is written from where it lies. */
static bool allocate_frame(gf_view *frame, gf_shape shape, gf_error *err)
{
    const size_t stride = gf_row_bytes(shape);
    if (!frame->data)
        *frame = (gf_view){shape, 0, shape.height, gf_alloc(stride * shape.height, err), stride};
    return frame->data != NULL;
}

/* At the end, it fails without a message. */
static bool read_frame(pipeline *p, worker *own, int index, gf_error *err)
{
    gf_reader *reader = p->setup->reader;
    if (index > 0 && (!gf_reader_next(reader, &p->more, err) || !p->more ||
                      !gf_same_shape(gf_reader_info(reader)->shape, p->shape)))
        return false;
    const double start = gf_now();
    const bool ok = allocate_frame(&own->in, p->shape, err) && gf_read_rows(reader, &own->in, err);
    own->times.decode += gf_now() - start;
    return ok;
}

static bool filter_frame(pipeline *p, worker *own, int index, gf_error *err)
{
    (void)index;
    const gf_job_setup *s = p->setup;
    return allocate_frame(&own->out, p->plan->shape, err) &&
           gf_run(s->session, s->context,
                  &(gf_task){p->plan, {.image = own->in}, .sink.image = own->out}, s->usage, err);
}

static bool write_frame(pipeline *p, worker *own, int index, gf_error *err)
{
    (void)index;
    gf_plan copy = gf_plan_start(own->out.shape);
    const double start = gf_now();
    const bool ok = gf_writer_next(p->writer, copy.shape, NULL, err) &&
                    (gf_writer_is_plain(p->writer)
                         ? gf_writer_write(p->writer, &own->out, err)
                         : gf_render(p->setup->context, p->setup->session->cpu, &copy,
                                     (gf_source){.image = own->out}, (gf_sink){.writer = p->writer},
                                     &(gf_times){0}, err)) &&
                    gf_writer_finish(p->writer, &(struct stat){0}, err);
    own->times.encode += gf_now() - start;
    return ok;
}

/* A failure stops the frames behind it, and lets those ahead of it finish. */
static bool do_frame(void *arg, int index, int slot, gf_error *err)
{
    static bool (*const phases[])(pipeline *, worker *, int,
                                  gf_error *) = {read_frame, filter_frame, write_frame};
    pipeline *p = arg;
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        if (!gf_gate_wait(&p->turns[phase], index))
            return false;
        if (!phases[phase](p, &p->workers[slot], index, err)) {
            p->failed[phase] = phase != READ || err->text[0];
            gf_gate_cancel(&p->turns[phase]);
            return false;
        }
        gf_gate_advance(&p->turns[phase], index + 1);
    }
    return true;
}

/* These threads mostly wait for pipes, so they are not the context's. */
static bool do_frames(pipeline *p, gf_error *err)
{
    const int workers = gf_pool_threads(p->setup->context->pool) > 1 ? PHASE_COUNT : 1;
    gf_pool *pool = gf_pool_create(workers, err);
    if (!pool)
        return false;
    const bool endless = gf_pool_run(pool, INT_MAX, workers, do_frame, p, err);
    gf_pool_destroy(pool);
    if (endless)
        return gf_reader_next(p->setup->reader, &p->more, err);
    return !p->failed[READ] && !p->failed[FILTER] && !p->failed[WRITE];
}

bool gf_run_frames(const gf_job_setup *setup, gf_plan *plan, gf_writer *writer, bool *more,
                   gf_error *err)
{
    pipeline p = {setup, plan, writer, gf_reader_info(setup->reader)->shape, .more = true};
    for (int i = 0; i < PHASE_COUNT; i++)
        gf_gate_init(&p.turns[i]);
    const bool ok = gf_session_expect_stream(setup->session, err) && do_frames(&p, err);
    for (int i = 0; i < PHASE_COUNT; i++) {
        gf_gate_destroy(&p.turns[i]);
        gf_times_add(&setup->usage->times, &p.workers[i].times);
        free(p.workers[i].in.data);
        free(p.workers[i].out.data);
    }
    *more = p.more;
    return ok;
}
