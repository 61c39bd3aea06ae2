/* What stands behind a public context and a public chain. */
#ifndef GF_API_CONTEXT_H
#define GF_API_CONTEXT_H

#include <sys/types.h>

#include "api/results.h"
#include "engine/session/queued_job.h"
#include "engine/session/run_job.h"
#include "include/gpufilter.h"

#define GF_NAME_OF_BYTES "the file in memory" /* for messages */

typedef struct gf_library {
    gf_context context; /* first, since its address is the public handle */
    gf_session session;
    gf_results results;
    gf_queue *queue;           /* NULL if calls cannot be queued */
    size_t least_direct_bytes; /* for queued calls; tests lower it */
    int64_t max_pixels;
    pid_t process;
    atomic_int chains;
} gf_library;

typedef struct gf_library_chain {
    gf_chain chain; /* first, likewise */
    gf_library *library;
    gf_lru plans; /* of queued calls */
} gf_library_chain;

GF_INLINE gf_library *gf_library_of(gf_context *context)
{
    return (gf_library *)context;
}

GF_INLINE gf_library *gf_library_of_chain(const gf_chain *chain)
{
    return ((const gf_library_chain *)chain)->library;
}

/* A job with the program's defaults, under the context's session. */
gf_job gf_library_job(gf_library *library, const gf_chain *chain);

/* Whether a chain may run on that context's files. */
bool gf_check_chain(const gf_library *library, const gf_chain *chain, gf_error *err);

#endif
