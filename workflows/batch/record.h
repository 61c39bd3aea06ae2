/* The record of one finished file, and its line of text. docs/batch.md defines the format. */
#ifndef GF_WORKFLOWS_BATCH_RECORD_H
#define GF_WORKFLOWS_BATCH_RECORD_H

#include <sys/stat.h>

#include "core/memory.h"

/* Tells one state of a file from another. Times are in nanoseconds. All zero is no file. */
typedef struct gf_stamp {
    uint64_t size, modified, changed;
} gf_stamp;

enum {
    GF_RECORD_IN_PLACE = 1,   /* the batch's source was its destination... */
    GF_RECORD_ORIGINAL = 2,   /* ...and the output replaced its input */
    GF_RECORD_RECOGNISED = 4, /* the run found this output and did not make it */
    GF_RECORD_VERSION_1 = 8,  /* the other flags are unknown, and so is all that version 2 added */
    GF_RECORD_TEE = 16,       /* the output is a tee's */
};

typedef struct gf_record {
    uint64_t written; /* when, in nanoseconds; later than the output's other records */
    uint64_t recipe;
    gf_stamp input_stamp;
    gf_stamp output_stamp; /* `changed` is 0 if the file was not yet in place */
    uint64_t checksum;     /* of the output's bytes */
    uint64_t origin;       /* the hash of the input's absolute path */
    uint64_t mount;        /* whose cache may hold those bytes; 0 if they are on the disk */
    uint64_t flags;
    const char *input, *output;
} gf_record;

uint64_t gf_nanoseconds(struct timespec time);
gf_stamp gf_stamp_of(const struct stat *status);
bool gf_same_stamp(gf_stamp a, gf_stamp b);
bool gf_same_size_and_time(gf_stamp a, gf_stamp b);

/* Inputs that share an output differ only in their extensions, wherever they have moved. */
bool gf_record_names_input(const gf_record *record, const char *input);

/* Fills an empty buffer with the line, newline included. */
bool gf_record_print(const gf_record *record, gf_buffer *line, gf_error *err);

/*
 * Takes a line of either version without its newline, and keeps the paths in it. False if it is
 * damaged.
 */
bool gf_record_parse(gf_record *record, char *line);

#endif
