#include "api/call.h"

#include <unistd.h>

#include "api/boundary.h"

static _Thread_local bool (*thread_hook)(void *arg);
static _Thread_local void *thread_hook_arg;

void gf_set_interrupt(bool (*interrupted)(void *arg), void *arg)
{
    thread_hook = interrupted;
    thread_hook_arg = arg;
}

/* The engine relies on the answer staying true. */
static bool ask_hook(void *arg)
{
    gf_api_call *call = arg;
    if (!call->interrupted && call->hook(call->hook_arg))
        call->interrupted = true;
    return call->interrupted;
}

static bool is_forked(const gf_api_call *call)
{
    return call->library && call->library->process != getpid();
}

bool gf_api_begin(gf_api_call *call, gf_context *context)
{
    *call = (gf_api_call){gf_library_of(context), .hook = thread_hook, thread_hook_arg};
    if (!gf_require(context, &call->err))
        return false;
    call->context = *context;
    call->context.interrupted = call->hook ? ask_hook : NULL;
    call->context.interrupted_arg = call;
    return !is_forked(call) ||
           gf_fail(&call->err, "this process was forked after its parent made the context");
}

bool gf_api_begin_chain(gf_api_call *call, const gf_chain *chain)
{
    if (chain)
        return gf_api_begin(call, &gf_library_of_chain(chain)->context);
    *call = (gf_api_call){0};
    return gf_require(chain, &call->err);
}

bool gf_api_end(const gf_api_call *call, bool ok, gf_failure *why)
{
    if (ok)
        return true;
    if (call->interrupted)
        gf_set_failure(why, &(gf_error){.text = "interrupted"}, GF_FAILED_INTERRUPTED);
    else if (is_forked(call))
        gf_set_failure(why, &call->err, GF_FAILED_FORKED);
    else
        gf_set_failure(why, &call->err, call->working ? GF_FAILED_IMAGE : GF_FAILED_ARGUMENT);
    return false;
}

bool gf_api_run_job(gf_api_call *call, const gf_job *job)
{
    gf_report report;
    call->working = true;
    return gf_run_job(&call->context, job, &report, &call->err);
}
