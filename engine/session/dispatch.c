#include "engine/session/dispatch.h"

#include <stdio.h>

#include "core/clock.h"
#include "core/text.h"
#include "engine/session/costs.h"
#include "engine/session/frames.h"

static void report_device(const gf_attempt *s, const gf_device *device)
{
    snprintf(s->report->device, sizeof s->report->device, "%s (%s)", device->name, device->model);
    const bool uploads = device->remote && s->reader;
    s->report->uploaded = uploads ? gf_reader_info(s->reader)->shape : (gf_shape){0};
}

static bool render_file(gf_attempt *s, gf_device *device, gf_error *err)
{
    report_device(s, device);
    return gf_render_file(s->context, device, &s->prepared.plan, s->reader, s->writer,
                          &s->report->offloaded, &s->report->times, err);
}

static bool render_decoded(gf_attempt *s, gf_device *device, gf_sink sink, gf_error *err)
{
    report_device(s, device);
    return gf_render(s->context, device, &s->prepared.plan, (gf_source){.image = s->decoded}, sink,
                     &s->report->times, err);
}

static bool open_device(gf_attempt *s, gf_choice choice, gf_error *err)
{
    if (s->device)
        return true;
    const double start = gf_now();
    s->device = gf_open_choice(s->context, choice, err);
    s->report->start_up = gf_now() - start;
    return s->device != NULL;
}

static bool start_gpu(gf_attempt *s)
{
    return open_device(s, (gf_choice){.kind = GF_CUDA, .memory = s->job->device.memory},
                       &s->report->warning);
}

static bool start_gpu_or_decode(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    gf_attempt *s = arg;
    if (item == 1)
        return !s->reader ||
               gf_decode_whole(s->context, s->reader, &s->decoded, &s->report->times, err);
    start_gpu(s);
    return true;
}

static bool try_gpu_on_decoded(gf_attempt *s, gf_error *err)
{
    const gf_sink file = {.writer = s->writer};
    gf_view result = {0};
    const bool filtered =
        s->device && gf_image_alloc(&result, s->prepared.plan.shape, &s->report->warning) &&
        render_decoded(s, s->device, (gf_sink){.image = result}, &s->report->warning);
    if (!filtered) {
        gf_image_free(&result);
        return render_decoded(s, s->context->cpu, file, err);
    }
    const gf_pass encode = {s->context, s->context->cpu, {.image = result}, file, NULL, 0};
    const bool ok = gf_pass_run(&encode, &s->report->times, err);
    gf_image_free(&result);
    return ok;
}

/* Input and result are held whole, since pipes cannot be rewound if the GPU fails half way. */
static bool try_gpu_whole(gf_attempt *s, gf_error *err)
{
    const bool ok = gf_pool_run(s->context->pool, 2, 2, start_gpu_or_decode, s, err) &&
                    try_gpu_on_decoded(s, err);
    gf_image_free(&s->decoded);
    return ok;
}

static bool is_pipe(const char *path)
{
    struct stat file;
    return gf_is_standard(path) || (path && stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

/*
 * An image that is too large to hold, or that the GPU decodes sooner, goes as if the GPU had been
 * asked for. Only files can then be started again.
 */
static bool try_gpu(gf_attempt *s, gf_error *err)
{
    const bool files = !is_pipe(s->job->input) && !is_pipe(s->job->output);
    const double input = s->reader ? gf_bytes_in(gf_reader_info(s->reader)->shape) : 0;
    const bool small =
        input + gf_bytes_in(s->prepared.plan.shape) <= (double)s->context->most_held_bytes;
    if (small && !(files && s->reader && gf_worth_decoding_on_gpu(s->context, s->reader)))
        return try_gpu_whole(s, err);
    if (!start_gpu(s))
        return render_file(s, s->context->cpu, err);
    const bool ok = render_file(s, s->device, err);
    s->redo = !ok && files && err->kind != GF_OFF_SCALE;
    return ok;
}

static bool auto_prefers_gpu(const gf_attempt *s)
{
    char *reason = s->report->reason;
    if (s->report->warning.text[0])
        return false;
    if (!s->context->gpu_present()) {
        snprintf(reason, sizeof s->report->reason, "there is no GPU");
        return false;
    }
    const gf_estimate estimate =
        gf_estimate_plan(&s->prepared.plan, s->reader ? gf_reader_info(s->reader) : NULL,
                         gf_pool_threads(s->context->pool));
    snprintf(
        reason, sizeof s->report->reason,
        "filtering should end after %.0f ms on the CPU, and %.0f ms on a GPU that must first start",
        estimate.cpu * 1000, estimate.gpu * 1000);
    return estimate.gpu < estimate.cpu;
}

bool gf_dispatch_image(gf_attempt *s, gf_error *err)
{
    if (s->job->open_device)
        return render_file(s, s->job->open_device, err);
    if (s->job->device.kind == GF_AUTO)
        return auto_prefers_gpu(s) ? try_gpu(s, err) : render_file(s, s->context->cpu, err);
    snprintf(s->report->reason, sizeof s->report->reason, "it was asked for");
    return open_device(s, s->job->device, err) && render_file(s, s->device, err);
}

bool gf_dispatch_frames(gf_attempt *s, bool *more, gf_error *err)
{
    gf_frames f = {s->context, &s->prepared.plan,   s->reader,         s->writer,   s->job->device,
                   s->device,  &s->report->warning, &s->report->times, .more = true};
    const bool ok = gf_frames_run(&f, err);
    if (f.device && !s->device) {
        report_device(s, f.device);
        snprintf(s->report->reason, sizeof s->report->reason, "the stream was long enough");
    }
    s->device = f.device;
    *more = f.more;
    return ok;
}
