/* What stands behind a public context. */
#ifndef GF_API_CONTEXT_H
#define GF_API_CONTEXT_H

#include "engine/session/run_job.h"
#include "include/gpufilter.h"

typedef struct gf_library {
    gf_context context; /* first, since its address is the public handle */
    gf_session session;
    int64_t max_pixels;
} gf_library;

GF_INLINE gf_library *gf_library_of(gf_context *context)
{
    return (gf_library *)context;
}

/* A job with the program's defaults, under the context's session. */
gf_job gf_library_job(gf_library *library, gf_chain *chain);

/* The one that a public chain was made in. */
gf_library *gf_library_of_chain(const gf_chain *chain);

#endif
