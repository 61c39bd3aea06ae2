#include "api/boundary.h"
#include "api/image.h"
#include "engine/chain/output_metadata.h"

typedef struct prepared {
    gf_chain chain; /* first, since its address is the public handle */
    gf_session *session;
    gf_device *device; /* its own, so that what a GPU keeps of the chain goes with the chain */
} prepared;

static bool prepare(prepared *p, gf_context *context, const char *text, gf_error *err)
{
    if (!gf_require(context, err) || !gf_require(text, err))
        return false;
    p->session = gf_session_of(context);
    const gf_input_options reading = gf_session_reading(p->session);
    return gf_chain_parse(&p->chain, text, err) &&
           gf_load_second_inputs(context, &p->chain, &reading, &(gf_times){0}, err) &&
           (p->device = gf_session_open_device(p->session, err));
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
    gf_device_close(((prepared *)chain)->device);
    gf_chain_free(chain);
    free(chain);
}

static bool check_input(const prepared *p, gf_user_image *in, const gf_image *image, gf_role role,
                        gf_error *err)
{
    *in = (gf_user_image){0};
    if (!gf_chain_generates(&p->chain))
        return gf_user_image_check(in, "the input", image, role, p->session, err);
    return !image || gf_fail(err, "%s reads no image, so the input must be NULL",
                             p->chain.operations->op->name);
}

static bool describe(const prepared *p, const gf_image *input, gf_image *out, gf_error *err)
{
    gf_user_image in;
    if (!check_input(p, &in, input, GF_SHAPE_ONLY, err) || !gf_require(out, err) ||
        !gf_check_struct(out, GF_FIRST_SIZE(gf_image, allocation), "gf_image", err))
        return false;
    gf_plan plan = gf_session_plan(p->session, in.view.shape);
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
        !gf_user_image_check(&out, "the output", output, GF_OUTPUT, p->session, err))
        return false;
    gf_plan plan = gf_session_plan(p->session, in.view.shape);
    plan.float_file = out.given.depth == 32;
    gf_staged_input staged = {0};
    const bool ok =
        gf_chain_plan(&p->chain, &plan, err) &&
        gf_match_second_inputs(&p->session->context, &p->chain, &plan, err) &&
        (!input || gf_staged_input_open(&staged, p->session, p->device, &in,
                                        gf_user_images_overlap(&in, &out), err)) &&
        gf_render_output(p->session, p->device, &plan, staged.source, &out, output, err);
    gf_staged_input_close(&staged);
    gf_plan_free(&plan);
    return ok;
}

bool gf_chain_run(const gf_chain *chain, const gf_image *in, gf_image *out, gf_failure *why)
{
    gf_error err = {0};
    const bool ok = gf_require(chain, &err) && run((const prepared *)chain, in, out, &err);
    return gf_conclude(ok, &err, why);
}
