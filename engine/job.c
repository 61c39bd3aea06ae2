#include "engine/job.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/text.h"
#include "engine/dispatch.h"
#include "engine/frames.h"
#include "engine/samples.h"
#include "filters/point/point.h"
#include "io/format.h"

bool gf_same_file(const char *input, const char *output)
{
    struct stat a, b;
    return input && (gf_is_standard(input) ? fstat(STDIN_FILENO, &a) : stat(input, &a)) == 0 &&
           stat(output, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool replaces_an_input(const gf_job *job)
{
    for (int i = 0; i < job->chain->count; i++)
        if (gf_same_file(gf_second_input_path(&job->chain->stages[i]), job->output))
            return true;
    return gf_same_file(job->input, job->output);
}

/* Whether the input is taken for a stream of frames, and the output can hold them. */
static bool wants_every_frame(const gf_job *job, const gf_format *format)
{
    const gf_read_options *options = &job->reading.read;
    return (options->raw || (gf_is_standard(job->input) && !options->opencv)) &&
           !options->frame_given && !job->open_device &&
           (format->holds_frames || gf_is_standard(job->output));
}

static bool open_input(gf_attempt *s, const gf_format *format, gf_error *err)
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
static bool plan_and_open_output(gf_attempt *s, const gf_format *format, gf_error *err)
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
        .format = format,
    };
    if (s->reader)
        gf_carry_samples(s->reader, job->chain, &s->plan, format, &options);
    if (!gf_carry(&how, &s->plan, &s->cargo, &options, err) ||
        (job->device.kind != GF_REF && !gf_plan_fuse(&s->plan, err)))
        return false;
    if (job->dry_run)
        return true;
    if (s->writer)
        return gf_writer_next(s->writer, shape, &options, err);
    s->writer = gf_writer_open(job->output, format, &options, shape, err);
    return s->writer != NULL;
}

/* A frame that is the first of its shape, or too large to hold, goes as a single image does. */
static bool filter_later_frames(gf_attempt *s, const gf_format *format, gf_error *err)
{
    for (;;) {
        const gf_shape planned = gf_reader_info(s->reader)->shape;
        bool more;
        if (!gf_writer_finish(s->writer, &(struct stat){0}, err) ||
            !gf_reader_next(s->reader, &more, err))
            return false;
        if (more && gf_same_shape(gf_reader_info(s->reader)->shape, planned) &&
            gf_frames_suit(&s->plan, planned) && !gf_dispatch_frames(s, &more, err))
            return false;
        if (!more)
            return true;
        if (!plan_and_open_output(s, format, err) || !gf_dispatch_image(s, err))
            return false;
    }
}

static bool commit(gf_attempt *s, gf_error *err)
{
    const double start = gf_now();
    const gf_job *job = s->job;
    struct stat file;
    const bool ok = (!job->approve ||
                     (gf_writer_finish(s->writer, &file, err) &&
                      job->approve(job->approve_arg, gf_writer_output(s->writer), &file, err))) &&
                    gf_writer_commit(s->writer, err);
    s->report->times.encode += gf_now() - start;
    return ok;
}

static void warn_of_position(const gf_attempt *s)
{
    gf_error warning;
    gf_error_set(&warning,
                 "%s: its GeoTIFF position was dropped, as it follows only crops, "
                 "resizes and flips",
                 gf_reader_info(s->reader)->name);
    if (s->job->reading.read.warn)
        s->job->reading.read.warn(&warning);
}

static bool attempt(gf_context *context, const gf_job *job, gf_report *report, bool *redo,
                    gf_error *err)
{
    err->kind = GF_OTHER_ERROR; /* an interruption says nothing */
    gf_attempt s = {
        .context = context, .job = job, .report = report, .plan = gf_plan_start((gf_shape){0})};
    const gf_format *format = gf_output_format(job->output, job->format, err);
    const bool ok =
        format && gf_check_standard_input(job->chain, gf_is_standard(job->input), err) &&
        open_input(&s, format, err) && plan_and_open_output(&s, format, err) &&
        (!s.writer ||
         (gf_dispatch_image(&s, err) &&
          (!s.stream || !s.reader || filter_later_frames(&s, format, err)) && commit(&s, err)));
    if (ok && s.writer && s.reader && !s.stream)
        gf_warn_of_later_frames(s.reader, &job->reading.read);
    if (ok && s.cargo.position_dropped)
        warn_of_position(&s);
    *redo = s.redo && !gf_interrupted(context);

    /* Allocators do not know which file they serve. */
    if (!ok && err->kind != GF_OTHER_ERROR)
        gf_error_prefix(err, "%s", s.reader ? gf_reader_info(s.reader)->name : job->output);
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
