/* Runs a job for each of a batch's files, and records its outputs. */
#include "core/clock.h"
#include "core/memory.h"
#include "engine/session/job_list.h"
#include "io/format.h"
#include "workflows/batch/draft.h"
#include "workflows/batch/order.h"

typedef struct batch_run {
    gf_batch_state *s;
    gf_batch_order order;
    gf_session session;
    int tees;
    pthread_mutex_t reporting;
} batch_run;

/* One file, on its way. */
typedef struct file_job {
    gf_entry *entry;
    double weight;
    gf_job job;
    gf_job_paths paths;
    gf_batch_draft drafts[]; /* by their entries' `tee`; and then the job's `tees` */
} file_job;

static size_t file_job_size(int tees)
{
    return sizeof(file_job) + (1 + tees) * sizeof(gf_batch_draft) + tees * sizeof(gf_tee_output);
}

/* A tee whose output is up to date is passed over. */
static bool begin_tees(const batch_run *w, file_job *p, gf_error *err)
{
    gf_tee_output *outputs = memset(p->drafts + 1 + w->tees, 0, w->tees * sizeof *outputs);
    p->job.tees = outputs;
    for (const gf_entry *tee = p->entry->next_tee; tee; tee = tee->next_tee) {
        gf_batch_draft *draft = &p->drafts[tee->tee];
        if (tee->status != GF_PLANNED)
            continue;
        if (!gf_draft_begin(draft, w->s, tee, err))
            return false;
        outputs[tee->tee - 1] = (gf_tee_output){draft->path.text, draft};
    }
    return true;
}

static const gf_job *begin_file(void *arg, int index, void *item, bool *shared, gf_error *err)
{
    batch_run *w = arg;
    gf_batch_state *s = w->s;
    const gf_ordered_file *file = &w->order.files[index];
    file_job *p = item;
    p->entry = file->entry;
    p->weight = file->weight;
    *shared = file->shared;
    p->job = gf_entry_job(s, p->entry, &p->paths, *shared ? gf_pool_threads(s->context->pool) : 1);
    p->job.session = &w->session;
    p->job.writing.checksum = true;
    p->job.approve = gf_draft_approve;
    p->job.approve_arg = p->drafts;
    return gf_draft_begin(p->drafts, s, p->entry, err) && begin_tees(w, p, err) ? &p->job : NULL;
}

/* Returns whether the job wrote any. */
static bool confirm_drafts(file_job *p, const gf_report *report)
{
    bool any = false;
    for (const gf_entry *entry = p->entry; entry; entry = entry->next_tee) {
        if (entry->tee ? entry->status != GF_PLANNED : report->untouched)
            continue;
        gf_draft_confirm(&p->drafts[entry->tee]);
        any = true;
    }
    return any;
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
        entry->status = confirm_drafts(p, report) ? GF_DONE : GF_SKIPPED;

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
        const gf_job_list list = {w->order.count, file_job_size(w->tees), begin_file, end_file,
                                  .arg = w};
        ok = gf_run_jobs(&w->session, w->session.context, &list, err);
        s->totals->has_gpu = gf_session_device(&w->session)->remote;
        s->totals->warning = w->session.warning;
    }
    if (!(s->batch->last_act && s->totals->has_gpu))
        gf_session_close(&w->session);
    return ok;
}

bool gf_work(gf_batch_state *s, gf_error *err)
{
    batch_run w = {.s = s, .tees = gf_count_tees(s->batch->job.chain)};
    pthread_mutex_init(&w.reporting, NULL);
    const bool ok = gf_order_files(&w.order, s, err) && (w.order.count == 0 || do_files(&w, err));
    pthread_mutex_destroy(&w.reporting);
    free(w.order.files);
    return ok;
}
