/*
 * The records of a destination. Each run reads every journal there and appends to a new one of its
 * own, so shards need no locks. Any thread may find and add.
 */
#ifndef GF_ENGINE_BATCH_RECORDS_H
#define GF_ENGINE_BATCH_RECORDS_H

#include "engine/batch/record.h"

typedef struct gf_records gf_records;

/* Writes nothing, and the directory need not exist yet. */
gf_records *gf_records_open(const char *directory, gf_error *err);

/* Also removes the journals in which every record was superseded. */
void gf_records_close(gf_records *records);

/* The record, as of the opening, of the output that has this stamp. NULL if there is none. */
const gf_record *gf_records_find(const gf_records *records, const char *output, gf_stamp stamp);

/* Starts this run's journal, which must come before adding. */
bool gf_records_begin(gf_records *records, gf_error *err);

/* Sets the record's time. With `sync`, it has reached the disk on return. */
bool gf_records_add(gf_records *records, gf_record *record, bool sync, gf_error *err);

/* Notes that this run has replaced an output, whose older records are therefore useless. */
void gf_records_supersede(gf_records *records, const char *output);

#endif
