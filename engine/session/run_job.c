#include "engine/session/run_job.h"

#include <stdio.h>

#include "core/clock.h"
#include "core/text.h"
#include "engine/session/common_trim.h"
#include "engine/session/frames.h"
#include "engine/session/further_bands.h"
#include "engine/session/load.h"
#include "engine/session/sequence.h"
#include "io/format.h"

static bool open_input(gf_job_run *r, gf_error *err)
{
    gf_job_setup *setup = &r->prepared.setup;
    const gf_job *job = setup->job;
    if (job->input) {
        gf_read_options options = gf_options_for_frames(job, setup->format);
        options.hold =
            job->given.lossless && setup->format && strcmp(setup->format->name, "jpeg") == 0;
        setup->reader = job->input_bytes
                            ? gf_reader_open_bytes(job->input, job->input_bytes, &options, err)
                            : gf_reader_open(job->input, &options, err);
        if (!setup->reader)
            return false;
        const gf_file_info *info = gf_reader_info(setup->reader);
        r->report->read = info->shape;
        r->report->format = info->format;
        r->report->codec = info->codec;
    }
    return gf_load_second_inputs(setup->context, job->chain, &job->reading, &setup->usage->times,
                                 err);
}

static bool open_result(const gf_job *job, gf_shape needs, gf_error *err)
{
    gf_view *image = &job->result.sink->image;
    if (!image->data && job->result.sink->on_device)
        return gf_device_image_alloc(gf_session_device(job->session), image, needs, err);
    if (!image->data) {
        const size_t row = gf_row_bytes(needs);
        *image =
            (gf_view){needs, 0, needs.height, gf_alloc(row * needs.height, err), (ptrdiff_t)row};
        return image->data != NULL;
    }
    return gf_same_shape(image->shape, needs) ||
           gf_fail(err, "%s: it is %dx%d, but the result is %dx%d", job->output, image->shape.width,
                   image->shape.height, needs.width, needs.height);
}

static void free_result(const gf_job *job)
{
    gf_sink *sink = job->result.sink;
    if (sink && sink->on_device)
        gf_device_image_free(gf_session_device(job->session), &sink->image);
    else if (sink)
        gf_image_free(&sink->image);
}

static void close_files(gf_job_run *r)
{
    gf_writer_close(r->writer);
    gf_prepared_free(&r->prepared);
    gf_reader_close(r->prepared.setup.reader);
    r->writer = NULL;
    r->prepared.setup.reader = NULL;
}

/* Pipes and devices cannot go back. */
static bool can_reopen(const gf_job_run *r)
{
    const gf_job_setup *setup = &r->prepared.setup;
    return !setup->job->joined.inputs &&
           (!setup->reader ||
            (!gf_is_standard(setup->job->input) && gf_reader_file(setup->reader)->size > 0)) &&
           (!r->writer || gf_output_can_rewrite(gf_writer_output(r->writer))) &&
           gf_tees_can_restart(&r->prepared.tees);
}

/* Inspecting a palette file reads its colours, so its indices need a second reading. */
static bool prepare(gf_job_run *r, gf_error *err)
{
    gf_prepared *p = &r->prepared;
    gf_job_setup *setup = &p->setup;
    gf_inspections log = {.complete = gf_has_further_bands(setup)};
    if (log.complete || (setup->reader && gf_reader_info(setup->reader)->palette.count > 0 &&
                         !setup->all_frames && !setup->sequence && can_reopen(r)))
        setup->inspections = &log;
    bool ok = gf_prepare(p, err);
    if (ok && p->reopens) {
        close_files(r);
        log.replaying = true;
        ok = open_input(r, err) && gf_prepare(p, err);
    }
    if (ok && log.complete && !p->untouched && !setup->job->dry_run)
        ok = gf_filter_further_bands(setup, &p->plan, &log, &p->bands, &p->options, err);
    setup->inspections = NULL;
    gf_inspections_free(&log);
    return ok;
}

