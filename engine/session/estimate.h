/* How long a task should take on each device. docs/performance.md says where the figures are from.
 */
#ifndef GF_ENGINE_SESSION_ESTIMATE_H
#define GF_ENGINE_SESSION_ESTIMATE_H

#include "engine/exec/context.h"
#include "engine/exec/task.h"

/* How a session's tasks come, which decides what overlaps, and what is worth keeping. */
typedef enum gf_pace {
    GF_ONE_IMAGE,   /* all threads work on it */
    GF_STREAM,      /* one frame after another, while other threads read and write */
    GF_MANY_IMAGES, /* at once, a thread for each */
} gf_pace;

/* In seconds. Work that is the same after both devices, such as the CPU's encoding, is left out. */
typedef struct gf_estimate {
    double cpu, gpu;
    double start; /* what starting and stopping a GPU would add */
} gf_estimate;

/* For one image, or a frame of a stream. */
gf_estimate gf_estimate_task(const gf_context *context, const gf_task *task, gf_pace pace);

/*
 * For one of so many like it, which a GPU would take in groups. `gpu_format` says that it can
 * encode the output, which need not be open yet.
 */
gf_estimate gf_estimate_in_list(const gf_context *context, const gf_task *task, int count,
                                bool gpu_format);

#endif
