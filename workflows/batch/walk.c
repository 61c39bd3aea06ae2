/* Finds a batch's files by walking the source. */
#include "io/fs/tree.h"
#include "workflows/batch/state.h"

typedef struct walker {
    gf_batch_state *s;
    gf_error *err;
    bool failed;
} walker;

/* In place, a subdirectory's records matter even if all its images have moved elsewhere. */
static bool hides(void *arg, const char *input)
{
    walker *w = arg;
    const char *name = gf_base_name(input);
    if (w->s->roots.same && name > input && strcmp(name, GF_RECORDS_DIRECTORY) == 0 && !w->failed)
        w->failed = !gf_note_subdirectory(w->s, input, name - input, w->err);
    return gf_roots_hide(&w->s->roots, input);
}

/* A directory that cannot be read is a failure like a file's. */
static bool found(void *arg, const char *input, const gf_error *cause, gf_error *err)
{
    const walker *w = arg;
    gf_entry *entry = gf_entry_add(w->s, input, err);
    if (entry && cause)
        gf_entry_fail(entry, cause);
    return entry != NULL;
}

bool gf_walk_source(gf_batch_state *s, gf_error *err)
{
    walker w = {s, err, false};
    const gf_walk walk = {s->roots.source, s->batch->include, s->batch->exclude, hides, found, &w};
    return gf_walk_tree(&walk, err) && !w.failed;
}