/* Also for a stream's later frames, where the plan does not suit them. */
static bool plan_and_open_output(gf_job_run *r, gf_error *err)
{
    gf_prepared *p = &r->prepared;
    const gf_job *job = p->setup.job;
    if (!prepare(r, err))
        return false;
    r->report->written = p->stored;
    r->report->untouched = p->untouched;
    memcpy(r->report->finding, p->plan.finding, sizeof p->plan.finding);
    if (job->dry_run || p->untouched)
        return true;
    if (!gf_tees_open(&p->tees, err))
        return false;
    if (job->result.sink)
        return open_result(job, p->stored, err);
    if (r->writer)
        return gf_writer_next(r->writer, p->stored, &p->options, err);
    r->writer = gf_writer_open(job->output, p->setup.format, &p->options, p->stored, err);
    return r->writer != NULL;
}

static gf_task task_of(gf_job_run *r)
{
    const gf_job *job = r->prepared.setup.job;
    r->rest = gf_steps_to_come(&r->prepared);
    const gf_sink sink = job->result.sink ? *job->result.sink : (gf_sink){.writer = r->writer};
    gf_task task = {&r->rest, r->prepared.source, sink, .placement = job->placement, .arg = r};
    gf_tees_attach(&r->prepared.tees, r->prepared.plan.sealed, &task);
    return task;
}

static bool restart(gf_task *task, gf_error *err)
{
    gf_job_run *r = task->arg;
    close_files(r);
    if (!open_input(r, err) || !plan_and_open_output(r, err))
        return false;
    if (r->prepared.untouched || r->prepared.coded)
        return gf_fail(err, "%s: it changed while it was read", r->prepared.setup.job->input);
    *task = task_of(r);
    task->restart = restart;
    return true;
}

static bool run_image(gf_job_run *r, bool first, gf_error *err)
{
    const gf_prepared *p = &r->prepared;
    const gf_job_setup *setup = &p->setup;
    gf_usage *usage = setup->usage;
    if (p->coded) {
        snprintf(usage->device, sizeof usage->device, "%s", setup->context->cpu->name);
        snprintf(usage->reason, sizeof usage->reason, "JPEG coefficients are only moved");
        return gf_write_transformed(setup->context, setup->reader, p->source.reader != NULL,
                                    &p->transform, &p->options.metadata, r->writer, err);
    }
    gf_task task = task_of(r);
    task.restart = first && (setup->reader || r->writer) && can_reopen(r) ? restart : NULL;
    return gf_run(setup->session, setup->context, &task, usage, err);
}

static bool refuse_tees(const gf_job_setup *setup, gf_error *err)
{
    return gf_fail(err, "%s: it has several frames, and tee writes one; --frame N picks it",
                   gf_reader_info(setup->reader)->name);
}

/* A frame goes as a single image does if it is the first of its shape, or too large to hold, or if
 * the plan depends on its pixels. */
static bool run_later_frames(gf_job_run *r, gf_error *err)
{
    const gf_job_setup *setup = &r->prepared.setup;
    gf_plan *plan = &r->prepared.plan;
    for (;;) {
        const gf_shape planned = gf_reader_info(setup->reader)->shape;
        bool more;
        if (!gf_writer_finish(r->writer, &(struct stat){0}, err) ||
            !gf_reader_next(setup->reader, &more, err))
            return false;
        if (more && r->prepared.tees.count > 0)
            return refuse_tees(setup, err);
        if (more && !r->prepared.held.data &&
            gf_same_shape(gf_reader_info(setup->reader)->shape, planned) &&
            gf_frames_suit(plan, planned) && !gf_run_frames(setup, plan, r->writer, &more, err))
            return false;
        if (!more)
            return true;
        if (!plan_and_open_output(r, err) || !run_image(r, false, err))
            return false;
    }
}

static bool commit(const gf_job *job, gf_writer *writer, gf_usage *usage, gf_error *err)
{
    const double start = gf_now();
    struct stat file;
    const bool ok =
        (!job->approve || (gf_writer_finish(writer, &file, err) &&
                           job->approve(job->approve_arg, gf_writer_output(writer), &file, err))) &&
        gf_writer_commit(writer, err);
    usage->times.encode += gf_now() - start;
    return ok;
}

