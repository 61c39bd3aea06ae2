/*
 * Runs a batch's files. A thread takes a file from start to end, which wastes the least, so one
 * file's decoding overlaps others' copies, kernels and encoding. Only the files that a GPU
 * decodes in groups wait in memory.
 */
#include "core/clock.h"
#include "core/memory.h"
#include "engine/session/prefetch.h"
#include "engine/session/run_job.h"
#include "io/format.h"
#include "workflows/batch/order.h"

typedef struct batch_run {
    gf_batch_state *s;
    gf_batch_order order;
    gf_context alone; /* the batch's context, with one thread */
    gf_session session;
    gf_prefetcher *prefetcher;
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
static void filter_file(batch_run *w, const gf_ordered_file *t, gf_prefetched *prefetched,
                        gf_report *report, gf_error *err)
{
    gf_batch_state *s = w->s;
    gf_entry *entry = t->entry;
    gf_context *context = t->shared ? s->context : &w->alone;
    file_job p = {.s = s, .entry = entry, .record = gf_entry_record(s, entry)};
    gf_job job = gf_entry_job(s, entry, &p.paths, gf_pool_threads(context->pool));
    job.session = &w->session;
    job.prefetched = prefetched;
    job.approve = record_output;
    job.approve_arg = &p;

    if (gf_make_way(&s->roots, entry->output, err) && gf_run_job(context, &job, report, err))
        entry->status = report->untouched ? GF_SKIPPED : GF_DONE;
    else if (!gf_interrupted(s->context))
        gf_entry_fail_on(s, entry, err);
    if (entry->status == GF_DONE)
        confirm_record(&p);
}

static bool do_file(void *arg, int item, int worker, gf_error *err)
{
    (void)item, (void)worker;
    batch_run *w = arg;
    gf_prefetched *prefetched;
    const gf_ordered_file *t = &w->order.files[gf_prefetcher_next(w->prefetcher, &prefetched)];
    gf_report report = {0};
    if (!gf_interrupted(w->s->context))
        filter_file(w, t, prefetched, &report, err);
    gf_prefetcher_release(w->prefetcher, prefetched);
    if (t->entry->status == GF_PLANNED)
        return false;

    gf_batch_totals *totals = w->s->totals;
    pthread_mutex_lock(&w->reporting);
    totals->progress += t->weight / w->order.weight;
    gf_times_add(&totals->times, &report.usage.times);
    if (t->entry->status == GF_DONE) {
        totals->gpu_decoded += report.usage.gpu_decoded;
        totals->gpu_encoded += report.usage.gpu_encoded;
    }
    gf_entry_report(w->s, t->entry);
    pthread_mutex_unlock(&w->reporting);
    return true;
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

static bool may_group(void *arg, int index)
{
    const batch_run *w = arg;
    return w->order.files[index].may_group;
}

static const char *input_path(void *arg, int index, gf_path *buffer)
{
    const batch_run *w = arg;
    return gf_join(buffer, w->s->roots.source, w->order.files[index].entry->input);
}

static bool start_prefetcher(batch_run *w, gf_error *err)
{
    gf_file_list list = {w->order.count, w->s->batch->job.reading.read, may_group, input_path, w};
    list.options.threads = 1;
    return (w->prefetcher = gf_prefetcher_open(&w->session, &list, err)) != NULL;
}

static bool do_files(batch_run *w, gf_error *err)
{
    gf_batch_state *s = w->s;
    bool ok = start_session(w, err) && start_prefetcher(w, err);
    if (ok && s->batch->on_start)
        s->batch->on_start();
    ok = ok && gf_start_recording(s, err);
    if (ok) {
        gf_session_describe(&w->session, s->totals->devices, sizeof s->totals->devices);
        s->totals->reason = w->session.reason;
        s->totals->started = gf_now();
        gf_pool *pool = s->context->pool;
        ok = gf_pool_run(pool, w->order.count, gf_pool_threads(pool), do_file, w, err) ||
             gf_interrupted(s->context);
        s->totals->has_gpu = gf_session_device(&w->session)->remote;
        s->totals->warning = w->session.warning;
    }
    gf_prefetcher_close(w->prefetcher);
    if (!(s->batch->last_act && s->totals->has_gpu))
        gf_session_close(&w->session);
    return ok;
}

bool gf_work(gf_batch_state *s, gf_error *err)
{
    batch_run w = {.s = s, .alone = *s->context};
    pthread_mutex_init(&w.reporting, NULL);
    const bool ok = (w.alone.pool = gf_pool_create(1, err)) && gf_order_files(&w.order, s, err) &&
                    (w.order.count == 0 || do_files(&w, err));
    gf_pool_destroy(w.alone.pool);
    pthread_mutex_destroy(&w.reporting);
    free(w.order.files);
    return ok;
}
