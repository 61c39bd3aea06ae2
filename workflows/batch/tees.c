/* The outputs of a chain's tees. Each has an entry of its own, and is checked and recorded as any
 * is. */
#include <unistd.h>

#include "engine/chain/tee.h"
#include "engine/chain/template.h"
#include "engine/chain/writing.h"
#include "io/fs/tree.h"
#include "workflows/batch/state.h"

static bool check_inside(const char *path, gf_error *err)
{
    return (*path != '/' && !gf_has_component(path, "..") &&
            !gf_has_component(path, GF_RECORDS_DIRECTORY) && !gf_is_reserved_path(path) &&
            !gf_is_draft_name(gf_base_name(path), NULL)) ||
           gf_fail(err, "tee: in a batch, PATH is among the outputs under DST, and '%.600s' is not",
                   path);
}

bool gf_check_tee_templates(const gf_batch *batch, gf_error *err)
{
    for (int i = 0; i < gf_count_tees(batch->job.chain); i++) {
        const char *path = gf_nth_tee(batch->job.chain, i)->path;
        if (!check_inside(path, err))
            return false;
        if (!gf_template_has(path, "name"))
            return gf_fail(err,
                           "tee: in a batch, PATH needs {name}, as in '{dir}/{name}-small.jpg', "
                           "or every file would go to '%.600s'",
                           path);
    }
    return true;
}

static bool name_tee(const gf_batch_state *s, gf_entry *entry, gf_path *path, gf_error *err)
{
    const gf_operation *tee = gf_nth_tee(s->batch->job.chain, entry->tee - 1);
    if (!gf_tee_path(tee->path, s->batch->names ? gf_base_name(entry->input) : entry->input, path,
                     err) ||
        !check_inside(path->text, err))
        return false;
    gf_tidy_path(path->text);
    return (entry->format = gf_output_format(path->text, tee->options.values[GF_WRITE_FORMAT].text,
                                             err)) != NULL;
}

static bool add_tee_entry(gf_batch_state *s, int file, int tee, gf_error *err)
{
    gf_entry *entry = gf_entry_add(s, s->entries[file].input, err);
    if (!entry)
        return false;
    entry->tee = tee;
    entry->file = file;
    gf_path path;
    gf_error cause;
    if (name_tee(s, entry, &path, &cause))
        return (entry->output = gf_copy_text(path.text, err)) != NULL;
    gf_entry_fail_on(s, entry, &cause);
    return true;
}

bool gf_add_tee_entries(gf_batch_state *s, gf_error *err)
{
    const int tees = gf_count_tees(s->batch->job.chain);
    s->file_count = s->count;
    for (int file = 0; file < s->file_count; file++) {
        s->entries[file].file = file;
        for (int tee = 1; tee <= tees && s->entries[file].status == GF_PLANNED; tee++)
            if (!add_tee_entry(s, file, tee, err))
                return false;
    }
    return true;
}

/* A tee's output is no input. Nor has another format's output any tees, beside its original. */
static bool comes_from_earlier_run(const gf_batch_state *s, const gf_entry *entry)
{
    const gf_record_list history = gf_records_of(&s->records, entry->input);
    const gf_record *record = history.count > 0 ? history.items[0].record : NULL;
    gf_path original;
    return record && (record->flags & GF_RECORD_TEE ||
                      (entry->tee && !gf_record_names_input(record, entry->input) &&
                       access(gf_join(&original, s->roots.source, record->input), F_OK) == 0));
}

static void drop_earlier_outputs(gf_batch_state *s)
{
    int kept = 0;
    for (int i = 0; i < s->count; i++) {
        if (comes_from_earlier_run(s, &s->entries[i]))
            gf_entry_free(&s->entries[i]);
        else
            s->entries[kept++] = s->entries[i];
    }
    s->count = kept;
}

typedef struct file_id {
    uint64_t device, inode;
} file_id;

static bool find_id(const char *root, const char *name, file_id *id)
{
    gf_path path;
    struct stat status;
    if (stat(gf_join(&path, root, name), &status) != 0)
        return false;
    *id = (file_id){status.st_dev, status.st_ino};
    return true;
}

static int by_id(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(file_id));
}

/* --overwrite does not extend to the batch's own inputs, wherever they lie. */
static bool spare_inputs(gf_batch_state *s, gf_error *err)
{
    file_id *inputs = gf_alloc((s->count + 1) * sizeof *inputs, err), id;
    if (!inputs)
        return false;
    size_t count = 0;
    for (int i = 0; i < s->count; i++)
        count +=
            !s->entries[i].tee && find_id(s->roots.source, s->entries[i].input, &inputs[count]);
    qsort(inputs, count, sizeof *inputs, by_id);
    for (int i = 0; i < s->count; i++) {
        gf_entry *entry = &s->entries[i];
        if (!entry->tee || entry->status != GF_PLANNED || entry->match == GF_ABSENT ||
            !find_id(s->roots.destination, entry->output, &id) ||
            !bsearch(&id, inputs, count, sizeof id, by_id))
            continue;
        gf_path path;
        gf_error cause;
        gf_error_set(&cause, "%.600s is an input, which tee never replaces",
                     gf_join(&path, s->roots.destination, entry->output));
        gf_entry_fail_on(s, entry, &cause);
    }
    free(inputs);
    return true;
}

bool gf_screen_tees(gf_batch_state *s, gf_error *err)
{
    if (gf_count_tees(s->batch->job.chain) == 0)
        return true;
    if (s->roots.same)
        drop_earlier_outputs(s);
    return !(s->batch->overwrite || s->roots.same) || spare_inputs(s, err);
}

static void link_tee(const gf_batch_state *s, gf_entry *own, gf_entry *tee)
{
    gf_entry **link = &own->next_tee;
    while (*link && (*link)->tee < tee->tee)
        link = &(*link)->next_tee;
    tee->next_tee = *link;
    *link = tee;
    /* An input that was filtered in place is no longer what its tees were made from. */
    if (own->status == GF_SKIPPED && gf_replaces_input(s, own))
        tee->status = GF_SKIPPED;
}

bool gf_link_tees(gf_batch_state *s, gf_error *err)
{
    if (gf_count_tees(s->batch->job.chain) == 0)
        return true;
    int *places = gf_alloc_zero((s->file_count + 1) * sizeof *places, err);
    if (!places)
        return false;
    for (int i = 0; i < s->count; i++)
        if (!s->entries[i].tee)
            places[s->entries[i].file] = i;
    for (int i = 0; i < s->count; i++)
        if (s->entries[i].tee)
            link_tee(s, &s->entries[places[s->entries[i].file]], &s->entries[i]);
    free(places);
    return true;
}

void gf_settle_tees(const gf_batch_state *s)
{
    for (gf_entry *own = s->entries; own && own < s->entries + s->count; own++) {
        for (gf_entry *tee = own->tee ? NULL : own->next_tee; tee; tee = tee->next_tee) {
            if (own->status != GF_PLANNED && own->status != GF_SKIPPED)
                break;
            own->status =
                tee->status == GF_PLANNED || tee->status == GF_FAILED ? tee->status : own->status;
            if (tee->status == GF_FAILED) {
                own->error = tee->error;
                tee->error = NULL;
            }
        }
    }
}
