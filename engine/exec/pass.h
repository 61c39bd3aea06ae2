/*
 * One pass down an image, in bands. A thread takes the next band all the way: it decodes, uploads,
 * runs every step, downloads and encodes, in buffers that it reuses. On the CPU the band thus stays
 * in one core's cache; on a GPU each thread has a stream, so copies overlap other bands' kernels.
 */
#ifndef GF_ENGINE_EXEC_PASS_H
#define GF_ENGINE_EXEC_PASS_H

#include "engine/exec/bands.h"

GF_BEGIN_C

/* Adds to `times`. */
bool gf_pass_run(const gf_pass *pass, gf_times *times, gf_error *err);

GF_END_C

#endif
