#include "api/boundary.h"
#include "api/image.h"
#include "device/buffer_cache.h"
#include "engine/session/load.h"

typedef struct prepared {
    gf_chain chain; /* first, since its address is the public handle */
    gf_library *library;
} prepared;

gf_library *gf_library_of_chain(const gf_chain *chain)
{
    return ((const prepared *)chain)->library;
}

static bool prepare(prepared *p, gf_context *context, const char *text, gf_error *err)
{
    if (!gf_require(context, err) || !gf_require(text, err))
        return false;
    p->library = gf_library_of(context);
    const gf_job job = gf_library_job(p->library, &p->chain);
    return gf_chain_parse(&p->chain, text, err) &&
           gf_load_second_inputs(context, &p->chain, &job.reading, &(gf_times){0}, err);
}

gf_chain *gf_chain_create(gf_context *context, const char *text, gf_failure *why)
{
    gf_error err = {0};
    prepared *p = gf_alloc_zero(sizeof *p, &err);
    if (gf_conclude(p && prepare(p, context, text, &err), &err, why))
        return &p->chain;
    gf_chain_destroy((gf_chain *)p);
    return NULL;
}

void gf_chain_destroy(gf_chain *chain)
{
    if (!chain)
        return;
    const gf_library *library = ((prepared *)chain)->library;
    if (library && library->session.choice.kind == GF_CUDA) /* its buffers go with it */
        gf_buffer_cache_trim(gf_session_device(&library->session));
    gf_chain_free(chain);
    free(chain);
}

static bool check_input(const prepared *p, gf_user_image *in, const gf_image *image, gf_role role,
                        gf_error *err)
{
    *in = (gf_user_image){0};
    if (!gf_chain_generates(&p->chain))
        return gf_user_image_check(in, "the input", image, role, p->library, err);
    return !image || gf_fail(err, "%s reads no image, so the input must be NULL",
                             p->chain.operations->op->name);
}

static bool describe(const prepared *p, const gf_image *input, gf_image *out, gf_error *err)
{
    gf_user_image in;
    if (!check_input(p, &in, input, GF_SHAPE_ONLY, err) || !gf_require(out, err) ||
        !gf_check_struct(out, GF_FIRST_SIZE(gf_image, allocation), "gf_image", err))
        return false;
    gf_plan plan = gf_plan_start(in.view.shape);
    plan.max_pixels = p->library->max_pixels;
    plan.float_file = out->depth == 32;
    const bool ok = gf_chain_plan(&p->chain, &plan, err);
    if (ok)
        gf_set_shape(out, plan.shape);
    gf_plan_free(&plan);
    return ok;
}

bool gf_chain_describe(const gf_chain *chain, const gf_image *in, gf_image *out, gf_failure *why)
{
    gf_error err = {0};
    const bool ok = gf_require(chain, &err) && describe((const prepared *)chain, in, out, &err);
    return gf_conclude(ok, &err, why);
}

static bool run(const prepared *p, const gf_image *input, gf_image *output, gf_error *err)
{
    gf_user_image in, out;
    if (!check_input(p, &in, input, GF_INPUT, err) ||
        !gf_user_image_check(&out, "the output", output, GF_OUTPUT, p->library, err))
        return false;
    gf_staged_input staged = {0};
    gf_job job = gf_library_job(p->library, (gf_chain *)&p->chain); /* which has all its inputs */
    bool ok = !input || gf_staged_input_open(&staged, p->library, &in,
                                             gf_user_images_overlap(&in, &out), err);
    job.image = staged.source;
    ok = ok && gf_run_job_into(p->library, &job, &out, output, err);
    gf_staged_input_close(&staged);
    return ok;
}

bool gf_chain_run(const gf_chain *chain, const gf_image *in, gf_image *out, gf_failure *why)
{
    gf_error err = {0};
    const bool ok = gf_require(chain, &err) && run((const prepared *)chain, in, out, &err);
    return gf_conclude(ok, &err, why);
}
