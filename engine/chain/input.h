/* From a file and a chain to a plan. */
#ifndef GF_ENGINE_CHAIN_INPUT_H
#define GF_ENGINE_CHAIN_INPUT_H

#include "engine/chain/chain.h"
#include "engine/exec/render.h"

typedef struct gf_input_options {
    gf_read_options read;
    bool encode_light; /* give a linear format's colours sRGB's curve at once */
    bool orient;       /* turn images upright as their tags say */
} gf_input_options;

/* Loads an image whole, on the CPU. The caller frees it even after an error. */
bool gf_load_image(gf_context *context, const char *path, const gf_input_options *options,
                   gf_view *image, gf_times *times, gf_error *err);

/* Loads the second inputs that the chain names and does not have yet. */
bool gf_load_second_inputs(gf_context *context, gf_chain *chain, const gf_input_options *options,
                           gf_times *times, gf_error *err);

/*
 * Fills a plan that has no steps yet with those that turn the file upright and run the chain.
 * `reader` has read nothing yet, and is NULL for a chain that generates its image. Its shape
 * may shrink, if the chain starts with a thumbnail.
 */
bool gf_plan_file(gf_plan *plan, gf_reader *reader, const gf_chain *chain,
                  const gf_input_options *options, gf_error *err);

/* For after the last row. A pipe's frames were not counted, so its reader could not warn. */
void gf_warn_of_later_frames(gf_reader *reader, const gf_read_options *options);

/* Decodes the file as it is stored. The caller frees the image even after an error. */
bool gf_decode_whole(gf_context *context, gf_reader *reader, gf_view *image, gf_times *times,
                     gf_error *err);

#endif
