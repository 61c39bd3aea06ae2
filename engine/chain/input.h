/* From a file and a chain to a plan. */
#ifndef GF_ENGINE_CHAIN_INPUT_H
#define GF_ENGINE_CHAIN_INPUT_H

#include "engine/chain/chain.h"
#include "engine/chain/preprocess.h"

typedef struct gf_input_options {
    gf_read_options read;
    bool encode_light;               /* give a linear format's colours sRGB's curve at once */
    bool orient;                     /* turn images upright as their tags say */
    gf_preprocessing *preprocessing; /* optional; it comes before the chain */
} gf_input_options;

/*
 * Fills a plan that has no steps yet with those that turn the file upright and run the chain.
 * `reader` has read nothing yet, and its shape may shrink, if the chain starts with a thumbnail.
 * Without one, the chain starts from the plan's shape.
 */
bool gf_plan_file(gf_plan *plan, gf_reader *reader, const gf_chain *chain,
                  const gf_input_options *options, gf_error *err);

/* For after the last row. A pipe's frames were not counted, so its reader could not warn. */
void gf_warn_of_later_frames(gf_reader *reader, const gf_read_options *options);

#endif