static bool run_separately(gf_job *job, const gf_job_setup *setup, gf_error *err)
{
    gf_report report;
    if (!setup->sequence && !gf_has_further_bands(setup))
        job->reading.read.warn = NULL; /* the first reading does */
    const bool ok = gf_run_job(setup->context, job, &report, err);
    gf_times_add(&setup->usage->times, &report.usage.times);
    err->kind = GF_OTHER_ERROR; /* it has named the file */
    return ok;
}

/* Before the job's own output, which may replace the input that they are made from. */
static bool commit_tees(gf_job_run *r, gf_error *err)
{
    const gf_job_setup *setup = &r->prepared.setup;
    for (int i = 0; i < r->prepared.tees.count && !setup->job->dry_run; i++) {
        gf_tee *tee = &r->prepared.tees.items[i];
        if (tee->state == GF_TEE_SEPARATE
                ? !run_separately(&tee->job, setup, err)
                : tee->writer && !commit(&tee->job, tee->writer, setup->usage, err))
            return false;
    }
    return true;
}

static bool has_work(const gf_job_run *r)
{
    return !r->prepared.setup.job->dry_run && !r->prepared.untouched;
}

static bool commit_all(gf_job_run *r, gf_error *err)
{
    const gf_job_setup *setup = &r->prepared.setup;
    return commit_tees(r, err) && (!r->writer || commit(setup->job, r->writer, setup->usage, err));
}

/* A numbered file appears before the next frame is waited for. Tees come with the first. */
static bool commit_numbered(gf_job_run *r, gf_error *err)
{
    const bool ok = commit_all(r, err);
    gf_writer_close(r->writer);
    r->writer = NULL;
    r->prepared.setup.sequence->job.tees = NULL;
    return ok;
}

/* The first frame has run, unless the job has no work. */
static bool run_sequence(gf_job_run *r, gf_error *err)
{
    gf_prepared *p = &r->prepared;
    gf_job_setup *setup = &p->setup;
    const bool numbered = setup->job->numbered;
    setup->sequence->rewrites |= !numbered;
    for (bool more;;) {
        if ((numbered && !commit_numbered(r, err)) ||
            !gf_sequence_advance(setup, &p->options, &more, err))
            return false;
        if (!more)
            return numbered || commit_all(r, err);
        if (gf_tees_have_taps(&p->tees))
            return refuse_tees(setup, err);
        if (gf_interrupted(setup->context) || (r->writer && !gf_writer_end_frame(r->writer, err)) ||
            !plan_and_open_output(r, err) || (has_work(r) && !run_image(r, false, err)))
            return false;
    }
}

/* Pages differ, so what holds for the first in a dry run, or if it is untouched, may not for all.
 */
static bool has_pages(const gf_job_run *r)
{
    const gf_job_setup *setup = &r->prepared.setup;
    return gf_shares_file(setup) && gf_reader_info(setup->reader)->directory;
}

/* A file is left alone only if none of its pages would change. */
static bool look_for_changes(gf_job_run *r, gf_error *err)
{
    gf_prepared *p = &r->prepared;
    gf_sequence *sequence = p->setup.sequence;
    if (!p->untouched || !has_pages(r))
        return true;
    if (can_reopen(r)) {
        for (bool more; p->untouched;) {
            if (!gf_sequence_advance(&p->setup, &p->options, &more, err) ||
                (more && !gf_prepare(p, err)))
                return false;
            if (!more)
                return true;
        }
    } else if (!p->source.reader) {
        return gf_fail(err, "%s: its pages must be read twice, so name the file",
                       gf_reader_info(p->setup.reader)->name);
    }
    const bool moved = sequence->frame > 0;
    sequence->rewrites = true;
    gf_sequence_rewind(sequence);
    if (moved)
        close_files(r);
    return (!moved || open_input(r, err)) && plan_and_open_output(r, err);
}

