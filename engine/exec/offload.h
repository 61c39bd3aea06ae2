/* Renders from file to file, and has a GPU do the decoding and encoding too where it can. */
#ifndef GF_ENGINE_EXEC_OFFLOAD_H
#define GF_ENGINE_EXEC_OFFLOAD_H

#include "engine/exec/render.h"

typedef struct gf_offloaded {
    bool decoding, encoding;
} gf_offloaded;

/* Whether an image is large enough to repay the trips to a GPU's codecs. */
bool gf_worth_decoding_on_gpu(const gf_context *context, const gf_reader *reader);
bool gf_worth_encoding_on_gpu(const gf_context *context, gf_shape shape);

/* `reader` is NULL if nothing is read. */
bool gf_render_file(gf_context *context, gf_device *device, gf_plan *plan, gf_reader *reader,
                    gf_writer *writer, gf_offloaded *offloaded, gf_times *times, gf_error *err);

#endif
