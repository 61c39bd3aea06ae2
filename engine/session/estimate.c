#include "engine/session/estimate.h"

#include "engine/exec/offload.h"
#include "engine/session/costs.h"

static bool gpu_would_encode(const gf_context *context, const gf_job *job, gf_shape shape)
{
    const bool known = strcmp(job->format, "jpeg") == 0 ||
                       (strcmp(job->format, "png") == 0 && job->writing.compression == 1);
    return known && !job->writing.opencv && gf_worth_encoding_on_gpu(context, shape);
}

/* Half of a JPEG's time goes on its codes, which are the same at any scale. */
static double decode_seconds(const gf_reader *reader)
{
    const double delivered = gf_samples_in(gf_reader_info(reader)->shape);
    const double stored = fmax((double)gf_reader_gpu_samples(reader), delivered);
    return GF_DECODE_SECONDS * (stored + delivered) / 2;
}

/* Every thread is busy, so a file takes its share of their time, or the GPU's if that is more. */
static gf_workload one_file(const gf_context *context, const gf_job *job, const gf_reader *reader,
                            const gf_plan *plan)
{
    const int threads = gf_pool_threads(context->pool);
    const gf_shape in = gf_reader_info(reader)->shape, out = plan->shape;
    const bool decodes = gf_worth_decoding_on_gpu(context, reader);
    const double decode = decode_seconds(reader), filter = gf_filter_seconds(plan);
    const double encode =
        gpu_would_encode(context, job, out) ? GF_ENCODE_SECONDS * gf_samples_in(out) : 0;

    const double bring =
        decodes ? GF_DECODING_TRIPS_SECONDS : decode + GF_PINNED_SECONDS * gf_bytes_in(in);
    const double cores =
        (bring + GF_TRIPS_SECONDS + GF_PINNED_SECONDS * gf_bytes_in(out)) / threads;
    const double gpu = (decodes * decode + filter + encode) / GF_GPU_CORES + GF_DRIVER_SECONDS;
    gf_workload w = {.on_cpu = (decode + filter + encode) / threads, .on_gpu = fmax(cores, gpu)};
    w.decoding = decodes ? w.on_gpu : 0;
    return w;
}

bool gf_workload_add(gf_workload *workload, const gf_context *context, const gf_job *job,
                     double count)
{
    gf_error err;
    gf_plan plan = gf_plan_start((gf_shape){0});
    gf_reader *reader = gf_reader_open(job->input, &job->reading.read, &err);
    const bool ok = reader && gf_plan_file(&plan, reader, job->chain, &job->reading, &err);
    if (ok) {
        const gf_workload each = one_file(context, job, reader, &plan);
        workload->on_cpu += count * each.on_cpu;
        workload->on_gpu += count * each.on_gpu;
        workload->decoding += count * each.decoding;
    }
    gf_plan_free(&plan);
    gf_reader_close(reader);
    return ok;
}

/*
 * Streams that share one of the driver's eight queues wait for each other, and a decoding kernel
 * keeps one for long. More queues take longer to set up.
 */
gf_batch_estimate gf_estimate_batch(const gf_workload *w)
{
    const double gpu = GF_GPU_START_SECONDS + w->on_gpu + GF_GPU_STOP_SECONDS;
    return (gf_batch_estimate){gpu<w->on_cpu, w->decoding> GF_GPU_START_SECONDS ? 16 : 0};
}
