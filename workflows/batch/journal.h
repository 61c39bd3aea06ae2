/* A file of records. One run appends to it, and any run reads it. */
#ifndef GF_WORKFLOWS_BATCH_JOURNAL_H
#define GF_WORKFLOWS_BATCH_JOURNAL_H

#include "io/fs/paths.h"
#include "workflows/batch/record.h"

typedef struct gf_journal {
    struct gf_journal *next;
    char name[NAME_MAX + 1];
    size_t size;   /* of the file when it was read */
    bool finished; /* it says that nothing more will be added */
    gf_record *records;
    size_t count, capacity;
} gf_journal;

/*
 * Adds the directory's journals to the front of a list, with `prefix` joined to their outputs'
 * paths. The directory need not exist. The list must be freed even if this fails.
 */
bool gf_journals_read(gf_journal **list, const char *directory, const char *prefix, gf_error *err);
void gf_journals_free(gf_journal *list);

/* Whether the run that wrote an unfinished journal has ended all the same. */
bool gf_journal_is_abandoned(const gf_journal *journal, const char *directory);

/* Renames a journal, which only one of several runs can do. False if it has gone or grown. */
bool gf_journal_claim(gf_journal *journal, const char *directory);

typedef struct gf_journal_writer {
    gf_path path;
    int fd;
    size_t size, count;
} gf_journal_writer;

/* A writer must be closed even if this fails. */
bool gf_journal_create(gf_journal_writer *writer, const char *directory, gf_error *err);
bool gf_journal_append(gf_journal_writer *writer, const gf_record *record, gf_error *err);
bool gf_journal_sync(const gf_journal_writer *writer, gf_error *err);

/* Removes a journal that has no records. */
void gf_journal_close(gf_journal_writer *writer);

/* Differs between machines, and after a reboot or a remount. It is never 0. */
uint64_t gf_mount_identity(const char *path);

#endif
