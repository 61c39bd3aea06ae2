/* Finds the failures that a run would meet before it filters a file, and writes nothing. */
#include "engine/session/run_job.h"
#include "workflows/batch/state.h"

typedef struct dry_run {
    const gf_batch_state *s;
    gf_context alone; /* the batch's context, with one thread */
} dry_run;

/* Only the job can tell whether replacing its input would lose something, or change nothing. */
static bool check_entry(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    dry_run *d = arg;
    gf_entry *entry = &d->s->entries[item];
    if (entry->status != GF_PLANNED)
        return true;
    gf_job_paths paths;
    gf_job job = gf_entry_job(d->s, entry, &paths, 1);
    job.dry_run = true;
    job.device = (gf_choice){.kind = GF_CPU};
    gf_report report = {0};
    if (!gf_check_way(&d->s->roots, entry->output, err) ||
        (gf_replaces_input(d->s, entry) && !gf_run_job(&d->alone, &job, &report, err)))
        gf_entry_fail_on(d->s, entry, err);
    else if (report.untouched)
        entry->status = GF_SKIPPED;
    return true;
}

bool gf_dry_run(gf_batch_state *s, gf_error *err)
{
    dry_run d = {s, *s->context};
    gf_pool *pool = s->context->pool;
    const bool ok = (d.alone.pool = gf_pool_create(1, err)) &&
                    gf_pool_run(pool, s->count, gf_pool_threads(pool), check_entry, &d, err);
    gf_pool_destroy(d.alone.pool);
    gf_settle_tees(s);
    return ok;
}
