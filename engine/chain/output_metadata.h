/*
 * Takes an input's colour space and metadata through a plan to the output.
 *
 * No step converts between profiles. The profile follows the image from colour to grey and back,
 * second inputs are converted to it, and if the output cannot hold it the writer converts the
 * result. That is just what happens along a pipeline, so a chain gives the same pixels.
 */
#ifndef GF_ENGINE_CHAIN_OUTPUT_METADATA_H
#define GF_ENGINE_CHAIN_OUTPUT_METADATA_H

#include "engine/chain/input.h"
#include "io/contents.h"
#include "io/writer.h"

/* What the writer and the steps borrow. It starts out zeroed, and is freed even after an error. */
typedef struct gf_output_metadata {
    gf_metadata metadata;
    gf_converter *converter;
    gf_buffer variants;    /* of second inputs: pointers from gf_second_in_profile() */
    bool position_dropped; /* a GeoTIFF's, which could not follow the plan */
} gf_output_metadata;

typedef struct gf_output_setup {
    gf_pool *pool;
    const gf_chain *chain;
    const gf_file_info *input; /* NULL unless a file is read */
    gf_shape full;             /* the input's, before any scaled decoding */
    const gf_input_options *reading;
    bool coded; /* the writer gets a JPEG's coefficients rather than rows */
    const gf_format *format;
    gf_shape stored; /* the output's shape */
} gf_output_setup;

/*
 * Ends a plan from gf_plan_file with the steps that give the writer its rows, and sets the options'
 * metadata and converter.
 */
bool gf_plan_output(const gf_output_setup *how, gf_plan *plan, gf_output_metadata *output,
                    gf_write_options *options, gf_error *err);

/* The part of that which converts second inputs, for steps whose result goes to no file. */
bool gf_match_second_inputs(const gf_output_setup *how, gf_plan *plan, gf_output_metadata *output,
                            gf_error *err);

void gf_output_metadata_free(gf_output_metadata *output);

#endif
