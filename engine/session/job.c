#include "engine/session/job.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/text.h"
#include "engine/session/dispatch.h"
#include "engine/session/frames.h"
#include "io/format.h"

bool gf_same_file(const char *input, const char *output)
{
    struct stat a, b;
    return input && (gf_is_standard(input) ? fstat(STDIN_FILENO, &a) : stat(input, &a)) == 0 &&
           stat(output, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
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
        options.hold = job->writing.lossless && strcmp(format->name, "jpeg") == 0;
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
    gf_prepared *p = &s->prepared;
    gf_prepared_free(p);
    if (!gf_prepare(s->context, job, s->reader, format, s->stream, p, err))
        return false;
    s->report->written = p->stored;
    s->report->untouched = p->untouched;
    if (job->dry_run || p->untouched)
        return true;
    if (s->writer)
        return gf_writer_next(s->writer, p->stored, &p->options, err);
    s->writer = gf_writer_open(job->output, format, &p->options, p->stored, err);
    return s->writer != NULL;
}

static bool write_image(gf_attempt *s, gf_error *err)
{
    const gf_prepared *p = &s->prepared;
    if (!p->coded)
        return gf_dispatch_image(s, err);
    snprintf(s->report->device, sizeof s->report->device, "%s", s->context->cpu->name);
    snprintf(s->report->reason, sizeof s->report->reason, "JPEG coefficients are only moved");
    return gf_write_transformed(s->context, s->reader, &p->transform, &p->options.metadata,
                                s->writer, err);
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
            gf_frames_suit(&s->prepared.plan, planned) && !gf_dispatch_frames(s, &more, err))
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
    gf_attempt s = {.context = context, .job = job, .report = report};
    const gf_format *format = gf_output_format(job->output, job->format, err);
    const bool ok =
        format && gf_check_standard_input(job->chain, gf_is_standard(job->input), err) &&
        open_input(&s, format, err) && plan_and_open_output(&s, format, err) &&
        (!s.writer ||
         (write_image(&s, err) &&
          (!s.stream || !s.reader || filter_later_frames(&s, format, err)) && commit(&s, err)));
    if (ok && s.writer && s.reader && !s.stream)
        gf_warn_of_later_frames(s.reader, &job->reading.read);
    if (ok && s.prepared.output.position_dropped)
        warn_of_position(&s);
    *redo = s.redo && !gf_interrupted(context);

    /* Allocators do not know which file they serve. */
    if (!ok && err->kind != GF_OTHER_ERROR)
        gf_error_prefix(err, "%s", s.reader ? gf_reader_info(s.reader)->name : job->output);
    gf_device_close(s.device);
    gf_writer_close(s.writer);
    gf_prepared_free(&s.prepared);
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
