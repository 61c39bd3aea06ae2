/* Nothing promises that the engines' samples are libjpeg's, so each start tries it. */
#ifndef GF_IO_GPU_SELF_CHECK_H
#define GF_IO_GPU_SELF_CHECK_H

#include "io/gpu/engines.h"

/* Decodes a noisy file of each sampling on the engines and on the CPU, and compares the pixels. */
bool gf_engines_self_check(gf_engines *engines, gf_error *err);

#endif
