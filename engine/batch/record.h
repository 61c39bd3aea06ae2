/* The record of one finished file, and its line of text. docs/batch.md defines the format. */
#ifndef GF_ENGINE_BATCH_RECORD_H
#define GF_ENGINE_BATCH_RECORD_H

#include <sys/stat.h>

#include "core/memory.h"

#define GF_RECORDS_MAGIC "gpufilter-records "
#define GF_RECORDS_HEADER GF_RECORDS_MAGIC "1\n"

/* Tells one state of a file from another. Times are in nanoseconds. All zero is no file. */
typedef struct gf_stamp {
    uint64_t size, modified, changed;
} gf_stamp;

typedef struct gf_record {
    uint64_t written; /* when, in nanoseconds */
    uint64_t recipe;
    gf_stamp input_stamp;
    gf_stamp output_stamp; /* without `changed`, which moves when the file is put in place */
    const char *input, *output;
} gf_record;

uint64_t gf_nanoseconds(struct timespec time);
gf_stamp gf_stamp_of(const struct stat *status);
bool gf_same_stamp(gf_stamp a, gf_stamp b);
bool gf_same_output_stamp(gf_stamp a, gf_stamp b);

/* Fills an empty buffer with the line, newline included. */
bool gf_record_print(const gf_record *record, gf_buffer *line, gf_error *err);

/* Takes a line without its newline, and keeps the paths in it. False if it is damaged. */
bool gf_record_parse(gf_record *record, char *line);

#endif
