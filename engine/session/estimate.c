#include "engine/session/estimate.h"

#define START_SECONDS 0.24
#define STOP_SECONDS 0.10 /* pinned buffers, and leaving the driver */
#define GPU_CORES 300     /* CPU cores that a modest GPU is worth */

/* For a frame or a group: in the driver, where threads take turns, and waiting for the GPU. */
#define DRIVER_SECONDS 50e-6
#define TRIPS_SECONDS 1e-3

/* Of one thread for each sample, PNG and JPEG alike. */
#define DECODE_SECONDS 2.5e-9
#define ENCODE_SECONDS 2e-9

/* Files that compress well decode sooner: for each sample, and for each of their bytes. */
#define DECODE_SAMPLE_SECONDS 1.1e-9
#define DECODE_BYTE_SECONDS 5e-9
#define PROGRESSIVE_BYTE_SECONDS 40e-9
#define BASELINE_JPEG_SHARE 0.67 /* of those times and of encoding, with our own JPEG kernels */

/* For each byte: copied through a pinned buffer, made or used in one, and sent through a pipe. */
#define COPY_SECONDS 0.3e-9
#define PINNED_SECONDS 0.05e-9
#define PIPE_SECONDS 0.3e-9

/* For each byte of a group's pixels: its thread's time for the files, and the GPU's. */
#define GROUP_THREAD_SECONDS 0.1e-9
#define GROUP_GPU_SECONDS 0.02e-9
#define GROUP_START_SECONDS 0.11 /* for the buffers of large groups */

/* Where files are decoded in order: more buffers, and waits that nothing fills at either end. */
#define SERIAL_START_SECONDS 0.12
#define SERIAL_START_WAITS 6
#define SERIAL_CONTENTION 1.5 /* other groups' kernels lengthen the wait */

#define ALL_GROUPS_BYTES 1.4e9 /* of decoded pixels, in an ordinary card's memory */

typedef struct work {
    double decode, filter; /* seconds on one thread */
    double in, out;        /* bytes */
} work;

static double bytes_in(gf_shape shape)
{
    return (double)gf_row_bytes(shape) * shape.height;
}

static void add_plan(work *w, const gf_plan *plan)
{
    for (int i = 0; i < plan->count; i++)
        w->filter += 1e-9 * plan->steps[i].cost * gf_image_samples(plan->steps[i].out);
    w->out += bytes_in(plan->shape);
}

static work work_of(const gf_task *task)
{
    const gf_shape in = gf_source_shape(&task->source);
    const gf_reader *reader = task->source.reader;
    work w = {.in = bytes_in(in)};
    add_plan(&w, task->plan);
    for (int i = 0; i < task->tap_count; i++)
        add_plan(&w, task->taps[i].plan);
    w.filter *= 1 - task->skipped;
    if (reader) { /* half of a JPEG's time goes on its codes, which are the same at any scale */
        const double stored = fmax((double)gf_reader_gpu_samples(reader), gf_image_samples(in));
        w.decode = DECODE_SECONDS * (stored + gf_image_samples(in)) / 2;
    }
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
gf_estimate gf_estimate_in_list(const gf_context *context, const gf_task *task, int count,
                                bool gpu_format)
{
    work w = work_of(task);
    const gf_reader *reader = task->source.reader;
    const bool decodes = reader && gf_reader_gpu_samples(reader) > 0;
    const int slowdown = decodes ? gf_reader_gpu_slowdown(reader) : 0;
    if (decodes)
        w.decode = w.decode / DECODE_SECONDS * DECODE_SAMPLE_SECONDS +
                   (slowdown > 1 ? PROGRESSIVE_BYTE_SECONDS : DECODE_BYTE_SECONDS) *
                       (double)gf_reader_file(reader)->size;
    const double wait = SERIAL_CONTENTION * slowdown * w.decode;
    const int threads = gf_pool_threads(context->pool);
    const double members =
        GF_CLAMP(fmin(count, ALL_GROUPS_BYTES / (w.in + 1)) / threads, 1, GF_MOST_MEMBERS);
    const double on_cpu = w.decode + PINNED_SECONDS * w.in;
    const double on_gpu = decodes ? GROUP_THREAD_SECONDS * w.in + wait / members : INFINITY;
    const double encode = gpu_format * ENCODE_SECONDS * gf_image_samples(task->plan->shape);
    const double cores = (fmin(on_cpu, on_gpu) + TRIPS_SECONDS / members +
                          (gpu_format ? PINNED_SECONDS : COPY_SECONDS) * w.out) /
                         threads;
    const double gpu = (w.filter + encode) / GPU_CORES +
                       (on_gpu < on_cpu) * GROUP_GPU_SECONDS * w.in + DRIVER_SECONDS / members;
    const double start =
        START_SECONDS + STOP_SECONDS + GROUP_START_SECONDS * fmin(members / 16, 1) +
        (slowdown > 0 && on_gpu < on_cpu ? SERIAL_START_SECONDS + SERIAL_START_WAITS * wait : 0);
    const double coding = (decodes && !slowdown ? BASELINE_JPEG_SHARE : 1) * (w.decode + encode);
    return (gf_estimate){(coding + w.filter) / threads, fmax(cores, gpu), start};
}

gf_estimate gf_estimate_task(const gf_context *context, const gf_task *task, gf_pace pace)
{
    const int threads = gf_pool_threads(context->pool);
    return pace == GF_STREAM && !task->source.reader ? frame_of_stream(work_of(task), threads)
                                                     : one_image(work_of(task), threads);
}
