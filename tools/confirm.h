/* Catches `gpufilter gray *.png`, whose last match would be taken for the output. */
#ifndef GF_TOOLS_CONFIRM_H
#define GF_TOOLS_CONFIRM_H

#include "core/error.h"

/*
 * The last of the files is the output. On a terminal, asks before it is replaced if they look like
 * one glob's matches and gpufilter did not write it. Fails unless the answer is yes.
 */
bool confirm_output(char *const *files, int count, gf_error *err);

#endif
