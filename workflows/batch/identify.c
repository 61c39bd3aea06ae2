/* Finds the record that describes a file in the destination, reading the file only if it must. */
#include <fcntl.h>
#include <unistd.h>

#include "workflows/batch/state.h"

enum { SECOND = 1000000000 };

/* After a power cut, stamps can be right although the bytes were never written. */
static const gf_record *find_by_stamp(const gf_batch_state *s, gf_record_list history,
                                      gf_stamp stamp)
{
    for (size_t i = 0; i < history.count; i++) {
        const gf_record *r = history.items[i].record;
        if (gf_same_size_and_time(r->output_stamp, stamp))
            return r->output_stamp.changed == stamp.changed && (!r->mount || r->mount == s->mount)
                       ? r
                       : NULL;
    }
    return NULL;
}

static bool may_know_content(const gf_batch_state *s, gf_record_list history, uint64_t size)
{
    for (size_t i = 0; i < history.count; i++)
        if (history.items[i].record->output_stamp.size == size)
            return true;
    return s->roots.same && gf_records_have_size(&s->records, size);
}

static bool read_output(const gf_batch_state *s, gf_entry *entry, gf_error *err)
{
    gf_path path;
    const int fd = open(gf_join(&path, s->roots.destination, entry->output), O_RDONLY | O_CLOEXEC);
    const bool ok =
        (fd >= 0 && gf_read_content(fd, &entry->content)) || gf_fail_errno(err, path.text);
    if (fd >= 0)
        close(fd);
    return ok;
}

/* tar keeps only whole seconds. */
static bool same_time(uint64_t recorded, uint64_t found)
{
    return found == recorded || found == recorded / SECOND * SECOND;
}

/*
 * Version 1 has no checksum, so the time must do, with a look at the signature for a power cut's
 * zeros. In place the size is enough, if the input had another.
 */
static bool fits_version_1(const gf_batch_state *s, const gf_entry *entry, const gf_record *record)
{
    if (!entry->content.format && entry->format != gf_raw_format())
        return false;
    return same_time(record->output_stamp.modified, entry->output_stamp.modified) ||
           (s->roots.same && record->recipe == s->recipe &&
            record->output_stamp.size != record->input_stamp.size);
}

static const gf_record *find_in_history(const gf_batch_state *s, const gf_entry *entry,
                                        gf_record_list history)
{
    for (size_t i = 0; i < history.count; i++) {
        const gf_record *r = history.items[i].record;
        if (r->output_stamp.size == entry->output_stamp.size &&
            (r->flags & GF_RECORD_VERSION_1 ? fits_version_1(s, entry, r)
                                            : r->checksum == entry->content.checksum))
            return r;
    }
    return NULL;
}

/* A file can equal another's output by chance, as a white page does an inverted black one. */
static bool is_older_than_output(const gf_batch_state *s, gf_stamp file, const gf_record *record)
{
    gf_path path;
    struct stat status;
    const uint64_t made = record->output_stamp.modified;
    return !(record->flags & GF_RECORD_RECOGNISED) && file.changed < made &&
           stat(gf_join(&path, s->roots.destination, record->output), &status) == 0 &&
           gf_nanoseconds(status.st_mtim) == made && gf_nanoseconds(status.st_ctim) >= made;
}

static const gf_record *find_elsewhere(const gf_batch_state *s, const gf_entry *entry)
{
    gf_record like = {.recipe = s->recipe,
                      .output_stamp = entry->output_stamp,
                      .checksum = entry->content.checksum};
    const gf_record *found = gf_records_find_content(&s->records, &like);
    if (found)
        return is_older_than_output(s, entry->output_stamp, found) ? NULL : found;
    like.flags = GF_RECORD_VERSION_1;
    found = gf_records_find_content(&s->records, &like);
    return found && found->recipe == s->recipe ? found : NULL;
}

bool gf_identify_output(const gf_batch_state *s, gf_entry *entry, gf_error *err)
{
    const gf_record_list history = gf_records_of(&s->records, entry->output);
    entry->match = GF_SAME_STAMP;
    if ((entry->record = find_by_stamp(s, history, entry->output_stamp)))
        return true;

    bool ok = true;
    entry->match = GF_SAME_CONTENT;
    if (may_know_content(s, history, entry->output_stamp.size) &&
        (ok = read_output(s, entry, err)) &&
        ((entry->record = find_in_history(s, entry, history)) ||
         (s->roots.same && !entry->tee && (entry->record = find_elsewhere(s, entry)))))
        return true;

    entry->match = history.count > 0 ? GF_ALTERED : GF_UNLISTED;
    entry->record = history.count > 0 ? history.items[0].record : NULL;
    return ok;
}
