#ifndef GF_ENGINE_SESSION_REDUCE_H
#define GF_ENGINE_SESSION_REDUCE_H

#include "engine/exec/context.h"
#include "io/writer.h"

/* Lets the writer call on quantize, on the context's threads. */
void gf_offer_quantizer(gf_write_options *options, gf_context *context);

#endif
