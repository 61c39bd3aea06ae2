#include "engine/session/estimate.h"

#include "engine/exec/schedule.h"

#define START_SECONDS 0.24
#define STOP_SECONDS 0.10 /* pinned buffers, and leaving the driver */
#define GPU_CORES 300     /* CPU cores that a modest GPU is worth */

/* For each image: in the driver, where threads take turns, and waiting for the GPU. */
#define DRIVER_SECONDS 50e-6
#define TRIPS_SECONDS 1e-3
#define DECODING_TRIPS_SECONDS 5e-3

/* Of one thread for each sample, PNG and JPEG alike. */
#define DECODE_SECONDS 2.5e-9
#define ENCODE_SECONDS 2e-9

/* For each byte: copied through a pinned buffer, made or used in one, and sent through a pipe. */
#define COPY_SECONDS 0.3e-9
#define PINNED_SECONDS 0.05e-9
#define PIPE_SECONDS 0.3e-9

/* For each byte of a group's pixels: its threads' time reading and waiting, and the GPU's. */
#define GROUP_THREAD_SECONDS 0.3e-9
#define GROUP_GPU_SECONDS 0.05e-9

typedef struct work {
    double decode, filter, encode; /* seconds on one thread; `encode` only if a GPU could */
    double in, out;                /* bytes */
    bool gpu_decodes, grouped;
} work;

static double samples_in(gf_shape shape)
{
    return (double)gf_row_samples(shape) * shape.height;
}

static double bytes_in(gf_shape shape)
{
    return (double)gf_row_bytes(shape) * shape.height;
}

static void add_plan(work *w, const gf_plan *plan)
{
    for (int i = 0; i < plan->count; i++)
        w->filter += 1e-9 * plan->steps[i].cost * samples_in(plan->steps[i].out);
    w->out += bytes_in(plan->shape);
}

static work work_of(const gf_context *context, const gf_task *task, bool gpu_format)
{
    const gf_shape in = gf_source_shape(&task->source), out = task->plan->shape;
    const gf_reader *reader = task->source.reader;
    work w = {.in = bytes_in(in),
              .gpu_decodes = reader && gf_worth_decoding_on_gpu(context, reader)};
    add_plan(&w, task->plan);
    for (int i = 0; i < task->tap_count; i++)
        add_plan(&w, task->taps[i].plan);
    w.filter *= 1 - task->skipped;
    if (reader) { /* half of a JPEG's time goes on its codes, which are the same at any scale */
        const double stored = fmax((double)gf_reader_gpu_samples(reader), samples_in(in));
        w.decode = DECODE_SECONDS * (stored + samples_in(in)) / 2;
    }
    if (gpu_format && gf_worth_encoding_on_gpu(context, out))
        w.encode = ENCODE_SECONDS * samples_in(out);
    return w;
}

/* The CPU filters while it decodes. The GPU starts meanwhile only on a second thread. */
static gf_estimate one_image(work w, int threads)
{
    return (gf_estimate){
        .cpu = fmax(w.decode, (w.decode + w.filter) / threads),
        .gpu = w.decode + COPY_SECONDS * (w.in + w.out) + w.filter / GPU_CORES,
        .start = fmax(START_SECONDS - (threads > 1) * w.decode, 0) + STOP_SECONDS,
    };
}

/* Neither device gets ahead of the pipes. */
static gf_estimate frame_of_stream(work w, int threads)
{
    const double gpu =
        COPY_SECONDS * (w.in + w.out) / threads + w.filter / GPU_CORES + TRIPS_SECONDS;
    return (gf_estimate){w.filter / threads, fmax(gpu, PIPE_SECONDS * fmax(w.in, w.out)),
                         START_SECONDS + STOP_SECONDS};
}

/* Every thread is busy, so an image takes its share of their time, or the GPU's if that is more. */
static gf_estimate one_of_many(work w, int threads)
{
    const double bring = w.grouped       ? GROUP_THREAD_SECONDS * w.in
                         : w.gpu_decodes ? DECODING_TRIPS_SECONDS
                                         : w.decode + PINNED_SECONDS * w.in;
    const double cores = (bring + TRIPS_SECONDS + PINNED_SECONDS * w.out) / threads;
    const double gpu = (w.gpu_decodes * w.decode + w.filter + w.encode) / GPU_CORES +
                       w.grouped * GROUP_GPU_SECONDS * w.in + DRIVER_SECONDS;
    return (gf_estimate){(w.decode + w.filter + w.encode) / threads, fmax(cores, gpu),
                         START_SECONDS + STOP_SECONDS};
}

gf_estimate gf_estimate_task(const gf_context *context, const gf_task *task, gf_pace pace,
                             bool gpu_format)
{
    const work w = work_of(context, task, gpu_format);
    const int threads = gf_pool_threads(context->pool);
    return pace == GF_MANY_IMAGES                      ? one_of_many(w, threads)
           : pace == GF_STREAM && !task->source.reader ? frame_of_stream(w, threads)
                                                       : one_image(w, threads);
}

gf_estimate gf_estimate_grouped(const gf_context *context, const gf_task *task, bool gpu_format)
{
    work w = work_of(context, task, gpu_format);
    w.grouped = true;
    return one_of_many(w, gf_pool_threads(context->pool));
}
