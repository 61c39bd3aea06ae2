/* One output on its way into the destination: it is checked and recorded just before it appears. */
#ifndef GF_WORKFLOWS_BATCH_DRAFT_H
#define GF_WORKFLOWS_BATCH_DRAFT_H

#include "workflows/batch/state.h"

typedef struct gf_batch_draft {
    gf_batch_state *s;
    const gf_entry *entry;
    gf_path path;
    gf_record record;
} gf_batch_draft;

/* Also makes the directories above it. */
bool gf_draft_begin(gf_batch_draft *draft, gf_batch_state *s, const gf_entry *entry, gf_error *err);

/* A job's approve(), whose `arg` is the draft. */
bool gf_draft_approve(void *arg, gf_output *output, const struct stat *file, gf_error *err);

/* Once the file is in place. */
void gf_draft_confirm(gf_batch_draft *draft);

#endif
