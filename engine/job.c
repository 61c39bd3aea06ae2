#include "engine/job.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/clock.h"
#include "engine/carry.h"
#include "engine/costs.h"
#include "engine/frames.h"
#include "filters/point/point.h"
#include "io/format.h"

typedef struct state {
    gf_context *context;
    const gf_job *job;
    gf_report *report;
    gf_reader *reader;
    gf_writer *writer;
    gf_plan plan;
    gf_cargo cargo;
    gf_device *device;
    gf_view decoded; /* the whole input, while auto tries the GPU */
    bool stream;     /* every frame of the input is wanted */
    bool redo;       /* the GPU failed half way, and the CPU can start again */
} state;

bool gf_same_file(const char *input, const char *output)
{
    struct stat a, b;
    return input && (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &a) : stat(input, &a)) == 0 &&
           stat(output, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool replaces_an_input(const gf_job *job)
{
    for (int i = 0; i < job->chain->count; i++)
        if (gf_same_file(gf_second_input_path(&job->chain->stages[i]), job->output))
            return true;
    return gf_same_file(job->input, job->output);
}

static bool is_standard(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static bool check_standard_input(const gf_job *job, gf_error *err)
{
    int readers = is_standard(job->input);
    for (int i = 0; i < job->chain->count; i++)
        readers += is_standard(gf_second_input_path(&job->chain->stages[i]));
    return readers <= 1 || gf_fail(err, "standard input: only one input can be '-'");
}

/* Whether the input is taken for a stream of frames, and the output can hold them. */
static bool wants_every_frame(const gf_job *job, const gf_format *format)
{
    const gf_read_options *options = &job->reading.read;
    return (options->raw || (is_standard(job->input) && !options->opencv)) &&
           !options->frame_given && !job->open_device &&
           (format->holds_frames || is_standard(job->output));
}

static bool open_input(state *s, const gf_format *format, gf_error *err)
{
    const gf_job *job = s->job;
    if (job->input) {
        gf_read_options options = job->reading.read;
        options.stream = s->stream = wants_every_frame(job, format);
        if (!(s->reader = gf_reader_open(job->input, &options, err)))
            return false;
        const gf_file_info *info = gf_reader_info(s->reader);
        s->report->read = info->shape;
        s->report->format = info->format;
        s->report->codec = info->codec;
    }
    return gf_load_second_inputs(s->context, job->chain, &job->reading, &s->report->times, err);
}

/* Also for a stream's later frames, where the plan does not suit them. */
static bool plan_and_open_output(state *s, const gf_format *format, gf_error *err)
{
    const gf_job *job = s->job;
    gf_plan_free(&s->plan);
    s->plan = gf_plan_start((gf_shape){0});
    gf_cargo_free(&s->cargo);
    s->cargo = (gf_cargo){0};
    memcpy(s->plan.background, job->background, sizeof job->background);
    s->plan.float_file = strcmp(format->name, "npy") == 0 || !(format->stores & GF_STORES_U8);
    if (!gf_plan_file(&s->plan, s->reader, job->chain, &job->reading, err))
        return false;

    gf_write_options options = job->writing;
    options.sync = replaces_an_input(job);
    options.lossless |=
        !job->quality_given && s->reader && gf_reader_info(s->reader)->lossless_webp;
    const gf_shape shape = s->report->written = gf_storable_shape(format, &options, s->plan.shape);
    const gf_carrying how = {
        .context = s->context,
        .chain = job->chain,
        .input = s->reader ? gf_reader_info(s->reader) : NULL,
        .orient = job->reading.orient,
        .keep = gf_keeps_metadata(format, &options),
        .stored = shape,
    };
    if (!gf_carry(&how, &s->plan, &s->cargo, &options, err) ||
        (job->device.kind != GF_REF && !gf_plan_fuse(&s->plan, err)))
        return false;
    if (s->writer)
        return gf_writer_next(s->writer, shape, &options, err);
    s->writer = gf_writer_open(job->output, format, &options, shape, err);
    return s->writer != NULL;
}

static void report_device(const state *s, const gf_device *device)
{
    snprintf(s->report->device, sizeof s->report->device, "%s (%s)", device->name, device->model);
    const bool uploads = device->remote && s->reader;
    s->report->uploaded = uploads ? gf_reader_info(s->reader)->shape : (gf_shape){0};
}

static bool render_file(state *s, gf_device *device, gf_error *err)
{
    report_device(s, device);
    return gf_render_file(s->context, device, s->job->engines, &s->plan, s->reader, s->writer,
                          &s->report->offloaded, &s->report->times, err);
}

static bool render_decoded(state *s, gf_device *device, gf_sink sink, gf_error *err)
{
    report_device(s, device);
    return gf_render(s->context, device, &s->plan, (gf_source){.image = s->decoded}, sink,
                     &s->report->times, err);
}

static bool open_device(state *s, gf_choice choice, gf_error *err)
{
    if (s->device)
        return true;
    const double start = gf_now();
    s->device = gf_open_choice(s->context, choice, err);
    s->report->start_up = gf_now() - start;
    return s->device != NULL;
}

static bool start_gpu(state *s)
{
    return open_device(s, (gf_choice){.kind = GF_CUDA, .memory = s->job->device.memory},
                       &s->report->warning);
}

static bool start_gpu_or_decode(void *arg, int item, int seat, gf_error *err)
{
    (void)seat;
    state *s = arg;
    if (item == 1)
        return !s->reader ||
               gf_decode_whole(s->context, s->reader, &s->decoded, &s->report->times, err);
    start_gpu(s);
    return true;
}

/* Input and result are held whole, since pipes cannot be rewound if the GPU fails half way. */
static bool try_gpu_whole(state *s, gf_error *err)
{
    gf_image_free(&s->decoded);
    if (!gf_pool_run(s->context->pool, 2, 2, start_gpu_or_decode, s, err))
        return false;
    const gf_sink file = {.writer = s->writer};
    gf_view result = {0};
    const bool filtered =
        s->device && gf_image_alloc(&result, s->plan.shape, &s->report->warning) &&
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

static bool is_pipe(const char *path)
{
    struct stat file;
    return is_standard(path) || (path && stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

/* An image too large to hold streams through the GPU. Only files can then be started again. */
static bool try_gpu(state *s, gf_error *err)
{
    const double input = s->reader ? gf_bytes_in(gf_reader_info(s->reader)->shape) : 0;
    if (input + gf_bytes_in(s->plan.shape) <= (double)s->context->most_held_bytes)
        return try_gpu_whole(s, err);
    if (!start_gpu(s))
        return render_file(s, s->context->cpu, err);
    report_device(s, s->device);
    const bool ok = gf_render(s->context, s->device, &s->plan, (gf_source){.reader = s->reader},
                              (gf_sink){.writer = s->writer}, &s->report->times, err);
    s->redo = !ok && !is_pipe(s->job->input) && !is_pipe(s->job->output);
    return ok;
}

static bool auto_prefers_gpu(const state *s)
{
    char *reason = s->report->reason;
    if (s->report->warning.text[0])
        return false;
    if (!s->context->gpu_present()) {
        snprintf(reason, sizeof s->report->reason, "there is no GPU");
        return false;
    }
    const gf_forecast forecast = gf_forecast_plan(
        &s->plan, s->reader ? gf_reader_info(s->reader) : NULL, gf_pool_threads(s->context->pool));
    snprintf(
        reason, sizeof s->report->reason,
        "filtering should end after %.0f ms on the CPU, and %.0f ms on a GPU that must first start",
        forecast.cpu * 1000, forecast.gpu * 1000);
    return forecast.gpu < forecast.cpu;
}

static bool filter(state *s, gf_error *err)
{
    if (s->job->open_device)
        return render_file(s, s->job->open_device, err);
    if (s->job->device.kind == GF_AUTO)
        return auto_prefers_gpu(s) ? try_gpu(s, err) : render_file(s, s->context->cpu, err);
    snprintf(s->report->reason, sizeof s->report->reason, "it was asked for");
    return open_device(s, s->job->device, err) && render_file(s, s->device, err);
}

static bool run_frames(state *s, bool *more, gf_error *err)
{
    gf_frames f = {s->context,          &s->plan,          s->reader,
                   s->writer,           s->job->device,    s->device,
                   &s->report->warning, &s->report->times, .more = true};
    const bool ok = gf_frames_run(&f, err);
    if (f.device && !s->device) {
        report_device(s, f.device);
        snprintf(s->report->reason, sizeof s->report->reason, "the stream was long enough");
    }
    s->device = f.device;
    *more = f.more;
    return ok;
}

/* A frame that is the first of its shape, or too large to hold, goes as a single image does. */
static bool filter_later_frames(state *s, const gf_format *format, gf_error *err)
{
    for (;;) {
        const gf_shape planned = gf_reader_info(s->reader)->shape;
        bool more;
        if (!gf_writer_finish(s->writer, &(struct stat){0}, err) ||
            !gf_reader_next(s->reader, &more, err))
            return false;
        if (more && gf_same_shape(gf_reader_info(s->reader)->shape, planned) &&
            gf_frames_suit(&s->plan, planned) && !run_frames(s, &more, err))
            return false;
        if (!more)
            return true;
        if (!plan_and_open_output(s, format, err) || !filter(s, err))
            return false;
    }
}

/* A pipe's frames were not counted, so the reader could not warn of them. */
static void warn_of_later_frames(const state *s)
{
    const gf_read_options *options = &s->job->reading.read;
    bool more;
    gf_error warning;
    if (!s->reader || s->stream || options->frame_given || !options->warn ||
        !gf_reader_next(s->reader, &more, &warning) || !more)
        return;
    gf_error_set(&warning, "%s: only the first frame was read; raw and PNM files hold them all",
                 gf_reader_info(s->reader)->name);
    options->warn(&warning);
}

static bool commit(state *s, gf_error *err)
{
    const double start = gf_now();
    const gf_job *job = s->job;
    struct stat file;
    const bool ok = (!job->approve || (gf_writer_finish(s->writer, &file, err) &&
                                       job->approve(job->approve_arg, &file, err))) &&
                    gf_writer_commit(s->writer, err);
    s->report->times.encode += gf_now() - start;
    return ok;
}

static bool attempt(gf_context *context, const gf_job *job, gf_report *report, bool *redo,
                    gf_error *err)
{
    err->kind = GF_OTHER_ERROR; /* an interruption says nothing */
    state s = {
        .context = context, .job = job, .report = report, .plan = gf_plan_start((gf_shape){0})};
    const gf_format *format = gf_output_format(job->output, job->format, err);
    const bool ok = format && check_standard_input(job, err) && open_input(&s, format, err) &&
                    plan_and_open_output(&s, format, err) && filter(&s, err) &&
                    (!s.stream || !s.reader || filter_later_frames(&s, format, err)) &&
                    commit(&s, err);
    if (ok)
        warn_of_later_frames(&s);
    *redo = s.redo && !gf_interrupted(context);

    /* Allocators do not know which file they serve. */
    if (!ok && err->kind != GF_OTHER_ERROR)
        gf_error_prefix(err, "%s", s.reader ? gf_reader_info(s.reader)->name : job->output);
    gf_image_free(&s.decoded);
    gf_device_close(s.device);
    gf_plan_free(&s.plan);
    gf_writer_close(s.writer);
    gf_cargo_free(&s.cargo);
    gf_reader_close(s.reader);
    return ok;
}

bool gf_run_job(gf_context *context, const gf_job *job, gf_report *report, gf_error *err)
{
    *report = (gf_report){0};
    bool redo;
    const bool ok = attempt(context, job, report, &redo, err);
    if (!redo)
        return ok;
    report->warning = *err; /* which keeps auto off the GPU */
    return attempt(context, job, report, &redo, err);
}
