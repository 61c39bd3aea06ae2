/* Runs a job for each of a batch's files, and records its output. */
#include "core/clock.h"
#include "core/memory.h"
#include "engine/session/job_list.h"
#include "io/format.h"
#include "workflows/batch/order.h"

typedef struct batch_run {
    gf_batch_state *s;
    gf_batch_order order;
    gf_session session;
    pthread_mutex_t reporting;
} batch_run;

/* One file, on its way. */
typedef struct file_job {
    gf_batch_state *s;
    gf_entry *entry;
    double weight;
    gf_job job;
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

static const gf_job *begin_file(void *arg, int index, void *item, bool *shared, gf_error *err)
{
    batch_run *w = arg;
    gf_batch_state *s = w->s;
    const gf_ordered_file *file = &w->order.files[index];
    file_job *p = item;
    p->s = s;
    p->entry = file->entry;
    p->weight = file->weight;
    p->record = gf_entry_record(s, p->entry);
    *shared = file->shared;
    p->job = gf_entry_job(s, p->entry, &p->paths, *shared ? gf_pool_threads(s->context->pool) : 1);
    p->job.session = &w->session;
    p->job.approve = record_output;
    p->job.approve_arg = p;
    return gf_make_way(&s->roots, p->entry->output, err) ? &p->job : NULL;
}

/* Settles the entry, unless the run is interrupted. */
static void end_file(void *arg, void *item, const gf_report *report, gf_error *failure)
{
    batch_run *w = arg;
    file_job *p = item;
    gf_entry *entry = p->entry;
    if (failure && gf_interrupted(w->s->context))
        return;
    if (failure)
        gf_entry_fail_on(w->s, entry, failure);
    else
        entry->status = report->untouched ? GF_SKIPPED : GF_DONE;
    if (entry->status == GF_DONE)
        confirm_record(p);

    gf_batch_totals *totals = w->s->totals;
    pthread_mutex_lock(&w->reporting);
    totals->progress += p->weight / w->order.weight;
    gf_times_add(&totals->times, &report->usage.times);
    if (entry->status == GF_DONE) {
        totals->gpu_decoded += report->usage.gpu_decoded;
        totals->gpu_encoded += report->usage.gpu_encoded;
    }
    gf_entry_report(w->s, entry);
    pthread_mutex_unlock(&w->reporting);
}

/*
 * Streams that share one of the driver's eight queues wait for each other, and a decoding kernel
 * keeps one for long. More queues take longer to set up.
 */
static bool start_session(batch_run *w, gf_error *err)
{
    enum { DECODING_QUEUES = 16 };
    const double least_decoding_seconds = 0.24;
    const gf_batch *batch = w->s->batch;
    const gf_choice choice = batch->job.device;
    const bool has_gpu =
        choice.kind == GF_CUDA || (choice.kind == GF_AUTO && w->s->context->gpu_present());
    double decoding = 0;
    const gf_estimate all = has_gpu ? gf_estimate_batch(&w->order, &decoding) : (gf_estimate){0};
    if (decoding > least_decoding_seconds && batch->ask_for_queues)
        batch->ask_for_queues(DECODING_QUEUES);
    return gf_session_open(&w->session, w->s->context, choice, GF_MANY_IMAGES, err) &&
           gf_session_start(&w->session, all.gpu + all.start < all.cpu, err);
}

static bool do_files(batch_run *w, gf_error *err)
{
    gf_batch_state *s = w->s;
    bool ok = start_session(w, err);
    if (ok && s->batch->on_start)
        s->batch->on_start();
    ok = ok && gf_start_recording(s, err);
    if (ok) {
        gf_session_describe(&w->session, s->totals->devices, sizeof s->totals->devices);
        s->totals->reason = w->session.reason;
        s->totals->started = gf_now();
        const gf_job_list list = {w->order.count, sizeof(file_job), begin_file, end_file, w};
        ok = gf_run_jobs(&w->session, &list, err);
        s->totals->has_gpu = gf_session_device(&w->session)->remote;
        s->totals->warning = w->session.warning;
    }
    if (!(s->batch->last_act && s->totals->has_gpu))
        gf_session_close(&w->session);
    return ok;
}

bool gf_work(gf_batch_state *s, gf_error *err)
{
    batch_run w = {.s = s};
    pthread_mutex_init(&w.reporting, NULL);
    const bool ok = gf_order_files(&w.order, s, err) && (w.order.count == 0 || do_files(&w, err));
    pthread_mutex_destroy(&w.reporting);
    free(w.order.files);
    return ok;
}
