/* Which of a batch's files are images, and what their outputs are called. */
#include <stdio.h>

#include "core/memory.h"
#include "io/fs/tree.h"
#include "workflows/batch/state.h"

/* A walk finds no file that is not there. */
static void pass_over(const gf_batch_state *s, gf_entry *entry, const char *path)
{
    struct stat status;
    entry->status = GF_IGNORED;
    if ((s->batch->list || s->batch->names) && lstat(path, &status) != 0) {
        gf_error cause;
        gf_error_errno(&cause, path);
        gf_entry_fail(entry, &cause);
    }
}

static bool name_output(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    const gf_batch_state *s = arg;
    gf_entry *entry = &s->entries[item];
    if (entry->status != GF_PLANNED)
        return true;
    gf_path path;
    gf_join(&path, s->roots.source, entry->input);
    const gf_format *announced = gf_format_of_extension(entry->input);
    const gf_format *format = gf_image_format(path.text);
    if (!format) {
        pass_over(s, entry, path.text);
        return true;
    }

    const char *name = s->batch->names ? gf_base_name(entry->input) : entry->input;
    const char *extension = s->batch->job.format;
    if (!extension && format->encoder) {
        entry->format = format;
        return (entry->output = gf_copy_text(name, err)) != NULL;
    }
    if (!extension)
        extension = format->lossy ? "jpg" : "png";
    const int stem = (int)(announced ? strrchr(name, '.') - name : (int)strlen(name));
    snprintf(path.text, sizeof path.text, "%.*s.%s", stem, name, extension);
    return (entry->format = gf_output_format(path.text, extension, err)) &&
           (entry->output = gf_copy_text(path.text, err));
}

/* A directory's files come together, and so do those that would share an output. */
static int by_output(const void *first, const void *second)
{
    const gf_entry *a = first, *b = second;
    const char *path_a = a->output ? a->output : a->input;
    const char *path_b = b->output ? b->output : b->input;
    const int length_a = (int)(gf_base_name(path_a) - path_a);
    const int length_b = (int)(gf_base_name(path_b) - path_b);
    int order = memcmp(path_a, path_b, GF_MIN(length_a, length_b));
    order = order ? order : length_a - length_b;
    order = order ? order : strcmp(path_a + length_a, path_b + length_b);
    order = order ? order : !a->output - !b->output;
    return order ? order : strcmp(a->input, b->input);
}

/* A list may name a file twice, and so may a directory in which another shard replaces it. */
static void sort_and_drop_repeats(gf_batch_state *s)
{
    qsort(s->entries, s->count, sizeof *s->entries, by_output);
    int kept = 1;
    for (int i = 1; i < s->count; i++) {
        if (strcmp(s->entries[i].input, s->entries[kept - 1].input) == 0)
            gf_entry_free(&s->entries[i]);
        else
            s->entries[kept++] = s->entries[i];
    }
    s->count = kept;
}

bool gf_name_outputs(gf_batch_state *s, gf_error *err)
{
    gf_pool *pool = s->context->pool;
    if (!gf_pool_run(pool, s->count, gf_pool_threads(pool), name_output, s, err))
        return false;
    if (s->count > 0)
        sort_and_drop_repeats(s);
    bool renamed;
    if (!gf_keep_former_names(s, &renamed, err) || !gf_add_tee_entries(s, err))
        return false;
    if (renamed || s->count > s->file_count)
        qsort(s->entries, s->count, sizeof *s->entries, by_output);
    return true;
}
