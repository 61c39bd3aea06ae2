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
    if (--library->chains == 0 && library->session.choice.kind == GF_CUDA)
        gf_buffer_cache_trim(gf_session_device(&library->session));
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

static bool run(gf_api_call *call, const gf_chain *chain, const gf_image *input, gf_image *output)
{
    gf_user_image in, out;
    if (!check_input(call, chain, &in, input, GF_INPUT) ||
        !gf_user_image_check(&out, "the output", output, GF_OUTPUT, call->library, &call->err))
        return false;
    gf_staged_input staged = {0};
    gf_job job = gf_library_job(call->library, chain);
    bool ok = !input || gf_staged_input_open(&staged, call->library, &in,
                                             gf_user_images_overlap(&in, &out), &call->err);
    job.image = staged.source;
    ok = ok && gf_run_job_into(call, &job, &out, output);
    gf_staged_input_close(&staged);
    return ok;
}

bool gf_chain_run(const gf_chain *chain, const gf_image *in, gf_image *out, gf_failure *why)
{
    gf_api_call call;
    return gf_api_end(&call, gf_api_begin_chain(&call, chain) && run(&call, chain, in, out), why);
}
