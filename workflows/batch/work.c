/*
 * Runs a batch's files. A thread takes a file from start to end, which wastes the least, so one
 * file's decoding overlaps others' copies, kernels and encoding, and nothing queues up in memory.
 */
#include "core/clock.h"
#include "core/memory.h"
#include "io/format.h"
#include "workflows/batch/device_set.h"
#include "workflows/batch/tasks.h"

typedef struct batch_run {
    gf_batch_state *s;
    gf_tasks tasks;
    gf_context alone; /* the batch's context, with one thread */
    gf_device_set devices;
    pthread_mutex_t reporting;
} batch_run;

/* One file, on its way. */
typedef struct file_job {
    gf_batch_state *s;
    const gf_entry *entry;
    gf_job_paths paths;
    gf_record record;
} file_job;

static bool check_unchanged(const file_job *p, gf_error *err)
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
    file_job *p = arg;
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
static void confirm_record(file_job *p)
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
static void filter_file(batch_run *w, const gf_task *t, gf_report *report, gf_error *err)
{
    gf_batch_state *s = w->s;
    gf_entry *entry = t->entry;
    gf_context *context = t->shared ? s->context : &w->alone;
    file_job p = {.s = s, .entry = entry, .record = gf_entry_record(s, entry)};
    gf_job job = gf_entry_job(s, entry, &p.paths, gf_pool_threads(context->pool));
    job.approve = record_output;
    job.approve_arg = &p;

    if (gf_make_way(&s->roots, entry->output, err) &&
        gf_device_set_run(&w->devices, context, &job, report, err))
        entry->status = report->untouched ? GF_SKIPPED : GF_DONE;
    else if (!gf_interrupted(s->context))
        gf_entry_fail_on(s, entry, err);
    if (entry->status == GF_DONE)
        confirm_record(&p);
}

static bool do_task(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    batch_run *w = arg;
    const gf_task *t = &w->tasks.tasks[item];
    gf_report report = {0};
    if (!gf_interrupted(w->s->context))
        filter_file(w, t, &report, err);
    if (t->entry->status == GF_PLANNED)
        return false;

    gf_batch_totals *totals = w->s->totals;
    pthread_mutex_lock(&w->reporting);
    totals->progress += t->weight / w->tasks.weight;
    gf_times_add(&totals->times, &report.times);
    if (t->entry->status == GF_DONE) {
        totals->gpu_decoded += report.offloaded.decoding;
        totals->gpu_encoded += report.offloaded.encoding;
    }
    gf_entry_report(w->s, t->entry);
    pthread_mutex_unlock(&w->reporting);
    return true;
}

static bool do_tasks(batch_run *w, gf_error *err)
{
    gf_batch_state *s = w->s;
    const gf_batch_estimate estimate = gf_tasks_estimate(&w->tasks);
    if (estimate.queues && s->batch->ask_for_queues)
        s->batch->ask_for_queues(estimate.queues);
    bool ok = gf_device_set_open(&w->devices, s->context, s->batch->job.device, estimate, err);
    if (ok && s->batch->on_start)
        s->batch->on_start();
    ok = ok && gf_start_recording(s, err);
    if (ok) {
        gf_device_set_describe(&w->devices, s->totals->devices, sizeof s->totals->devices);
        s->totals->reason = w->devices.reason;
        s->totals->started = gf_now();
        gf_pool *pool = s->context->pool;
        ok = gf_pool_run(pool, w->tasks.count, gf_pool_threads(pool), do_task, w, err) ||
             gf_interrupted(s->context);
        s->totals->has_gpu = w->devices.queues->device->remote;
        s->totals->warning = w->devices.warning;
    }
    if (!(s->batch->last_act && s->totals->has_gpu))
        gf_device_set_close(&w->devices);
    return ok;
}

bool gf_work(gf_batch_state *s, gf_error *err)
{
    batch_run w = {.s = s, .alone = *s->context};
    pthread_mutex_init(&w.reporting, NULL);
    const bool ok = (w.alone.pool = gf_pool_create(1, err)) && gf_tasks_make(&w.tasks, s, err) &&
                    (w.tasks.count == 0 || do_tasks(&w, err));
    gf_pool_destroy(w.alone.pool);
    pthread_mutex_destroy(&w.reporting);
    free(w.tasks.tasks);
    return ok;
}
