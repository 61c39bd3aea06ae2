#include "engine/session/branch.h"

#include "engine/chain/samples.h"
#include "engine/session/gain_map.h"
#include "engine/session/lossless.h"
#include "engine/session/reduce.h"
#include "filters/point/point.h"
#include "io/format.h"

bool gf_is_float_format(const gf_format *format)
{
    return strcmp(format->name, "npy") == 0 || !(format->stores & GF_STORES_U8);
}

/* Metadata follows the trunk's steps, so the branch's plan starts with borrowed copies of them. */
static bool borrow_steps(gf_plan *plan, const gf_plan *trunk, gf_error *err)
{
    gf_step *steps = gf_alloc_zero((trunk->count + 1) * sizeof *steps, err);
    if (!steps)
        return false;
    for (int i = 0; i < trunk->count; i++)
        steps[i] = trunk->steps[i];
    *plan = *trunk;
    plan->steps = steps;
    plan->sealed = plan->count;
    plan->inspector = NULL;
    return true;
}

static void drop_borrowed_steps(gf_plan *plan)
{
    plan->count -= plan->sealed;
    for (int i = 0; i < plan->count; i++)
        plan->steps[i] = plan->steps[plan->sealed + i];
    plan->sealed = 0;
}

static bool end_in_file(gf_branch *b, const gf_job_setup *s, gf_shape full, gf_error *err)
{
    const gf_job *job = s->job;
    const gf_file_info *input = s->reader ? gf_reader_info(s->reader) : NULL;
    b->plan.background = job->matte.given ? job->matte : job->background;
    b->options = job->writing;
    gf_offer_quantizer(&b->options, s->context);
    if (input) {
        b->options.lossless |= !job->given.quality && input->lossless_webp;
        gf_choose_sample_storage(s->reader, false, &b->plan, s->format, &b->options);
    }
    if (b->options.bands) /* which have settled it */
        b->options.sample_type = job->writing.sample_type;
    b->options.packing =
        b->options.bands ? GF_UNPACKED : gf_choose_packing(input, job->chain, &b->plan);
    b->options.pool = s->context->pool;
    b->stored = gf_storable_shape(s->format, &b->options, b->plan.shape);
    const gf_outline outline = {input, &b->plan, false, s->format};
    if (job->given.lossless && !gf_check_lossless(&outline, &b->options, b->stored, err))
        return gf_fail_in(err, "%s", job->output);
    const gf_output_setup how = {s->context->pool, job->chain, input,     full,
                                 &job->reading,    false,      s->format, b->stored};
    return gf_plan_output(&how, &b->plan, &b->output, &b->options, err) &&
           gf_check_lossless_colours(job, &outline, &b->options, b->stored, err);
}

static bool plan_branch(gf_branch *b, const gf_job_setup *s, const gf_plan *trunk, gf_shape full,
                        bool with_gain_map, gf_error *err)
{
    if (!borrow_steps(&b->plan, trunk, err))
        return false;
    const bool ok = end_in_file(b, s, full, err) &&
                    (!with_gain_map || gf_follow_gain_map((gf_photograph){s, full, &b->plan, NULL},
                                                          &b->output.metadata, &b->options, err));
    drop_borrowed_steps(&b->plan);
    return ok && (s->session->choice.kind == GF_REF || gf_plan_fuse(&b->plan, err));
}

bool gf_branch_plan(gf_branch *b, const gf_job_setup *s, const gf_plan *trunk, gf_shape full,
                    gf_error *err)
{
    return plan_branch(b, s, trunk, full, true, err);
}

void gf_branch_free(gf_branch *b)
{
    gf_plan_free(&b->plan);
    gf_output_metadata_free(&b->output);
    *b = (gf_branch){0};
}

bool gf_write_branch(const gf_job_setup *s, const gf_plan *trunk, gf_view image, gf_error *err)
{
    const gf_job *job = s->job;
    gf_branch b = {0};
    gf_task task = {&b.plan, {.image = image}, .placement = job->placement};
    const bool ok =
        plan_branch(&b, s, trunk, s->reader ? gf_reader_info(s->reader)->shape : image.shape, false,
                    err) &&
        (task.sink.writer = gf_writer_open(job->output, s->format, &b.options, b.stored, err)) &&
        gf_run(s->session, s->context, &task, s->usage, err) &&
        gf_writer_commit(task.sink.writer, err);
    gf_writer_close(task.sink.writer);
    gf_branch_free(&b);
    return ok;
}
