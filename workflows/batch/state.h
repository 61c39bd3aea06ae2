/* What the phases of a batch share. They are declared in the order in which they run. */
#ifndef GF_WORKFLOWS_BATCH_STATE_H
#define GF_WORKFLOWS_BATCH_STATE_H

#include <pthread.h>

#include "workflows/batch/checksum.h"
#include "workflows/batch/records.h"
#include "workflows/batch/request.h"
#include "workflows/batch/roots.h"

/* How the file that has an output's name compares with the records. */
typedef enum gf_match {
    GF_ABSENT,
    GF_UNLISTED,
    GF_ALTERED, /* the name is listed, with other bytes */
    GF_SAME_CONTENT,
    GF_SAME_STAMP,
} gf_match;

/* A file of the source and one of its outputs. The entries of its tees are never reported. */
typedef struct gf_entry {
    char *input;             /* relative to the source */
    char *output;            /* relative to the destination; NULL unless it is an image */
    const gf_format *format; /* of the output */
    gf_status status;
    char *error;
    bool mine; /* it belongs to this shard */
    gf_stamp input_stamp, output_stamp;
    gf_match match;
    const gf_record *record; /* that matches, or else the output's latest; or NULL */
    gf_content content;      /* of the output, if it had to be read */

    int tee;                   /* which of the chain's, from 1; 0 for the chain's own output */
    int file;                  /* a number that an input's entries share */
    struct gf_entry *next_tee; /* the input's, in order, once they are linked */
} gf_entry;

typedef struct gf_batch_state {
    gf_context *context;
    const gf_batch *batch;
    gf_batch_totals *totals;
    gf_roots roots;
    uint64_t recipe;
    gf_entry *entries;
    int count, capacity;
    int file_count; /* the entries' numbers are below it */

    gf_buffer subdirectories;  /* of the destination, that may have records; each ends with a NUL */
    gf_records records;        /* as of the start */
    gf_records source_records; /* read only if the source may be new to the destination */
    bool resuming;             /* the destination has journals of its own */
    uint64_t mount;            /* the destination's gf_mount_identity() */
    gf_journal_writer journal;
    pthread_mutex_t recording;
} gf_batch_state;

/* For a batch of named files. Its source is the destination if they lie there, and else "". */
bool gf_find_named_roots(gf_batch_state *s, gf_error *err);

/* These add entries, with their input, their shard and a status that is not yet final. */
bool gf_walk_source(gf_batch_state *s, gf_error *err);
bool gf_read_list(gf_batch_state *s, gf_error *err);
bool gf_take_names(gf_batch_state *s, gf_error *err);

/* The first `length` bytes of `path` are a directory and a slash. */
bool gf_note_subdirectory(gf_batch_state *s, const char *path, size_t length, gf_error *err);

/* Decides which entries are images and names their outputs, then sorts them by output directory. */
bool gf_name_outputs(gf_batch_state *s, gf_error *err);

/* Part of the naming, once sorted: a GIF that the records know to have become a PNG stays so. */
bool gf_keep_former_names(gf_batch_state *s, bool *renamed, gf_error *err);

/* Fails unless every tee's template suits a batch. */
bool gf_check_tee_templates(const gf_batch *batch, gf_error *err);

/* Part of the naming: adds an entry for each tee of each image. */
bool gf_add_tee_entries(gf_batch_state *s, gf_error *err);

/* Warns of each named file that is no image, and fails if none is one. */
bool gf_check_names(const gf_batch_state *s, gf_error *err);

/* Reads the records, refuses clashes and marks what is up to date. Drops other shards' entries. */
bool gf_find_pending(gf_batch_state *s, gf_error *err);

/* The destination's; and later the source's, if they may show that the two were swapped. */
bool gf_load_records(gf_batch_state *s, gf_error *err);
bool gf_load_source_records(gf_batch_state *s, gf_error *err);

/* In place, forgets the inputs that earlier runs of tees made. Refuses tees over the others. */
bool gf_screen_tees(gf_batch_state *s, gf_error *err);

/* Once no entry will move. */
bool gf_link_tees(gf_batch_state *s, gf_error *err);

/* An input fails if one of its tees does, and is still to do if one of them is. */
void gf_settle_tees(const gf_batch_state *s);

/* Sets the match and the record of an entry whose output exists, even if that cannot be read. */
bool gf_identify_output(const gf_batch_state *s, gf_entry *entry, gf_error *err);

/* Whether the entry would replace a file other than its input, without --overwrite. */
bool gf_overwrite_is_checked(const gf_batch_state *s, const gf_entry *entry);

/* Fails unless that output is the batch's to replace; and again just before it is replaced. */
bool gf_check_overwrite(const gf_batch_state *s, const gf_entry *entry, gf_error *err);
bool gf_recheck_overwrite(const gf_batch_state *s, const gf_entry *entry, gf_error *err);

/* Settles the entries that a run would refuse or leave untouched. A dry run ends with this. */
bool gf_dry_run(gf_batch_state *s, gf_error *err);

/* Records the outputs that had to be read, so that the next run knows them by their stamps. */
void gf_renew_records(gf_batch_state *s);

/* Removes the drafts that killed runs left beside this shard's outputs. */
void gf_clear_leftovers(const gf_batch_state *s);

/* Filters and reports the entries that are still planned. */
bool gf_work(gf_batch_state *s, gf_error *err);

/* Starting again does nothing. Any thread may add, which sets the record's time. */
bool gf_start_recording(gf_batch_state *s, gf_error *err);
bool gf_add_record(gf_batch_state *s, gf_record *record, gf_error *err);

/* Frees the records, whether or not recording was started. */
void gf_finish_recording(gf_batch_state *s);

/* The pointer holds until the next entry is added. */
gf_entry *gf_entry_add(gf_batch_state *s, const char *input, gf_error *err);
void gf_entry_fail(gf_entry *entry, const gf_error *cause);
void gf_entry_free(gf_entry *entry);

/* Also makes the cause start with the input's path. */
void gf_entry_fail_on(const gf_batch_state *s, gf_entry *entry, gf_error *cause);

bool gf_replaces_input(const gf_batch_state *s, const gf_entry *entry);
uint64_t gf_entry_origin(const gf_batch_state *s, const gf_entry *entry);

/* Without what only the finished output can tell. */
gf_record gf_entry_record(const gf_batch_state *s, const gf_entry *entry);

typedef struct gf_job_paths {
    gf_path input, output;
} gf_job_paths;

/* The job points into `paths`. */
gf_job gf_entry_job(const gf_batch_state *s, const gf_entry *entry, gf_job_paths *paths,
                    int threads);

/* Counts the entry under its status, and tells the caller. */
void gf_entry_report(const gf_batch_state *s, const gf_entry *entry);

#endif
