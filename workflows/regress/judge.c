/* Gives each case its verdict. Threads take whole cases, and help each other with the last. */
#include "workflows/compare/check.h"
#include "workflows/compare/compare.h"
#include "workflows/compare/save.h"
#include "workflows/regress/gallery.h"

typedef struct state {
    gf_context *context;
    gf_suite *suite;
    gf_session *session;
} state;

static bool judge_pair(const state *s, gf_case *c, const gf_path paths[GF_SIDES], gf_error *err)
{
    const gf_suite *suite = s->suite;
    gf_compare_options options;
    if (!gf_settings_for(suite->settings, c->path, &options, err) ||
        !(c->comparison = gf_alloc_zero(sizeof *c->comparison, err)))
        return gf_fail_in(err, "%s", paths[GF_ACTUAL].text);
    gf_path picture, thumbnail;
    const gf_compare_job job = {
        .a = paths[GF_BASELINE].text,
        .b = paths[GF_ACTUAL].text,
        .options = &options,
        .reading = suite->reading,
        .picture = suite->report ? gf_picture_path(&picture, suite->report, c, "diff") : NULL,
        .writing = gf_picture_options(s->context),
        .thumbnail =
            suite->report ? gf_picture_path(&thumbnail, suite->report, c, "thumbnail") : NULL,
        .session = s->session,
    };
    const bool copies = gf_same_bytes(job.a, job.b);
    if (!(copies ? gf_compare_copies(s->context, &job, c->comparison, err)
                 : gf_compare_files(s->context, &job, c->comparison, err))) {
        gf_error ignored;
        c->repairable = !copies && !gf_check_image(job.a, &job.reading, c->shapes, &ignored) &&
                        gf_check_image(job.b, &job.reading, c->shapes, &ignored);
        return false;
    }
    c->verdict = c->comparison->same ? GF_SAME : GF_CHANGED;
    c->shapes[GF_BASELINE] = c->comparison->a;
    c->shapes[GF_ACTUAL] = c->comparison->b;
    return true;
}

static bool judge(const state *s, gf_case *c, gf_error *err)
{
    const gf_suite *suite = s->suite;
    gf_path paths[GF_SIDES];
    for (gf_side side = 0; side < GF_SIDES; side++)
        gf_join(&paths[side], suite->trees[side], c->path);
    if (c->present[GF_BASELINE] && c->present[GF_ACTUAL])
        return judge_pair(s, c, paths, err);
    const gf_side side = c->present[GF_ACTUAL] ? GF_ACTUAL : GF_BASELINE;
    c->verdict = side == GF_ACTUAL ? GF_ADDED : GF_MISSING;
    return gf_case_skipped(suite, c) ||
           gf_check_image(paths[side].text, &suite->reading, &c->shapes[side], err);
}

static bool judge_item(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    const state *s = arg;
    gf_case *c = &s->suite->cases[item];
    gf_error cause = {0};
    if (c->error)
        return true;
    if (!judge(s, c, &cause))
        return gf_case_fail(c, &cause, err);
    return !gf_case_failed(s->suite, c) || !s->suite->report ||
           gf_gallery_add(s->context, s->suite, c, err);
}

bool gf_suite_judge(gf_context *context, gf_suite *suite, gf_error *err)
{
    /* Decoding is most of the work, and that is the CPU's on any device, so no GPU pays. */
    gf_session session;
    bool ok = gf_session_open(&session, context, suite->device, GF_MANY_IMAGES, err) &&
              gf_session_start(&session, false, err);
    if (ok)
        gf_session_describe(&session, suite->device_name, sizeof suite->device_name);
    ok = ok && gf_pool_run(context->pool, suite->count, gf_pool_threads(context->pool), judge_item,
                           &(state){context, suite, &session}, err);
    gf_session_close(&session);
    for (int i = 0; i < suite->count; i++)
        suite->verdicts[suite->cases[i].verdict]++;
    return ok;
}
