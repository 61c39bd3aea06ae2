/* From file to file. */
#ifndef GF_ENGINE_SESSION_JOB_H
#define GF_ENGINE_SESSION_JOB_H

#include <sys/stat.h>

#include "engine/chain/input.h"
#include "engine/exec/offload.h"
#include "engine/session/choice.h"

typedef struct gf_job {
    gf_chain *chain;
    const char *input; /* NULL if the chain generates its image */
    const char *output;
    const char *format; /* NULL for that of the output's extension */
    gf_choice device;
    gf_input_options reading;
    gf_write_options writing;
    struct {
        bool quality, subsampling, compression, keep;
    } given; /* by the user; for the others, an output may take after its input */
    double background[3];
    bool allow_loss; /* replace an input even if some of what it holds cannot be kept */
    bool dry_run;    /* stop once the job is planned and checked, before anything is written */

    gf_device *open_device; /* if set, it is used instead of `device`, and stays open */

    /* If set, it is shown the finished file, which appears only if it returns true. */
    bool (*approve)(void *arg, gf_output *draft, const struct stat *file, gf_error *err);
    void *approve_arg;
} gf_job;

/* What happened, as far as the job got. */
typedef struct gf_report {
    gf_shape read, uploaded, written; /* `uploaded` has no rows unless a GPU was used */
    const char *format, *codec;       /* of the input */
    bool untouched; /* the output is the input, nothing would change, and so nothing was written */
    gf_offloaded offloaded;
    char device[128], reason[160];
    double start_up; /* seconds to open the device */
    gf_times times;
    gf_error warning; /* empty, or why auto gave up on the GPU */
} gf_report;

bool gf_run_job(gf_context *context, const gf_job *job, gf_report *report, gf_error *err);

/* Whether writing `output` would replace `input`, which may be "-", or NULL for none. */
bool gf_same_file(const char *input, const char *output);

#endif
