#include <unistd.h>

#include "api/boundary.h"
#include "api/output.h"
#include "device/buffer_cache.h"
#include "engine/session/load.h"

static bool prepare(gf_api_call *call, gf_chain *chain, const char *text)
{
    const gf_job job = gf_library_job(call->library, chain);
    call->working = gf_chain_parse(chain, text, &call->err);
    return call->working &&
           gf_load_second_inputs(&call->context, chain, &job.reading, &(gf_times){0}, &call->err);
}

gf_chain *gf_chain_create(gf_context *context, const char *text, gf_failure *why)
{
    gf_api_call call;
    gf_library_chain *made = gf_api_begin(&call, context) && gf_require(text, &call.err)
                                 ? gf_alloc_zero(sizeof *made, &call.err)
                                 : NULL;
    if (made) {
        made->library = call.library;
        gf_queued_plans_init(&made->plans);
        call.library->chains++;
    }
    if (gf_api_end(&call, made && prepare(&call, &made->chain, text), why))
        return (gf_chain *)made;
    gf_chain_destroy((gf_chain *)made);
    return NULL;
}

void gf_chain_destroy(gf_chain *chain)
{
    gf_library *library = chain ? gf_library_of_chain(chain) : NULL;
    if (!library || library->process != getpid())
        return;
    gf_lru_destroy(&((gf_library_chain *)chain)->plans);
    if (--library->chains == 0 && library->session.choice.kind == GF_CUDA) {
        gf_buffer_cache_trim(gf_session_device(&library->session));
        gf_results_trim(&library->results);
        if (library->queue)
            library->queue->trim(library->queue);
    }
    gf_chain_free(chain);
    free(chain);
}

static bool check_input(gf_api_call *call, const gf_chain *chain, gf_user_image *in,
                        const gf_image *image, gf_role role)
{
    *in = (gf_user_image){0};
    if (!gf_chain_generates(chain))
        return gf_user_image_check(in, "the input", image, role, call->library, &call->err);
    return !image || gf_fail(&call->err, "%s reads no image, so the input must be NULL",
                             chain->operations->op->name);
}

static bool describe(gf_api_call *call, const gf_chain *chain, const gf_image *input, gf_image *out)
{
    gf_error *err = &call->err;
    gf_user_image in;
    if (!check_input(call, chain, &in, input, GF_SHAPE_ONLY) || !gf_require(out, err) ||
        !gf_check_struct(out, GF_FIRST_SIZE(gf_image, allocation), "gf_image", err))
        return false;
    call->working = true;
    gf_plan plan = gf_plan_start(in.view.shape);
    plan.max_pixels = call->library->max_pixels;
    plan.float_file = out->depth == 32;
    const bool ok = gf_chain_plan(chain, &plan, err);
    if (ok)
        gf_set_shape(out, plan.shape);
    gf_plan_free(&plan);
    return ok;
}

bool gf_chain_describe(const gf_chain *chain, const gf_image *in, gf_image *out, gf_failure *why)
{
    gf_api_call call;
    return gf_api_end(&call, gf_api_begin_chain(&call, chain) && describe(&call, chain, in, out),
                      why);
}

static bool run_and_wait(gf_api_call *call, const gf_chain *chain, const gf_user_image *in,
                         gf_user_image *out, gf_image *output)
{
    gf_staged_input staged = {0};
    gf_job job = gf_library_job(call->library, chain);
    bool ok = !in->view.data || gf_staged_input_open(&staged, call->library, in,
                                                     gf_user_images_overlap(in, out), &call->err);
    job.image = staged.source;
    ok = ok && gf_run_job_into(call, &job, out, output);
    gf_staged_input_close(&staged);
    return ok;
}

static bool admit(gf_queue *queue, const gf_user_image *image, gf_error *err)
{
    return !image->view.data || queue->admit(queue, &image->view, err) ||
           gf_fail_in(err, "%s", image->name);
}

static gf_queueing try_to_queue(gf_api_call *call, const gf_chain *chain, const gf_user_image *in,
                                const gf_user_image *out)
{
    gf_library *library = call->library;
    if (!library->queue || !out->view.data || !gf_is_foreign(out) ||
        (in->view.data && (!gf_is_foreign(in) || in->given.stream != out->given.stream)))
        return GF_NOT_QUEUEABLE;
    if (!admit(library->queue, in, &call->err) || !admit(library->queue, out, &call->err))
        return GF_QUEUEING_FAILED;
    const gf_job job = gf_library_job(library, chain);
    const gf_queued_run run = {library->queue,
                               out->given.stream,
                               in->view,
                               out->view,
                               gf_user_images_overlap(in, out),
                               .least_direct_bytes = library->least_direct_bytes};
    return gf_queue_job(&call->context, &job, &((gf_library_chain *)chain)->plans, run, &call->err);
}

static bool run(gf_api_call *call, const gf_chain *chain, const gf_image *input, gf_image *output,
                bool may_queue)
{
    gf_user_image in, out;
    if (!gf_api_begin_chain(call, chain) || !check_input(call, chain, &in, input, GF_INPUT) ||
        !gf_user_image_check(&out, "the output", output, GF_OUTPUT, call->library, &call->err))
        return false;
    const gf_queueing state = may_queue ? try_to_queue(call, chain, &in, &out) : GF_NOT_QUEUEABLE;
    return state == GF_NOT_QUEUEABLE ? run_and_wait(call, chain, &in, &out, output)
                                     : state == GF_QUEUED;
}

bool gf_chain_run(const gf_chain *chain, const gf_image *in, gf_image *out, gf_failure *why)
{
    gf_api_call call;
    return gf_api_end(&call, run(&call, chain, in, out, false), why);
}

bool gf_chain_enqueue(const gf_chain *chain, const gf_image *in, gf_image *out, gf_failure *why)
{
    gf_api_call call;
    return gf_api_end(&call, run(&call, chain, in, out, true), why);
}
