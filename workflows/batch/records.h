/* The records that concern a directory, found by an output's path or by its content. */
#ifndef GF_WORKFLOWS_BATCH_RECORDS_H
#define GF_WORKFLOWS_BATCH_RECORDS_H

#include "workflows/batch/journal.h"

typedef struct gf_indexed {
    uint64_t key;
    const gf_record *record;
    const gf_journal *journal;
} gf_indexed;

typedef struct gf_record_list {
    gf_indexed *items;
    size_t count;
} gf_record_list;

/* All zero is empty. It must be freed even if reading fails. Nothing is written. */
typedef struct gf_records {
    gf_journal *journals;
    gf_record_list by_path, by_content;
} gf_records;

/* Reads the records of `root`. */
bool gf_records_read(gf_records *records, const char *root, gf_error *err);

/* Those of batches into `below`, which is relative to the root. Paths become relative to it too. */
bool gf_records_read_below(gf_records *records, const char *root, const char *below, gf_error *err);

/* Those of every directory above it. An output that is not under the root gets an empty path. */
bool gf_records_read_above(gf_records *records, const char *real_root, gf_error *err);

/* Comes after all reading, and before any thread finds records. */
bool gf_records_index(gf_records *records, gf_error *err);
void gf_records_free(gf_records *records);

/* An output's records, the latest first. */
gf_record_list gf_records_of(const gf_records *records, const char *output);

/* Only the records of in-place batches and of version 1 are found by what follows. */
bool gf_records_have_size(const gf_records *records, uint64_t size);

/*
 * A record of the same content as `like`'s, and of its recipe if there is one; or NULL. Version 1
 * has modification times in place of checksums. Of several, it is the last that was recognised, or
 * else the first that was made.
 */
const gf_record *gf_records_find_content(const gf_records *records, const gf_record *like);

/*
 * Merges the journals of `root` that are mostly superseded, or too many. Other runs may be reading,
 * writing and merging. A failure leaves the records as they were.
 */
void gf_compact_records(const char *root);

#endif
