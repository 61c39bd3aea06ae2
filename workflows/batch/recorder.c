/* Writes a run's records. */
#include <time.h>
#include <unistd.h>

#include "workflows/batch/state.h"

bool gf_start_recording(gf_batch_state *s, gf_error *err)
{
    if (s->journal.fd >= 0)
        return true;
    gf_path path;
    gf_join(&path, s->roots.destination, GF_RECORDS_DIRECTORY);
    if (!gf_make_destination(&s->roots, err))
        return false;
    s->mount = gf_mount_identity(s->roots.destination);
    if (gf_journal_create(&s->journal, path.text, err))
        return true;
    gf_journal_close(&s->journal);
    return false;
}

gf_record gf_entry_record(const gf_batch_state *s, const gf_entry *entry)
{
    const bool original = gf_replaces_input(s, entry);
    return (gf_record){
        .recipe = s->recipe,
        .input_stamp = entry->input_stamp,
        .origin = gf_entry_origin(s, entry),
        .mount = original ? 0 : s->mount,
        .flags = (entry->tee      ? GF_RECORD_TEE
                  : s->roots.same ? GF_RECORD_IN_PLACE
                                  : 0) |
                 (original ? GF_RECORD_ORIGINAL : 0),
        .input = entry->input,
        .output = entry->output,
    };
}

bool gf_add_record(gf_batch_state *s, gf_record *record, gf_error *err)
{
    /* Clocks are set back, and differ between machines. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const gf_record_list history = gf_records_of(&s->records, record->output);
    const uint64_t latest = history.count > 0 ? history.items[0].record->written : 0;
    record->written = GF_MAX(gf_nanoseconds(now), GF_MAX(latest, record->written) + 1);

    pthread_mutex_lock(&s->recording);
    const bool ok = gf_journal_append(&s->journal, record, err);
    pthread_mutex_unlock(&s->recording);
    return ok;
}

static bool was_recognised(const gf_entry *entry)
{
    return entry->status == GF_SKIPPED && entry->match == GF_SAME_CONTENT;
}

static gf_record renewed_record(const gf_batch_state *s, const gf_entry *entry)
{
    gf_record record = gf_entry_record(s, entry);
    const gf_record *old = entry->record;
    /* In place, an output in another format is taken for an input once its own has gone. */
    if (gf_replaces_input(s, entry) && !gf_record_names_input(old, entry->input)) {
        record = *old;
        record.output = entry->output;
        record.flags = GF_RECORD_IN_PLACE;
    }
    record.flags |= GF_RECORD_RECOGNISED;
    record.output_stamp = entry->output_stamp;
    record.checksum = entry->content.checksum;
    return record;
}

void gf_renew_records(gf_batch_state *s)
{
    bool any = false, remounted = false;
    for (int i = 0; i < s->count; i++) {
        const gf_entry *entry = &s->entries[i];
        any |= was_recognised(entry);
        remounted |=
            was_recognised(entry) && entry->record->mount && entry->record->mount != s->mount;
    }
    gf_error ignored; /* the files are then read again next time */
    if (!any || !gf_start_recording(s, &ignored))
        return;
    /* Otherwise every reboot would have them read again. After one, there is little to write. */
    const bool on_disk = remounted && syncfs(s->journal.fd) == 0;
    for (int i = 0; i < s->count; i++) {
        if (!was_recognised(&s->entries[i]))
            continue;
        gf_record record = renewed_record(s, &s->entries[i]);
        record.mount = on_disk ? 0 : record.mount;
        if (!gf_add_record(s, &record, &ignored))
            return;
    }
}

void gf_finish_recording(gf_batch_state *s)
{
    /* Records must be on the disk before those that they supersede are dropped. */
    gf_error ignored;
    const bool compact = s->resuming && s->journal.count > 0 && !gf_interrupted(s->context) &&
                         gf_journal_sync(&s->journal, &ignored);
    gf_journal_close(&s->journal);
    gf_records_free(&s->records);
    gf_records_free(&s->source_records);
    if (compact)
        gf_compact_records(s->roots.destination);
}
