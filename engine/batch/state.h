/* What the stages of a batch share. They are declared in the order in which they run. */
#ifndef GF_ENGINE_BATCH_STATE_H
#define GF_ENGINE_BATCH_STATE_H

#include "engine/batch/batch.h"
#include "engine/batch/records.h"
#include "engine/batch/roots.h"

typedef struct gf_entry {
    char *input;             /* relative to the source */
    char *output;            /* relative to the destination; NULL unless it is an image */
    const gf_format *format; /* of the output */
    gf_status status;
    char *error;
    bool mine; /* it belongs to this shard */
    gf_stamp input_stamp, output_stamp;
} gf_entry;

typedef struct gf_batch_state {
    gf_context *context;
    const gf_batch *batch;
    gf_tally *tally;
    gf_roots roots;
    uint64_t recipe;
    uint64_t former_recipe; /* as releases that ignored profiles would record it */
    gf_records *records;
    gf_entry *entries;
    int count, capacity;
} gf_batch_state;

/* Both add entries, with their input, their shard and a status that is not yet final. */
bool gf_walk_source(gf_batch_state *s, gf_error *err);
bool gf_read_list(gf_batch_state *s, gf_error *err);

/* Decides which entries are images and names their outputs, then sorts them by output directory. */
bool gf_name_outputs(gf_batch_state *s, gf_error *err);

/* Reads the records, refuses clashes and marks what is up to date. Drops other shards' entries. */
bool gf_survey(gf_batch_state *s, gf_error *err);

/* Removes the drafts that killed runs left beside this shard's outputs. */
void gf_clear_leftovers(const gf_batch_state *s);

/* Filters and reports the entries that are still planned. */
bool gf_work(gf_batch_state *s, gf_error *err);

/* The pointer holds until the next entry is added. */
gf_entry *gf_entry_add(gf_batch_state *s, const char *input, gf_error *err);
void gf_entry_fail(gf_entry *entry, const gf_error *cause);
void gf_entry_free(gf_entry *entry);

/* Counts the entry under its status, and tells the caller. */
void gf_entry_report(const gf_batch_state *s, const gf_entry *entry);

#endif
