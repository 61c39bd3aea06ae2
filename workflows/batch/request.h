/* What a batch is asked to do, and what it reports. */
#ifndef GF_WORKFLOWS_BATCH_REQUEST_H
#define GF_WORKFLOWS_BATCH_REQUEST_H

#include "engine/session/job.h"
#include "workflows/batch/shard.h"

typedef enum gf_status {
    GF_PLANNED, /* only a dry run reports this */
    GF_DONE,
    GF_SKIPPED,
    GF_IGNORED,
    GF_FAILED,
    GF_STATUS_COUNT
} gf_status;

/* What became of a file. */
typedef struct gf_outcome {
    gf_status status;
    const char *input;
    const char *output;                    /* NULL if it has none */
    const char *destination, *const *tees; /* its tees' outputs are relative to that */
    int tee_count;
    const char *error; /* NULL unless it failed */
} gf_outcome;

typedef struct gf_batch_totals {
    int files[GF_STATUS_COUNT]; /* GF_PLANNED counts those that are still to do */
    double progress;            /* the share of the planned work that is behind us */
    double started;             /* when that work began, by gf_now(); 0 until then */
    char devices[256];
    const char *reason; /* for those devices */
    bool has_gpu;
    int gpu_decoded, gpu_encoded; /* of the files that are done */
    gf_times times;
    gf_error warning; /* empty, or why auto took work away from the GPU */
} gf_batch_totals;

typedef struct gf_batch {
    gf_job job;         /* what every file's job has in common */
    uint64_t file_hash; /* gf_hash_options() of the options that the job's came from */
    const char *source, *destination;

    /* Instead of a source: paths of files, whose outputs get their base names. */
    const char *const *names;
    int name_count;

    const char *list; /* NULL for the whole tree; "-" for standard input */
    char separator;   /* of the list's paths */
    const char *const *include, *const *exclude; /* globs, ended by NULL; or NULL for none */
    gf_shard shard;

    bool force, in_place, dry_run;
    bool overwrite; /* replace files in the destination that are not this batch's outputs */
    bool last_act;  /* the process ends afterwards, which closes a GPU sooner than we can */

    /* If set, it is called before a GPU is opened that needs more queues than is usual. */
    void (*ask_for_queues)(int count);

    /* If set, it is called before the first file is written. Until then nothing needs undoing. */
    void (*on_start)(void);

    /* Called once for each file, from any thread but never from two at once. */
    void (*report)(void *arg, const gf_outcome *outcome, const gf_batch_totals *totals);
    void *report_arg;
} gf_batch;

#endif
