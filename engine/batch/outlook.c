#include "engine/batch/outlook.h"

#include "engine/costs.h"
#include "engine/offload.h"

static bool gpu_would_encode(const gf_context *context, const gf_job *job, gf_shape shape)
{
    const bool known = strcmp(job->format, "jpeg") == 0 ||
                       (strcmp(job->format, "png") == 0 && job->writing.compression == 1);
    return known && !job->writing.opencv && gf_worth_offloading(context, shape);
}

/* Every thread is busy, so a file takes its share of their time, or the GPU's if that is more. */
static gf_workload one_file(const gf_context *context, const gf_job *job, const gf_reader *reader,
                            const gf_plan *plan)
{
    const int threads = gf_pool_threads(context->pool);
    const gf_shape in = gf_reader_info(reader)->shape, out = plan->shape;
    const bool encodes = gpu_would_encode(context, job, out);
    const double filter = gf_filter_seconds(plan);
    const double decode = GF_DECODE_SECONDS * gf_samples_in(in);
    const double encode = encodes ? GF_ENCODE_SECONDS * gf_samples_in(out) : 0;

    const double upload = GF_PINNED_SECONDS * gf_bytes_in(in);
    const double rest = (GF_TRIPS_SECONDS + GF_PINNED_SECONDS * gf_bytes_in(out)) / threads;
    const double on_gpu = (filter + encode) / GF_GPU_CORES + GF_DRIVER_SECONDS;
    gf_workload w = {.on_cpu = (decode + filter + encode) / threads,
                     .on_gpu = fmax((decode + upload) / threads + rest, on_gpu)};
    w.with_engines = w.on_gpu;
    if (gf_reader_engine_bytes(reader) && gf_worth_offloading(context, in))
        w.with_engines =
            fmin(w.on_gpu, fmax(GF_ENGINES_SECONDS * gf_samples_in(in), on_gpu) + rest);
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
        workload->with_engines += count * each.with_engines;
    }
    gf_plan_free(&plan);
    gf_reader_close(reader);
    return ok;
}

gf_outlook gf_outlook_of(const gf_workload *w)
{
    /* While the engines start, the work goes on as it would without them. */
    const double left = 1 - GF_ENGINES_START_SECONDS / fmax(w->on_gpu, GF_ENGINES_START_SECONDS);
    const double with = GF_ENGINES_START_SECONDS + left * w->with_engines + GF_ENGINES_STOP_SECONDS;
    const double gpu = GF_GPU_START_SECONDS + fmin(w->on_gpu, with) + GF_GPU_STOP_SECONDS;
    return (gf_outlook){.gpu_pays = gpu < w->on_cpu, .engines_pay = with < w->on_gpu};
}
