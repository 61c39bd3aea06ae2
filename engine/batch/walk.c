/* Finds a batch's files by walking the source. */
#include "engine/batch/state.h"
#include "engine/tree.h"

static bool hides(void *arg, const char *input)
{
    const gf_batch_state *s = arg;
    return gf_roots_hide(&s->roots, input);
}

/* A directory that cannot be read is a failure like a file's. */
static bool found(void *arg, const char *input, const gf_error *cause, gf_error *err)
{
    gf_entry *entry = gf_entry_add(arg, input, err);
    if (entry && cause)
        gf_entry_fail(entry, cause);
    return entry != NULL;
}

bool gf_walk_source(gf_batch_state *s, gf_error *err)
{
    const gf_walk walk = {s->roots.source, s->batch->include, s->batch->exclude, hides, found, s};
    return gf_walk_tree(&walk, err);
}
