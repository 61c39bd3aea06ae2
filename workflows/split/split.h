/* Cuts an image into tiles, each a file of its own, from one decode. */
#ifndef GF_WORKFLOWS_SPLIT_SPLIT_H
#define GF_WORKFLOWS_SPLIT_SPLIT_H

#include "workflows/split/request.h"

/* Nothing is written unless every tile's name is free for it. Gives the number of tiles. */
bool gf_run_split(gf_context *context, const gf_split *split, int *tiles, gf_usage *usage,
                  gf_error *err);

#endif
