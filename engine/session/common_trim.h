/* An animation's frames must stay in register, so trim keeps what any of them has content in. */
#ifndef GF_ENGINE_SESSION_COMMON_TRIM_H
#define GF_ENGINE_SESSION_COMMON_TRIM_H

#include "engine/session/job.h"

/*
 * If the setup's sequence reads or writes an animation, goes through the frames once for each trim,
 * and puts a crop in its place. The setup's reader is left alone.
 */
bool gf_settle_trims(const gf_job_setup *setup, gf_error *err);

#endif
