/*
 * Runs a batch's files. A thread takes a file from start to end, which wastes the least, so one
 * file's decoding overlaps others' copies, kernels and encoding, and nothing queues up in memory.
 */
#include "core/clock.h"
#include "core/memory.h"
#include "engine/batch/crew.h"
#include "engine/batch/schedule.h"
#include "io/format.h"

typedef struct workshop {
    gf_batch_state *s;
    gf_schedule schedule;
    gf_context alone; /* the batch's context, with one thread */
    gf_crew crew;
    pthread_mutex_t reporting;
} workshop;

/* One file, on its way. */
typedef struct piece {
    gf_batch_state *s;
    const gf_entry *entry;
    gf_job_paths paths;
    gf_record record;
} piece;

static bool check_unchanged(const piece *p, gf_error *err)
{
    struct stat now;
    return (stat(p->paths.input.text, &now) == 0 &&
            gf_same_size_and_time(gf_stamp_of(&now), p->record.input_stamp)) ||
           gf_fail(err, "something else changed it during this run");
}

/*
 * The record goes first, and counts only while a file with its content exists. So at whatever
 * moment a run is killed, the next can tell an input from the output that replaced it.
 */
static bool record_output(void *arg, gf_output *draft, const struct stat *file, gf_error *err)
{
    piece *p = arg;
    gf_content content;
    if (!gf_read_content(draft->fd, &content))
        return gf_fail_errno(err, p->paths.output.text);
    const bool original = gf_replaces_input(p->s, p->entry);
    if (!(original ? check_unchanged(p, err) : gf_recheck_overwrite(p->s, p->entry, err)))
        return false;
    draft->origin = p->record.origin;
    p->record.checksum = content.checksum;
    p->record.output_stamp = gf_stamp_of(file);
    p->record.output_stamp.changed = 0;
    return gf_add_record(p->s, &p->record, err) &&
           (!p->s->roots.same || gf_journal_sync(&p->s->journal, err));
}

/* Putting a file in place moves its times. Without this record, the next run has to read it. */
static void confirm_record(piece *p)
{
    struct stat file;
    if (stat(p->paths.output.text, &file) != 0 ||
        (uint64_t)file.st_size != p->record.output_stamp.size)
        return;
    p->record.output_stamp = gf_stamp_of(&file);
    gf_error ignored;
    gf_add_record(p->s, &p->record, &ignored);
}

/* Settles the entry, unless the run is interrupted. */
static void filter_file(workshop *w, const gf_task *t, gf_report *report, gf_error *err)
{
    gf_batch_state *s = w->s;
    gf_entry *entry = t->entry;
    gf_context *context = t->shared ? s->context : &w->alone;
    piece p = {.s = s, .entry = entry, .record = gf_entry_record(s, entry)};
    gf_job job = gf_entry_job(s, entry, &p.paths, gf_pool_threads(context->pool));
    job.approve = record_output;
    job.approve_arg = &p;

    if (gf_make_way(&s->roots, entry->output, err) &&
        gf_crew_run(&w->crew, context, &job, report, err))
        entry->status = report->untouched ? GF_SKIPPED : GF_DONE;
    else if (!gf_interrupted(s->context))
        gf_entry_fail_on(s, entry, err);
    if (entry->status == GF_DONE)
        confirm_record(&p);
}

static bool do_task(workshop *w, const gf_task *t, gf_error *err)
{
    gf_report report = {0};
    if (!gf_interrupted(w->s->context))
        filter_file(w, t, &report, err);
    if (t->entry->status == GF_PLANNED)
        return false;

    gf_tally *tally = w->s->tally;
    pthread_mutex_lock(&w->reporting);
    tally->progress += t->weight / w->schedule.weight;
    gf_times_add(&tally->times, &report.times);
    if (t->entry->status == GF_DONE) {
        tally->gpu_decoded += report.offloaded.decoding;
        tally->engine_decoded += report.offloaded.engines;
        tally->gpu_encoded += report.offloaded.encoding;
    }
    gf_entry_report(w->s, t->entry);
    pthread_mutex_unlock(&w->reporting);
    return true;
}

static int engine_starts(const workshop *w)
{
    return w->crew.has_engines && !w->s->context->always_engines ? w->crew.count : 0;
}

static bool do_item(void *arg, int item, int seat, gf_error *err)
{
    (void)seat;
    workshop *w = arg;
    if (item >= engine_starts(w))
        return do_task(w, &w->schedule.tasks[item - engine_starts(w)], err);
    gf_crew_start_engines(&w->crew, w->s->context, item);
    return true;
}

/* A thread that waits for the engines leaves its core to another, so there are more than cores. */
static bool do_items(workshop *w, gf_error *err)
{
    enum { WAITING_THREADS = 22 };
    gf_pool *usual = w->s->context->pool;
    const int threads =
        gf_pool_threads(usual) + WAITING_THREADS * w->crew.has_engines * w->crew.count;
    gf_pool *pool = w->crew.has_engines ? gf_pool_create(threads, err) : usual;
    for (int i = 0; w->crew.has_engines && i < w->crew.count - engine_starts(w); i++)
        gf_crew_start_engines(&w->crew, w->s->context, i);
    const bool ok =
        pool && gf_pool_run(pool, engine_starts(w) + w->schedule.count, threads, do_item, w, err);
    if (pool != usual)
        gf_pool_destroy(pool);
    return ok;
}

static bool do_tasks(workshop *w, gf_error *err)
{
    gf_batch_state *s = w->s;
    const gf_outlook outlook = gf_schedule_outlook(&w->schedule);
    if (outlook.queues && s->batch->ask_for_queues)
        s->batch->ask_for_queues(outlook.queues);
    bool ok = gf_crew_open(&w->crew, s->context, s->batch->job.device, outlook, err) &&
              (!w->crew.has_engines || gf_schedule_for_engines(&w->schedule, err));
    if (ok && s->batch->on_start)
        s->batch->on_start();
    ok = ok && gf_start_recording(s, err);
    if (ok) {
        gf_crew_describe(&w->crew, s->tally->devices, sizeof s->tally->devices);
        s->tally->reason = w->crew.reason;
        s->tally->started = gf_now();
        ok = do_items(w, err) || gf_interrupted(s->context);
        s->tally->has_gpu = w->crew.stations->device->remote;
        s->tally->engines = gf_crew_count_engines(&w->crew, &s->tally->no_engines);
        s->tally->warning = w->crew.warning;
    }
    if (!(s->batch->last_act && s->tally->has_gpu))
        gf_crew_close(&w->crew);
    return ok;
}

bool gf_work(gf_batch_state *s, gf_error *err)
{
    workshop w = {.s = s, .alone = *s->context};
    pthread_mutex_init(&w.reporting, NULL);
    const bool ok = (w.alone.pool = gf_pool_create(1, err)) &&
                    gf_schedule_make(&w.schedule, s, err) &&
                    (w.schedule.count == 0 || do_tasks(&w, err));
    gf_pool_destroy(w.alone.pool);
    pthread_mutex_destroy(&w.reporting);
    free(w.schedule.tasks);
    return ok;
}
