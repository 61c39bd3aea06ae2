#include "engine/exec/whole.h"

#include "core/clock.h"
#include "engine/exec/range.h"
#include "io/gpu/steps.h"

enum { BANDS_PER_THREAD = 4 };

typedef struct runner {
    gf_runner base; /* first, since run_whole() gets its address */
    gf_context *context;
    gf_device *device;
    gf_stream *stream;
    const gf_call *phase;
    int bands;
} runner;

/* One band has the runner's stream. Others are on the CPU, where a stream costs little. */
static bool run_band(void *arg, int band, int worker, gf_error *err)
{
    (void)worker;
    const runner *r = arg;
    const gf_backend *backend = r->device->backend;
    gf_call call = *r->phase;
    const int64_t top = call.out.top, rows = call.out.bottom - top;
    call.out = gf_band(&r->phase->out, (int)(top + rows * band / r->bands),
                       (int)(top + rows * (band + 1) / r->bands));
    gf_stream *stream = band == 0 ? r->stream : backend->open_stream(r->device, err);
    const bool ok = stream && !gf_interrupted(r->context) && backend->run(stream, &call, err) &&
                    backend->wait(stream, &(gf_times){0}, err);
    if (stream && band > 0)
        backend->close_stream(stream);
    return ok;
}

static bool run_phase(gf_runner *base, const gf_call *call, gf_error *err)
{
    runner *r = (runner *)base;
    const int threads = gf_pool_threads(r->context->pool);
    r->phase = call;
    r->bands = GF_MIN(call->out.bottom - call->out.top,
                      r->device->remote ? 1 : BANDS_PER_THREAD * threads);
    return gf_pool_run(r->context->pool, r->bands, threads, run_band, r, err);
}

static bool fetch(gf_runner *base, void *to, const void *from, size_t size, gf_error *err)
{
    const runner *r = (runner *)base;
    const gf_view target = gf_byte_rows(to, size, 1),
                  source = gf_byte_rows((uint8_t *)from, size, 1);
    return r->device->backend->download(r->stream, &target, &source, err) &&
           r->device->backend->wait(r->stream, &(gf_times){0}, err);
}

bool gf_run_whole(gf_context *context, gf_device *device, gf_call call, gf_times *times,
                  gf_error *err)
{
    const double start = gf_now();
    const gf_backend *backend = device->backend;
    const size_t workspace = gf_step_scratch(call.step, device->tier, call.step->out.height);
    runner r = {{run_phase, fetch}, context, device, .stream = backend->open_stream(device, err)};
    const bool ok =
        r.stream &&
        (call.scratch = backend->alloc(device, GF_ON_DEVICE, GF_MAX(workspace, 1), err)) &&
        (!call.step->check || gf_range_scan(backend, r.stream, &call, &(gf_times){0}, err)) &&
        call.step->kernels->run_whole(&call, &r.base, err);
    if (r.stream)
        backend->close_stream(r.stream);
    backend->release(device, GF_ON_DEVICE, call.scratch);
    times->kernels += gf_now() - start;
    return ok;
}
