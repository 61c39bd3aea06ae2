/* Takes a batch's files from their names, which may lie in any directories. */
#include "core/text.h"
#include "io/fs/tree.h"
#include "workflows/batch/state.h"

static bool lies_in(const char *path, const char *directory)
{
    gf_path parent;
    gf_join(&parent, "", path);
    parent.text[gf_base_name(parent.text) - parent.text] = '\0';
    gf_path joined;
    return gf_same_file(gf_join(&joined, parent.text, "."), directory);
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool gf_find_named_roots(gf_batch_state *s, gf_error *err)
{
    const gf_batch *batch = s->batch;
    const char *inside = NULL, *outside = NULL;
    for (int i = 0; i < batch->name_count; i++) {
        if (gf_is_standard(batch->names[i]))
            return gf_fail(err, "standard input has no name to give an output; name OUT instead");
        if (!lies_in(batch->names[i], batch->destination))
            outside = outside ? outside : batch->names[i];
        else
            inside = inside ? inside : batch->names[i];
    }
    if (inside && outside)
        return gf_fail(err, "%.300s is in %.300s, but %.300s is not; filter them in separate runs",
                       inside, batch->destination, outside);
    if (!gf_roots_find(&s->roots, inside ? batch->destination : ".", batch->destination, err))
        return false;
    if (!inside) {
        s->roots.source = "";
        s->roots.same = false;
        s->roots.inner_source = s->roots.inner_destination = NULL;
    }
    return true;
}

bool gf_take_names(gf_batch_state *s, gf_error *err)
{
    for (int i = 0; i < s->batch->name_count; i++) {
        gf_path path;
        gf_join(&path, "", s->batch->names[i]);
        gf_tidy_path(path.text);
        const char *input = s->roots.same ? gf_base_name(path.text) : path.text;
        if (!gf_entry_add(s, *input ? input : ".", err))
            return false;
    }
    return true;
}

bool gf_check_names(const gf_batch_state *s, gf_error *err)
{
    int ignored = 0;
    for (int i = 0; i < s->count; i++)
        ignored += s->entries[i].status == GF_IGNORED;
    for (int i = 0; i < s->count; i++) {
        if (s->entries[i].status != GF_IGNORED)
            continue;
        gf_path path;
        const bool directory = is_directory(gf_join(&path, s->roots.source, s->entries[i].input));
        gf_error_set(err, directory ? "it is a directory, which 'gpufilter batch' takes"
                                    : "it is not an image");
        gf_error_prefix(err, "%s", path.text);
        if (ignored == s->count)
            return false;
        if (s->batch->job.reading.read.warn && !gf_same_file(path.text, s->roots.destination))
            s->batch->job.reading.read.warn(err);
    }
    return true;
}
