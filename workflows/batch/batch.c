#include "workflows/batch/batch.h"

#include <stdlib.h>

#include "core/hash.h"
#include "core/text.h"
#include "engine/session/load.h"
#include "io/fs/globs.h"
#include "workflows/batch/recipe.h"
#include "workflows/batch/state.h"

static bool check_request(const gf_batch_state *s, gf_error *err)
{
    const gf_batch *batch = s->batch;
    const gf_chain *chain = batch->job.chain;
    if (gf_chain_generates(chain))
        return gf_fail(err, "%s reads no image, so a batch cannot use it",
                       chain->operations->op->name);
    if (s->roots.same && !batch->in_place)
        return gf_fail(err,
                       "%s is both source and destination; add --in-place to replace its files",
                       s->roots.source);
    if (!gf_check_standard_input(chain, gf_is_standard(batch->list), err) ||
        !gf_check_tee_templates(batch, err))
        return false;
    return !batch->job.format || gf_output_format("--format", batch->job.format, err);
}

static bool find_recipe(gf_batch_state *s, gf_error *err)
{
    const gf_job *job = &s->batch->job;
    /* In place is another recipe, to which an ordinary batch's outputs are fresh inputs. */
    const char *mode = s->roots.same ? "in place" : "";
    s->recipe = gf_hash_add(s->batch->file_hash, mode, strlen(mode));
    s->recipe = gf_hash_background(s->recipe, job->chain, job->background);
    return gf_load_second_inputs(s->context, job->chain, &job->reading, &s->totals->times, err) &&
           gf_hash_chain(&s->recipe, job->chain, err);
}

static void warn_of_unmatched_globs(const gf_batch_state *s)
{
    const gf_batch *batch = s->batch;
    for (const char *const *glob = batch->include; glob && *glob; glob++) {
        int i = 0;
        while (i < s->count && !gf_globs_match((const char *[]){*glob, NULL}, s->entries[i].input))
            i++;
        if (i < s->count || !batch->job.reading.read.warn)
            continue;
        gf_error warning;
        gf_error_set(&warning, "--include '%.200s' matches nothing %s %.500s", *glob,
                     batch->exclude && *batch->exclude ? "that is not excluded under" : "under",
                     batch->source);
        batch->job.reading.read.warn(&warning);
    }
}

static bool find_files(gf_batch_state *s, gf_error *err)
{
    if (s->batch->names)
        return gf_take_names(s, err) && gf_name_outputs(s, err) && gf_check_names(s, err);
    if (!(s->batch->list ? gf_read_list(s, err) : gf_walk_source(s, err)))
        return false;
    warn_of_unmatched_globs(s);
    return gf_name_outputs(s, err);
}

static bool plan(gf_batch_state *s, gf_error *err)
{
    const gf_batch *batch = s->batch;
    return (batch->names ? gf_find_named_roots(s, err)
                         : gf_roots_find(&s->roots, batch->source, batch->destination, err)) &&
           check_request(s, err) && find_recipe(s, err) && find_files(s, err) &&
           gf_find_pending(s, err) && (!batch->dry_run || gf_dry_run(s, err));
}

static bool execute(gf_batch_state *s, gf_error *err)
{
    const bool dry_run = s->batch->dry_run;
    for (int i = 0; i < s->count; i++)
        s->totals->files[GF_PLANNED] += !s->entries[i].tee;
    for (int i = 0; i < s->count; i++)
        if (!s->entries[i].tee && (dry_run || s->entries[i].status != GF_PLANNED))
            gf_entry_report(s, &s->entries[i]);
    if (dry_run)
        return true;
    gf_renew_records(s);
    gf_clear_leftovers(s);
    return gf_work(s, err);
}

bool gf_run_batch(gf_context *context, const gf_batch *batch, gf_batch_totals *totals,
                  gf_error *err)
{
    *totals = (gf_batch_totals){0};
    gf_batch_state s = {.context = context, .batch = batch, .totals = totals, .journal.fd = -1};
    /* It is held for less time than it takes to sleep and wake. */
    s.recording = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    const bool ok = plan(&s, err) && execute(&s, err);
    gf_finish_recording(&s);
    pthread_mutex_destroy(&s.recording);
    gf_buffer_free(&s.subdirectories);
    for (int i = 0; i < s.count; i++)
        gf_entry_free(&s.entries[i]);
    free(s.entries);
    return ok;
}
