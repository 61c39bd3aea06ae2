/* Holds a batch's files against the disk and the records, to find what is left to do. */
#include "workflows/batch/state.h"

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * In place, a link's target would be filtered once for each of its names, and a filtered second
 * input would change the recipe.
 */
static bool must_stay(const gf_chain *chain, const char *path)
{
    struct stat file, second;
    if (lstat(path, &file) != 0)
        return false;
    for (int i = 0; i < chain->count; i++) {
        const char *other = gf_second_input_path(&chain->operations[i]);
        if (other && stat(other, &second) == 0 && same_file(&file, &second))
            return true;
    }
    return S_ISLNK(file.st_mode);
}

static bool stamp_files(const gf_batch_state *s, gf_entry *entry, gf_error *err)
{
    gf_path input, output;
    struct stat from, to;
    gf_join(&input, s->roots.source, entry->input);
    if (s->roots.same && must_stay(s->batch->job.chain, input.text)) {
        entry->status = GF_IGNORED;
        return true;
    }
    if (stat(input.text, &from) != 0)
        return gf_fail_errno(err, input.text);
    if (!S_ISREG(from.st_mode)) {
        entry->status = GF_IGNORED;
        return true;
    }
    entry->input_stamp = gf_stamp_of(&from);
    if (gf_replaces_input(s, entry))
        to = from;
    else if (lstat(gf_join(&output, s->roots.destination, entry->output), &to) != 0)
        return true;
    if (!S_ISREG(to.st_mode))
        return true; /* gf_make_way() refuses it */
    entry->output_stamp = gf_stamp_of(&to);
    entry->match = GF_UNLISTED;
    /* Hard links are harmless: the output takes over only its own name. */
    if (!s->roots.same && same_file(&from, &to) && to.st_nlink == 1) {
        gf_error_set(err, "it is the same file as its output");
        return gf_fail_in(err, "%s", input.text);
    }
    return true;
}

static bool share_output(const gf_entry *a, const gf_entry *b)
{
    return a->output && b->output && strcmp(a->output, b->output) == 0;
}

/* Another shard's entry matters if it takes part in a clash. */
static bool matters(const gf_batch_state *s, int index)
{
    const gf_entry *entry = &s->entries[index];
    return entry->status == GF_PLANNED &&
           (entry->mine || (index > 0 && share_output(entry - 1, entry)) ||
            (index + 1 < s->count && share_output(entry, entry + 1)));
}

static bool stamp_entry(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    const gf_batch_state *s = arg;
    if (matters(s, item) && !stamp_files(s, &s->entries[item], err))
        gf_entry_fail(&s->entries[item], err);
    return true;
}

static bool identify_entry(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    const gf_batch_state *s = arg;
    gf_entry *entry = &s->entries[item];
    if (entry->status == GF_PLANNED && entry->match != GF_ABSENT &&
        !gf_identify_output(s, entry, err) && (gf_replaces_input(s, entry) || !s->batch->overwrite))
        gf_entry_fail_on(s, entry, err);
    return true;
}

/* In place with another format, a rerun finds its own outputs beside their inputs. */
static bool made_from(const gf_batch_state *s, const gf_entry *product, const gf_entry *origin)
{
    return gf_replaces_input(s, product) && !origin->tee && product->record &&
           gf_record_names_input(product->record, origin->input);
}

/* Among all shards' entries, so that every shard comes to the same verdict. */
static bool refuse_clashes(gf_batch_state *s, gf_error *err)
{
    int clashes = 0;
    for (int i = 1; i < s->count; i++) {
        gf_entry *a = &s->entries[i - 1], *b = a + 1;
        if (!share_output(a, b))
            continue;
        const bool pair = i == 1 || !share_output(a - 1, a);
        gf_entry *product = !pair ? NULL : made_from(s, a, b) ? a : made_from(s, b, a) ? b : NULL;
        gf_path first, second, output;
        if (product)
            product->status = GF_IGNORED;
        else if (clashes++ > 0)
            continue;
        else if (strcmp(a->input, b->input) == 0)
            gf_error_set(err, "%.280s: a tee and another of its outputs would both be %.280s",
                         gf_join(&first, s->roots.source, a->input),
                         gf_join(&output, s->roots.destination, a->output));
        else
            gf_error_set(err, "%.280s and %.280s would both become %.280s",
                         gf_join(&first, s->roots.source, a->input),
                         gf_join(&second, s->roots.source, b->input),
                         gf_join(&output, s->roots.destination, a->output));
    }
    if (clashes > 1) {
        const gf_error first = *err;
        gf_error_set(err, "%.900s (the first of %d clashes)", first.text, clashes);
    }
    return clashes == 0;
}

