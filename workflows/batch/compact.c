/*
 * Keeps a records directory from growing. A record is dropped only for a later one, and a journal
 * is removed only once the rest of it is on the disk in another, so runs need not agree on
 * anything.
 */
#include <string.h>
#include <unistd.h>

#include "workflows/batch/records.h"
#include "workflows/batch/roots.h"

enum {
    MAX_JOURNALS = 4,
    /* What an in-place batch left under one name. The earlier may have moved, and be met again. */
    MAX_CONTENTS = 3,
};

static bool same_result(const gf_record *a, const gf_record *b)
{
    return a->checksum == b->checksum && a->recipe == b->recipe;
}

/* A later run has recognised the same content elsewhere. */
static bool has_moved(const gf_records *records, const gf_record *record, const char *root)
{
    if (!(record->flags & GF_RECORD_IN_PLACE))
        return false;
    gf_path path;
    const gf_record *other = gf_records_find_content(records, record);
    return other && other->flags & GF_RECORD_RECOGNISED && other->written > record->written &&
           access(gf_join(&path, root, record->output), F_OK) != 0;
}

static bool is_superseded(gf_record_list history, size_t index)
{
    const gf_record *record = history.items[index].record;
    int contents = 0;
    for (size_t i = 0; i < index && contents < MAX_CONTENTS; i++) {
        const gf_record *later = history.items[i].record;
        if (later->written == record->written || !later->output_stamp.changed)
            continue;
        if (!(record->flags & GF_RECORD_IN_PLACE) || same_result(later, record))
            return true;
        contents++;
    }
    return contents == MAX_CONTENTS;
}

/* Two runs that merged the same journal leave such a pair. */
static bool are_copies(const gf_record *a, const gf_record *b)
{
    return a->written == b->written && strcmp(a->output, b->output) == 0 && same_result(a, b);
}

/* A journal and its verdict. */
typedef struct candidate {
    gf_journal *journal;
    size_t unique; /* its records that are needed, and that no other journal has */
    bool claimed;
} candidate;

typedef struct compaction {
    const char *root;
    gf_path directory;
    gf_records records;
    candidate *candidates; /* in the order of their journals' addresses */
    size_t count;
    bool *needed; /* for each item of `records.by_path` */
} compaction;

static int by_journal(const void *first, const void *second)
{
    const uintptr_t a = (uintptr_t)((const candidate *)first)->journal;
    const uintptr_t b = (uintptr_t)((const candidate *)second)->journal;
    return (a > b) - (a < b);
}

static candidate *candidate_of(const compaction *c, const gf_indexed *item)
{
    const candidate key = {.journal = (gf_journal *)item->journal};
    return bsearch(&key, c->candidates, c->count, sizeof key, by_journal);
}

static bool list_candidates(compaction *c, gf_error *err)
{
    for (const gf_journal *j = c->records.journals; j; j = j->next)
        c->count++;
    if (!(c->candidates = gf_alloc_zero((c->count + 1) * sizeof *c->candidates, err)) ||
        !(c->needed = gf_alloc_zero(c->records.by_path.count + 1, err)))
        return false;
    candidate *next = c->candidates;
    for (gf_journal *j = c->records.journals; j; j = j->next)
        next++->journal = j;
    qsort(c->candidates, c->count, sizeof *c->candidates, by_journal);
    return true;
}

static void find_needed(compaction *c)
{
    const gf_record_list all = c->records.by_path;
    for (size_t first = 0; first < all.count;) {
        const gf_record_list history = gf_records_of(&c->records, all.items[first].record->output);
        for (size_t i = 0; i < history.count; i++, first++) {
            const gf_indexed *item = &history.items[i];
            const bool copied = (i > 0 && are_copies(item[-1].record, item->record)) ||
                                (i + 1 < history.count && are_copies(item[1].record, item->record));
            c->needed[first] =
                !is_superseded(history, i) && !has_moved(&c->records, item->record, c->root);
            candidate_of(c, item)->unique += c->needed[first] && !copied;
        }
    }
}

/* A journal with most of the records stays as it is, so that a small run does little here. */
static bool claim_journals(const compaction *c)
{
    bool any = false;
    for (candidate *at = c->candidates; at < c->candidates + c->count; at++) {
        gf_journal *j = at->journal;
        const bool wasteful = at->unique == 0 || 2 * at->unique < j->count;
        const bool small = c->count > MAX_JOURNALS && 2 * j->count <= c->records.by_path.count;
        at->claimed = (wasteful || small) &&
                      (j->finished || gf_journal_is_abandoned(j, c->directory.text)) &&
                      gf_journal_claim(j, c->directory.text);
        any |= at->claimed;
    }
    return any;
}

static bool write_merged(const compaction *c, gf_error *err)
{
    gf_journal_writer writer;
    bool ok = gf_journal_create(&writer, c->directory.text, err);
    const gf_record *last = NULL;
    for (size_t i = 0; ok && i < c->records.by_path.count; i++) {
        const gf_indexed *item = &c->records.by_path.items[i];
        if (c->needed[i] && candidate_of(c, item)->claimed &&
            !(last && are_copies(last, item->record)))
            ok = gf_journal_append(&writer, last = item->record, err);
    }
    ok = ok && (writer.count == 0 || gf_journal_sync(&writer, err));
    if (!ok)
        writer.count = 0;
    gf_journal_close(&writer);
    return ok;
}

static void remove_claimed(const compaction *c)
{
    for (const candidate *at = c->candidates; at < c->candidates + c->count; at++) {
        gf_path path;
        if (at->claimed)
            unlink(gf_join(&path, c->directory.text, at->journal->name));
    }
}

void gf_compact_records(const char *root)
{
    gf_error ignored;
    compaction c = {.root = root};
    gf_join(&c.directory, root, GF_RECORDS_DIRECTORY);
    if (gf_records_read(&c.records, root, &ignored) && gf_records_index(&c.records, &ignored) &&
        list_candidates(&c, &ignored)) {
        find_needed(&c);
        if (claim_journals(&c) && write_merged(&c, &ignored))
            remove_claimed(&c);
    }
    free(c.needed);
    free(c.candidates);
    gf_records_free(&c.records);
}
