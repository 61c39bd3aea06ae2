/* The CPU as a device: everything happens at once, on the calling thread. */
#include <stdio.h>

#include "core/clock.h"
#include "core/memory.h"
#include "device/device.h"

typedef struct host_device {
    gf_device device;
    gf_isa isa;
} host_device;

typedef struct host_stream {
    const host_device *host;
    double kernel_seconds;
} host_stream;

static void host_close(gf_device *device)
{
    free(device);
}

static void *host_alloc(gf_device *device, gf_place place, size_t size, gf_error *err)
{
    (void)device, (void)place;
    return gf_alloc(size, err);
}

static void host_release(gf_device *device, gf_place place, void *block)
{
    (void)device, (void)place;
    free(block);
}

static gf_stream *host_open_stream(gf_device *device, gf_error *err)
{
    host_stream *stream = gf_alloc_zero(sizeof *stream, err);
    if (stream)
        stream->host = (host_device *)device;
    return (gf_stream *)stream;
}

static void host_close_stream(gf_stream *stream)
{
    free(stream);
}

static bool host_copy(gf_stream *stream, const gf_view *to, const gf_view *from, gf_error *err)
{
    (void)stream, (void)err;
    gf_copy_rows(to, from);
    return true;
}

static bool host_run(gf_stream *opaque, const gf_call *call, gf_error *err)
{
    (void)err;
    host_stream *stream = (host_stream *)opaque;
    const gf_kernels *kernels = call->step->kernels;
    const double start = gf_now();
    if (stream->host->device.tier == GF_TIER_REF)
        kernels->ref(call);
    else
        kernels->cpu[stream->host->isa](call);
    stream->kernel_seconds += gf_now() - start;
    return true;
}

static bool host_wait(gf_stream *opaque, gf_times *times, gf_error *err)
{
    (void)err;
    host_stream *stream = (host_stream *)opaque;
    times->kernels += stream->kernel_seconds;
    stream->kernel_seconds = 0;
    return true;
}

static const gf_backend host_backend = {
    .close = host_close,
    .alloc = host_alloc,
    .release = host_release,
    .open_stream = host_open_stream,
    .close_stream = host_close_stream,
    .upload = host_copy,
    .download = host_copy,
    .run = host_run,
    .wait = host_wait,
};

gf_device *gf_host_open(gf_tier tier, gf_isa isa, gf_error *err)
{
    host_device *host = gf_alloc_zero(sizeof *host, err);
    if (!host)
        return NULL;
    *host = (host_device){{.backend = &host_backend, .tier = tier}, isa};
    const bool ref = tier == GF_TIER_REF;
    snprintf(host->device.name, sizeof host->device.name, "%s", ref ? "ref" : "cpu");
    snprintf(host->device.model, sizeof host->device.model, "%s",
             ref ? "plain loops" : gf_isa_names[isa]);
    return &host->device;
}
