/* One call of a public function: its way to be interrupted, and its failure. */
#ifndef GF_API_CALL_H
#define GF_API_CALL_H

#include "api/context.h"

typedef struct gf_api_call {
    gf_library *library;
    gf_context context; /* the library's, but it asks the calling thread's hook */
    gf_error err;
    bool working; /* the arguments have been accepted */

    bool (*hook)(void *arg);
    void *hook_arg;
    atomic_bool interrupted;
} gf_api_call;

/* Fails if there is no context, or it is another process's. End the call either way. */
bool gf_api_begin(gf_api_call *call, gf_context *context);
bool gf_api_begin_chain(gf_api_call *call, const gf_chain *chain);

/* Returns `ok`, and otherwise fills in `why`, which may be NULL. */
bool gf_api_end(const gf_api_call *call, bool ok, gf_failure *why);

bool gf_api_run_job(gf_api_call *call, const gf_job *job);

#endif
