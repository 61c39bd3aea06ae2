/*
 * Releases that could not write GIF made a.png of a.gif. Under its own name that input would look
 * new: it would be filtered again and, in place, replaced.
 */
#include <stdio.h>

#include "io/format.h"
#include "io/fs/tree.h"
#include "workflows/batch/state.h"

static const char *former_name(const gf_entry *entry, gf_path *path)
{
    const char *name = entry->output;
    const int stem =
        (int)(gf_format_of_extension(name) ? strrchr(name, '.') - name : (int)strlen(name));
    snprintf(path->text, sizeof path->text, "%.*s.png", stem, name);
    return path->text;
}

static bool exists(const gf_batch_state *s, const char *output)
{
    gf_path path;
    return lstat(gf_join(&path, s->roots.destination, output), &(struct stat){0}) == 0;
}

static bool may_have_former_name(const gf_batch_state *s, const gf_entry *entry)
{
    gf_path name;
    return entry->status == GF_PLANNED && strcmp(entry->format->name, "gif") == 0 &&
           exists(s, former_name(entry, &name)) && (s->roots.same || !exists(s, entry->output));
}

static bool rename_if_recorded(const gf_batch_state *s, gf_entry *entry, bool *renamed,
                               gf_error *err)
{
    gf_path name;
    const gf_record_list history = gf_records_of(&s->records, former_name(entry, &name));
    bool recorded = false;
    for (size_t i = 0; i < history.count; i++) {
        const gf_record *record = history.items[i].record;
        recorded |= !(record->flags & GF_RECORD_TEE) && gf_record_names_input(record, entry->input);
    }
    if (!recorded || strcmp(name.text, entry->output) == 0)
        return true;
    *renamed = true;
    free(entry->output);
    return (entry->output = gf_copy_text(name.text, err)) &&
           (entry->format = gf_output_format(name.text, NULL, err));
}

bool gf_keep_former_names(gf_batch_state *s, bool *renamed, gf_error *err)
{
    bool any = *renamed = false;
    for (int i = 0; i < s->count && !s->batch->job.format; i++) {
        if (may_have_former_name(s, &s->entries[i])) {
            s->entries[i].match = GF_UNLISTED; /* so that its directory's records are read */
            any = true;
        }
    }
    if (!any)
        return true;
    const size_t noted = s->subdirectories.size;
    bool ok = gf_load_records(s, err);
    for (int i = 0; i < s->count; i++) {
        ok = ok && (s->entries[i].match == GF_ABSENT ||
                    rename_if_recorded(s, &s->entries[i], renamed, err));
        s->entries[i].match = GF_ABSENT;
    }
    gf_records_free(&s->records);
    s->records = (gf_records){0};
    s->subdirectories.size = noted;
    return ok;
}
