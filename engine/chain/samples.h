/* Takes the way that an input stores its samples to the output. */
#ifndef GF_ENGINE_CHAIN_SAMPLES_H
#define GF_ENGINE_CHAIN_SAMPLES_H

#include "engine/chain/chain.h"
#include "filters/plan.h"
#include "io/reader.h"
#include "io/writer.h"

/*
 * Sets the options' sample type, kind of alpha and chromaticities, for a plan that is not yet
 * fused. It may change what the reader delivers, if that is still `unread`.
 */
void gf_choose_sample_storage(gf_reader *reader, bool unread, const gf_plan *plan,
                              const gf_format *format, gf_write_options *options);

/* Whether to try for fewer bits, after the chain's plan. Without a file there is no `input`. */
gf_packing gf_choose_packing(const gf_file_info *input, const gf_chain *chain, const gf_plan *plan);

/* Whether the plan only moves pixels, and the output can hold the input's palette as it is. */
bool gf_keeps_palette(const gf_file_info *info, const gf_plan *plan, const gf_format *format,
                      const gf_write_options *options);

/* Whether the output would get other rows from an unread reader: indices, or premultiplied colours.
 */
bool gf_wants_stored_samples(const gf_file_info *info, const gf_plan *plan, const gf_format *format,
                             const gf_write_options *options);

/* Copies a palette, and gives the added colour an index in the copy. False if there is no room. */
bool gf_extend_palette(gf_palette *copy, const gf_palette *palette, gf_added_color *added);

#endif
