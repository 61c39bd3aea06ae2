/*
 * Divides a task into stages, for a device and its memory budget. Between stages an image waits
 * whole: in the device's memory if that has room, so that a chain crosses the bus once each way.
 */
#ifndef GF_ENGINE_EXEC_SCHEDULE_H
#define GF_ENGINE_EXEC_SCHEDULE_H

#include "core/memory.h"
#include "engine/exec/context.h"
#include "engine/exec/task.h"

typedef enum gf_stage_kind {
    GF_DECODE, /* a file, on the GPU */
    GF_BANDS,  /* any number of steps in one pass; without any, a copy */
    GF_TILES,  /* one step whose rows are too large for the GPU, from and to the host's memory */
    GF_WHOLE,  /* one step that takes the whole image and a workspace */
    GF_ENCODE, /* a file, on the GPU */
} gf_stage_kind;

/* For the CPU, the device's memory is the host's. */
typedef enum gf_location { GF_IN_FILE, GF_IN_HOST, GF_IN_DEVICE } gf_location;

enum { GF_FROM_SOURCE = -1 };

typedef struct gf_stage {
    gf_stage_kind kind;
    bool on_cpu; /* rather than on the GPU that the schedule is for */
    gf_step *steps;
    int count;
    int input;      /* the stage that made it, or GF_FROM_SOURCE */
    gf_shape shape; /* of the output */
    gf_location to;
    const gf_sink *sink; /* NULL if the output waits for later stages */
} gf_stage;

typedef struct gf_schedule {
    gf_stage *stages; /* the caller frees them, even after an error */
    int count;
    int after_taps; /* only the task's own sink depends on the stages from this one on */
} gf_schedule;

/*
 * It changes nothing, and reads only shapes, costs, the budget and the number of threads.
 * `may_decode` is false once the GPU has declined the file.
 */
bool gf_schedule_make(gf_schedule *schedule, const gf_context *context, const gf_device *device,
                      const gf_task *task, bool may_decode, gf_error *err);

/* Appends a line for each stage, such as "1: bands(2), 0 -> device, 50x20" for two steps. */
bool gf_schedule_print(const gf_schedule *schedule, gf_buffer *text, gf_error *err);

/* Whether a schedule for that device would encode the plan's result there. */
bool gf_schedule_encodes(const gf_context *context, const gf_device *device, const gf_plan *plan,
                         const gf_writer *writer);

/* Whether a single image is large enough to repay the trips to a GPU's codecs. */
bool gf_worth_decoding_on_gpu(const gf_context *context, const gf_reader *reader);
bool gf_worth_encoding_on_gpu(const gf_context *context, gf_shape shape);

#endif
