/* A chain, from a file or an image to a file or an image. run_job.h runs it. */
#ifndef GF_ENGINE_SESSION_JOB_H
#define GF_ENGINE_SESSION_JOB_H

#include <sys/stat.h>

#include "engine/chain/input.h"
#include "engine/session/session.h"
#include "filters/tensor/tensor.h"

/* The file of one of a chain's tees. */
typedef struct gf_tee_output {
    const char *path; /* NULL if it is not wanted */
    void *approve_arg;
} gf_tee_output;

typedef struct gf_job {
    gf_chain *chain;
    const char *input; /* NULL if the chain generates its image, or starts from `image` */
    const char *output;
    const char *format; /* NULL for that of the output's extension */
    gf_choice device;
    gf_input_options reading;
    gf_write_options writing;
    struct {
        bool quality, subsampling, compression, keep, lossless;
    } given; /* by the user; for the others, an output may take after its input */
    gf_background background;
    gf_background matte; /* if given, the output's alpha is flattened onto this instead */
    bool allow_loss;     /* replace an input even if some of what it holds cannot be kept */
    bool dry_run;        /* stop once the job is planned and checked, before anything is written */

    bool numbered; /* each frame has a file, whose number takes the place of {frame} in `output` */
    struct {
        const char *const *inputs; /* if set, the frames of these follow those of `input` */
        int count;
        int delay; /* milliseconds for every frame; negative keeps their own */
    } joined;

    /* Where these are set, and `writing.memory`, the paths above are only names for messages. */
    const gf_buffer *input_bytes;
    gf_source image;
    struct {
        /* An image. If it has no data, a job that succeeds gives it some: of the session's device
         * if it is `on_device`, and otherwise of the host, with no gaps between the rows. */
        gf_sink *sink;
        bool layout, depth;             /* whether the result is converted to that image's */
        const gf_tensor_format *tensor; /* instead; the image has its gf_tensor_shape() */
    } result;

    gf_session *session; /* NULL for one of its own, on `device` */
    gf_placement placement;

    /* If set, it is shown the finished file, which appears only if it returns true. */
    bool (*approve)(void *arg, gf_output *draft, const struct stat *file, gf_error *err);
    void *approve_arg;

    const gf_tee_output *tees; /* one for each of the chain's; NULL passes over them all */
} gf_job;

/*
 * Takes values of gf_writing_params. A command's set everything, with `defaults`. A tee's change
 * only what they speak of, and the format.
 */
void gf_job_take_writing(gf_job *job, const gf_options *options, bool defaults);

/* A job whose input is open. */
typedef struct gf_job_setup {
    gf_context *context;
    gf_session *session;
    const gf_job *job;
    gf_reader *reader;       /* NULL unless it reads a file */
    const gf_format *format; /* NULL unless it writes one */
    bool all_frames;         /* of the input go to this output */
    gf_usage *usage;
    struct gf_inspections *inspections; /* set while planning, if the input can be opened again */
    struct gf_sequence *sequence;       /* NULL for one frame, or a stream that is only passed on */
} gf_job_setup;

/* What happened, as far as the job got. */
typedef struct gf_report {
    gf_shape read, written;
    const char *format, *codec; /* of the input */
    bool untouched; /* the output is the input, nothing would change, and so nothing was written */
    gf_usage usage;
    gf_error warning;                            /* of its own session */
    char finding[sizeof((gf_plan *)0)->finding]; /* the plan's */
} gf_report;

#endif