static void warn_of_the_rest(const gf_job_run *r)
{
    const gf_job_setup *setup = &r->prepared.setup;
    const gf_read_options *options = &setup->job->reading.read;
    if (r->writer && !setup->all_frames)
        gf_warn_of_later_frames(setup->reader, options);
    bool dropped = r->prepared.output.position_dropped;
    for (int i = 0; i < r->prepared.tees.count; i++)
        dropped |= r->prepared.tees.items[i].branch.output.position_dropped;
    if (!dropped || !options->warn)
        return;
    gf_error warning;
    gf_error_set(
        &warning,
        "%s: its GeoTIFF position was dropped, as it follows only crops, pads, resizes and flips",
        gf_reader_info(setup->reader)->name);
    options->warn(&warning);
}

/* Closes everything, and passes on `ok`. */
static bool conclude(gf_job_run *r, bool ok, gf_error *err)
{
    const gf_job *job = r->prepared.setup.job;
    const gf_reader *reader = r->prepared.setup.reader;
    if (ok && reader)
        warn_of_the_rest(r);

    /* Allocators do not know which file they serve. */
    if (!ok && err->kind != GF_OTHER_ERROR && (reader || !job->result.sink))
        gf_error_prefix(err, "%s", reader ? gf_reader_info(reader)->name : job->output);
    if (!ok && r->allocates)
        free_result(job);
    close_files(r);
    gf_sequence_end(&r->prepared.setup);
    return ok;
}

bool gf_job_begin(gf_job_run *r, gf_context *context, const gf_job *job, gf_report *report,
                  gf_error *err)
{
    *report = (gf_report){0};
    err->kind = GF_OTHER_ERROR; /* an interruption says nothing */
    *r = (gf_job_run){.prepared.setup = {context, job->session, job, .usage = &report->usage},
                      .report = report,
                      .allocates = job->result.sink && !job->result.sink->image.data};
    gf_job_setup *setup = &r->prepared.setup;
    return ((job->result.sink ||
             (setup->format = gf_output_format(job->output, job->format, err))) &&
            gf_check_standard_input(job->chain, gf_is_standard(job->input), err) &&
            open_input(r, err) && gf_sequence_begin(setup, err) && gf_settle_trims(setup, err) &&
            plan_and_open_output(r, err) && look_for_changes(r, err)) ||
           conclude(r, false, err);
}

gf_task *gf_job_task(gf_job_run *r)
{
    const gf_prepared *p = &r->prepared;
    if (!has_work(r) || p->coded || p->options.bands || p->setup.all_frames || p->setup.sequence ||
        !p->setup.reader || !can_reopen(r))
        return NULL;
    r->task = task_of(r);
    return &r->task;
}

static bool finish(gf_job_run *r, gf_task_state state, gf_error *err)
{
    const gf_job_setup *setup = &r->prepared.setup;
    if (state == GF_TASK_ABANDONED && (gf_interrupted(setup->context) || !restart(&r->task, err)))
        return false;
    if (state != GF_TASK_DONE && !run_image(r, true, err))
        return false;
    return setup->sequence ? run_sequence(r, err)
                           : (!setup->all_frames || run_later_frames(r, err)) && commit_all(r, err);
}

bool gf_job_end(gf_job_run *r, gf_task_state state, gf_error *err)
{
    err->kind = GF_OTHER_ERROR;
    if (has_work(r))
        return conclude(r, finish(r, state, err), err);
    const bool goes_on = !r->prepared.untouched && has_pages(r);
    return conclude(r, goes_on ? run_sequence(r, err) : commit_tees(r, err), err);
}

bool gf_run_job(gf_context *context, const gf_job *job, gf_report *report, gf_error *err)
{
    gf_job_run run;
    if (job->session)
        return gf_job_begin(&run, context, job, report, err) &&
               gf_job_end(&run, GF_TASK_NOT_RUN, err);
    gf_session session;
    gf_job own = *job;
    own.session = &session;
    *report = (gf_report){0};
    const bool ok = gf_session_open(&session, context, job->device, GF_ONE_IMAGE, err) &&
                    gf_run_job(context, &own, report, err);
    report->warning = session.warning;
    gf_session_close(&session);
    return ok;
}
