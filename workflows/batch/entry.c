#include "core/hash.h"
#include "core/memory.h"
#include "workflows/batch/state.h"

static bool grow(gf_batch_state *s, gf_error *err)
{
    if (s->capacity >= INT_MAX / 4)
        return gf_fail(err, "a batch can have at most %d files", s->capacity);
    const int capacity = 2 * s->capacity + 64;
    gf_entry *entries = gf_realloc(s->entries, capacity * sizeof *entries, err);
    if (!entries)
        return false;
    s->entries = entries;
    s->capacity = capacity;
    return true;
}

gf_entry *gf_entry_add(gf_batch_state *s, const char *input, gf_error *err)
{
    if (s->count == s->capacity && !grow(s, err))
        return NULL;
    gf_entry *entry = &s->entries[s->count];
    *entry = (gf_entry){.input = gf_copy_text(input, err),
                        .mine = gf_shard_owns(s->batch->shard, input)};
    s->count += entry->input != NULL;
    return entry->input ? entry : NULL;
}

void gf_entry_fail(gf_entry *entry, const gf_error *cause)
{
    entry->status = GF_FAILED;
    entry->error = strdup(cause->text);
}

/* Among thousands of files, an error is no use unless it names the input. */
void gf_entry_fail_on(const gf_batch_state *s, gf_entry *entry, gf_error *cause)
{
    gf_path path;
    const char *input = gf_join(&path, s->roots.source, entry->input);
    const size_t length = strlen(input);
    if (strncmp(cause->text, input, length) != 0 || cause->text[length] != ':')
        gf_error_prefix(cause, "%s", input);
    gf_entry_fail(entry, cause);
}

bool gf_replaces_input(const gf_batch_state *s, const gf_entry *entry)
{
    return s->roots.same && !entry->tee && strcmp(entry->input, entry->output) == 0;
}

uint64_t gf_entry_origin(const gf_batch_state *s, const gf_entry *entry)
{
    gf_path path;
    return gf_hash_text(gf_join(&path, s->roots.real_source.text, entry->input));
}

gf_job gf_entry_job(const gf_batch_state *s, const gf_entry *entry, gf_job_paths *paths,
                    int threads)
{
    gf_job job = s->batch->job;
    job.input = gf_join(&paths->input, s->roots.source, entry->input);
    job.output = gf_join(&paths->output, s->roots.destination, entry->output);
    job.format = entry->format->name;
    job.reading.read.threads = job.writing.threads = threads;
    return job;
}

void gf_entry_free(gf_entry *entry)
{
    free(entry->input);
    free(entry->output);
    free(entry->error);
}

void gf_entry_report(const gf_batch_state *s, const gf_entry *entry)
{
    gf_path input, output;
    const bool has_output = entry->output && entry->status != GF_IGNORED;
    gf_outcome outcome = {
        .status = entry->status,
        .input = gf_join(&input, s->roots.source, entry->input),
        .output = has_output ? gf_join(&output, s->batch->destination, entry->output) : NULL,
    };
    const char *tees[GF_MAX_OPERATIONS];
    outcome.destination = s->batch->destination;
    outcome.tees = tees;
    for (const gf_entry *tee = entry->next_tee; tee && has_output; tee = tee->next_tee)
        if (tee->output)
            tees[outcome.tee_count++] = tee->output;
    if (entry->status == GF_FAILED)
        outcome.error = entry->error ? entry->error : "out of memory";
    s->totals->files[GF_PLANNED]--;
    s->totals->files[entry->status]++;
    s->batch->report(s->batch->report_arg, &outcome, s->totals);
}
