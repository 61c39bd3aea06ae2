#include "workflows/batch/draft.h"

#include <unistd.h>

bool gf_draft_begin(gf_batch_draft *d, gf_batch_state *s, const gf_entry *entry, gf_error *err)
{
    d->s = s;
    d->entry = entry;
    d->record = gf_entry_record(s, entry);
    gf_join(&d->path, s->roots.destination, entry->output);
    return gf_make_way(&s->roots, entry->output, err);
}

static bool check_unchanged(const gf_batch_draft *d, gf_error *err)
{
    struct stat now;
    return (stat(d->path.text, &now) == 0 &&
            gf_same_size_and_time(gf_stamp_of(&now), d->record.input_stamp)) ||
           gf_fail(err, "something else changed it during this run");
}

/*
 * The record goes first, and counts only while a file with its content exists. So at whatever
 * moment a run is killed, the next can tell an input from the output that replaced it.
 */
bool gf_draft_approve(void *arg, gf_output *output, const struct stat *file, gf_error *err)
{
    gf_batch_draft *d = arg;
    gf_batch_state *s = d->s;
    gf_content content = {.checksum = output->checksum};
    /* In place, a tee's output cannot be made again once its input is replaced. */
    if ((!output->summing && !gf_read_content(output->fd, &content)) ||
        (s->roots.same && d->entry->tee && fsync(output->fd) != 0))
        return gf_fail_errno(err, d->path.text);
    if (!(gf_replaces_input(s, d->entry) ? check_unchanged(d, err)
                                         : gf_recheck_overwrite(s, d->entry, err)))
        return false;
    output->origin = d->record.origin;
    d->record.checksum = content.checksum;
    d->record.output_stamp = gf_stamp_of(file);
    d->record.output_stamp.changed = 0;
    return gf_add_record(s, &d->record, err) &&
           (!s->roots.same || gf_journal_sync(&s->journal, err));
}

/* Putting a file in place moves its times. Without this record, the next run has to read it. */
void gf_draft_confirm(gf_batch_draft *d)
{
    struct stat file;
    if (stat(d->path.text, &file) != 0 || (uint64_t)file.st_size != d->record.output_stamp.size)
        return;
    d->record.output_stamp = gf_stamp_of(&file);
    gf_error ignored;
    gf_add_record(d->s, &d->record, &ignored);
}
