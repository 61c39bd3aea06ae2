/*
 * The engine's entry point. A session owns the devices, with their memory budgets and caches. For
 * each task it chooses one, waits until that has room, and under auto falls back to the CPU.
 */
#ifndef GF_ENGINE_SESSION_SESSION_H
#define GF_ENGINE_SESSION_SESSION_H

#include <stdatomic.h>

#include "engine/exec/group.h"
#include "engine/session/choice.h"
#include "engine/session/estimate.h"

typedef struct gf_session {
    gf_context *context;
    gf_choice choice;
    gf_pace pace;
    gf_device *cpu;        /* the context's, or one with a buffer cache */
    gf_device_set devices; /* the GPUs, or the reference; none if the CPU does the work */
    bool started;
    const char *reason; /* for those devices */

    int64_t weighed;      /* tasks, before a GPU was started... */
    double forgone;       /* ...and the seconds that one would have saved them */
    atomic_int fallbacks; /* tasks that the CPU did after the GPU failed at them */
    gf_error warning;     /* empty, or why auto took work away from the GPU */
    atomic_int shortages; /* groups that found too little memory; each shrinks the later ones */
} gf_session;

/* It starts no GPU yet. Close the session even after an error. */
bool gf_session_open(gf_session *session, gf_context *context, gf_choice choice, gf_pace pace,
                     gf_error *err);
void gf_session_close(gf_session *session);

/*
 * Opens the devices, which otherwise the first task does that needs them. Auto then has a GPU only
 * if `gpu_pays`. After this, any number of threads may run tasks, unless auto weighs each.
 */
bool gf_session_start(gf_session *session, bool gpu_pays, gf_error *err);

/* Changes the pace from one image to a stream. After an error the session can only be closed. */
bool gf_session_expect_stream(gf_session *session, gf_error *err);

/* Whether auto will weigh the next task by its estimate. */
bool gf_session_weighs_tasks(const gf_session *session);

/* The first device, once they are open. */
gf_device *gf_session_device(const gf_session *session);

/* Writes the names and models of them all. */
void gf_session_describe(const gf_session *session, char *text, size_t size);

/* Runs a task on `context`'s threads. It may be restarted, which changes it. */
bool gf_run(gf_session *session, gf_context *context, gf_task *task, gf_usage *usage,
            gf_error *err);

/* How much of a GPU's memory one thread's group may take; 0 if tasks should run on their own. */
size_t gf_group_room(const gf_session *session);

/* Runs tasks together, as gf_render_group() does, once there is room for `bytes`. */
void gf_run_group(gf_session *session, gf_context *context, gf_member *members, int count,
                  size_t bytes);

#endif