static bool up_to_date(const gf_batch_state *s, const gf_entry *entry)
{
    const gf_record *record = entry->record;
    if (entry->match < GF_SAME_CONTENT || record->recipe != s->recipe)
        return false;
    /* The input is gone: this is what was made of it, and it must not be filtered twice. */
    return gf_replaces_input(s, entry) || (gf_record_names_input(record, entry->input) &&
                                           gf_same_stamp(record->input_stamp, entry->input_stamp));
}

/* Version 1 cannot tell a touched output from a new input, if filtering kept the size. */
static bool check_unfiltered(const gf_batch_state *s, const gf_entry *entry, gf_error *err)
{
    const gf_record *record = entry->record;
    if (s->batch->force || entry->match != GF_ALTERED || !(record->flags & GF_RECORD_VERSION_1) ||
        record->recipe != s->recipe || record->output_stamp.size != entry->output_stamp.size ||
        gf_same_size_and_time(record->input_stamp, entry->input_stamp))
        return true;
    return gf_fail(err, "its time has changed, and records from before 0.4 cannot show whether it "
                        "was filtered; --force filters it");
}

/* Also drops other shards' entries. */
static void skip_what_is_done(gf_batch_state *s)
{
    int kept = 0;
    for (gf_entry *entry = s->entries; entry && entry < s->entries + s->count; entry++) {
        if (!entry->mine) {
            gf_entry_free(entry);
            continue;
        }
        if (entry->status == GF_PLANNED && !s->batch->force && up_to_date(s, entry))
            entry->status = GF_SKIPPED;
        s->entries[kept++] = *entry;
    }
    s->count = kept;
}

static bool protect_entry(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    const gf_batch_state *s = arg;
    gf_entry *entry = &s->entries[item];
    if ((gf_overwrite_is_checked(s, entry) && !gf_check_overwrite(s, entry, err)) ||
        (entry->status == GF_PLANNED && gf_replaces_input(s, entry) &&
         !check_unfiltered(s, entry, err)))
        gf_entry_fail_on(s, entry, err);
    return true;
}

typedef struct entry_loop {
    gf_batch_state *s;
    gf_work_fn *step;
    int length; /* of a thread's run of entries: one alone is less work than handing it out */
} entry_loop;

static bool do_entries(void *arg, int item, int worker, gf_error *err)
{
    const entry_loop *loop = arg;
    const int first = item * loop->length;
    for (int i = first; i < first + GF_MIN(loop->length, loop->s->count - first); i++)
        if (!loop->step(loop->s, i, worker, err))
            return false;
    return true;
}

static bool for_each_entry(gf_batch_state *s, gf_work_fn *step, gf_error *err)
{
    enum { RUNS_A_THREAD = 64 };
    const int threads = gf_pool_threads(s->context->pool);
    entry_loop loop = {s, step, 1 + s->count / threads / RUNS_A_THREAD};
    return gf_pool_run(s->context->pool, GF_DIV_UP(s->count, loop.length), threads, do_entries,
                       &loop, err);
}

bool gf_find_pending(gf_batch_state *s, gf_error *err)
{
    /* A record is written before its file appears, so in this order no file is seen without it. */
    if (!for_each_entry(s, stamp_entry, err) || !gf_load_records(s, err) ||
        !gf_screen_tees(s, err) || !for_each_entry(s, identify_entry, err) ||
        !refuse_clashes(s, err))
        return false;
    skip_what_is_done(s);
    if (!gf_link_tees(s, err) || !gf_load_source_records(s, err) ||
        !for_each_entry(s, protect_entry, err))
        return false;
    gf_settle_tees(s);
    return true;
}
