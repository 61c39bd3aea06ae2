/* Which directories' records a batch reads. */
#include "workflows/batch/state.h"

bool gf_note_subdirectory(gf_batch_state *s, const char *path, size_t length, gf_error *err)
{
    return gf_buffer_append(&s->subdirectories, path, length, err) &&
           gf_buffer_append(&s->subdirectories, "", 1, err);
}

/* The entries are sorted so that all that lies under one directory is together. */
static bool note_output_directories(gf_batch_state *s, gf_error *err)
{
    const char *previous = "";
    for (int i = 0; i < s->count; i++) {
        if (s->entries[i].match == GF_ABSENT)
            continue;
        const char *output = s->entries[i].output, *at = output;
        while (*at && *at == previous[at - output])
            at++;
        for (; (at = strchr(at, '/')); at++)
            if (!gf_note_subdirectory(s, output, at + 1 - output, err))
                return false;
        previous = output;
    }
    return true;
}

/* Earlier batches may have had a part of this tree, or a tree that it is part of. */
static bool read_nested_records(gf_batch_state *s, gf_error *err)
{
    const bool walked = s->roots.same && !s->batch->list && !s->batch->names;
    if (!walked && !note_output_directories(s, err))
        return false;
    for (size_t at = 0; at < s->subdirectories.size;) {
        const char *below = (const char *)s->subdirectories.data + at;
        if (!gf_records_read_below(&s->records, s->roots.destination, below, err))
            return false;
        at += strlen(below) + 1;
    }
    return gf_records_read_above(&s->records, s->roots.real_destination.text, err);
}

bool gf_load_records(gf_batch_state *s, gf_error *err)
{
    if (!gf_records_read(&s->records, s->roots.destination, err))
        return false;
    s->resuming = s->records.journals != NULL;
    s->mount = gf_mount_identity(s->roots.destination);
    bool any_output = false;
    for (int i = 0; i < s->count; i++)
        any_output |= s->entries[i].match != GF_ABSENT;
    return (!any_output || read_nested_records(s, err)) && gf_records_index(&s->records, err);
}

bool gf_load_source_records(gf_batch_state *s, gf_error *err)
{
    bool needed = false;
    for (int i = 0; !needed && !s->roots.same && i < s->count; i++) {
        const gf_entry *entry = &s->entries[i];
        needed = gf_overwrite_is_checked(s, entry) && entry->record &&
                 entry->record->origin != gf_entry_origin(s, entry);
    }
    gf_records *records = &s->source_records;
    const char *root = s->roots.real_source.text;
    return !needed || (gf_records_read_below(records, root, "", err) &&
                       gf_records_read_above(records, root, err) && gf_records_index(records, err));
}
