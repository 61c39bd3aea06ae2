/*
 * A job's tees. Each writes what a job would whose chain ended there. Mostly it is a tap on the
 * job's task. But a reader gives one kind of rows, so where an output keeps a palette's indices or
 * a JPEG's coefficients, or the input has several frames or further bands, a tee becomes a job of
 * its own, which reads the input again. So does one that wants a field's values where the job
 * wants its colours, or the reverse.
 */
#ifndef GF_ENGINE_SESSION_TEES_H
#define GF_ENGINE_SESSION_TEES_H

#include "engine/session/branch.h"

typedef enum gf_tee_state {
    GF_TEE_UNPLANNED,
    GF_TEE_UNWANTED,
    GF_TEE_WAITING, /* for a task that has its tap */
    GF_TEE_WRITTEN, /* but not yet committed */
    GF_TEE_SEPARATE,
} gf_tee_state;

typedef struct gf_tee {
    gf_tee_state state;
    gf_chain before; /* the stages before it; borrowed */
    gf_job job;      /* that chain, to its file */
    const gf_format *format;
    int position; /* in the job's plan */
    gf_branch branch;
    gf_writer *writer;
} gf_tee;

/* All zero is none. */
typedef struct gf_tees {
    gf_tee *items;
    gf_tap *taps;
    int count;
} gf_tees;

/* Plans the job's chain as gf_plan_file() does, and on the first call each tee's branch too. */
bool gf_plan_with_tees(gf_tees *tees, const gf_job_setup *setup, gf_plan *plan, gf_error *err);

bool gf_tees_are_waiting(const gf_tees *tees);
bool gf_tees_have_taps(const gf_tees *tees); /* or had them */

/* Makes those that wait separate. False if there are any, and the input cannot be read again. */
bool gf_tees_separate(gf_tees *tees, const gf_job_setup *setup);

/* As gf_plan_fuse(), but joins no steps that have a tap between them. */
bool gf_fuse_between_tees(gf_tees *tees, gf_plan *plan, gf_error *err);

/* Opens the files of those that wait. */
bool gf_tees_open(gf_tees *tees, gf_error *err);

/* Gives a task their taps. Its plan is the job's from step `first` on. */
void gf_tees_attach(const gf_tees *tees, int first, gf_task *task);
void gf_tees_mark_written(gf_tees *tees);

/* Whether all that were opened can be written afresh. */
bool gf_tees_can_restart(const gf_tees *tees);

/* Leaves no trace of the files that were not committed. */
void gf_tees_free(gf_tees *tees);

#endif
