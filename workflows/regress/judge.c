/*
 * Gives each case its verdict. Threads take whole cases, and help each other with the last. With a
 * GPU they take several at a time, and have it decode their files together.
 */
#include "engine/session/decode_group.h"
#include "engine/session/job_list.h"
#include "workflows/compare/check.h"
#include "workflows/compare/compare.h"
#include "workflows/compare/save.h"
#include "workflows/regress/gallery.h"
#include "workflows/regress/reviewed.h"

/* For each byte that a GPU decodes: it is compared in main memory, and the CPU's in its cache. */
#define RETURN_SECONDS 0.09e-9

typedef struct state {
    gf_context *context;
    gf_suite *suite;
    gf_session *session;
    atomic_int next, gpu_decoded;
} state;

/* A case that a thread has taken. */
typedef struct taken {
    gf_case *c;
    bool copies; /* its files have the same bytes */
    gf_view decoded[GF_SIDES];
} taken;

static void find_paths(const gf_suite *suite, const gf_case *c, gf_path paths[GF_SIDES])
{
    for (gf_side side = 0; side < GF_SIDES; side++)
        gf_join(&paths[side], suite->trees[side], c->path);
}

static bool is_pair(const gf_case *c)
{
    return !c->error && c->present[GF_BASELINE] && c->present[GF_ACTUAL];
}

static bool judge_pair(const state *s, const taken *t, const gf_path paths[GF_SIDES], gf_error *err)
{
    gf_case *c = t->c;
    const gf_suite *suite = s->suite;
    gf_compare_options options;
    if (!gf_settings_for(suite->settings, c->path, &options, err) ||
        !(c->comparison = gf_alloc_zero(sizeof *c->comparison, err)))
        return gf_fail_in(err, "%s", paths[GF_ACTUAL].text);
    gf_path picture, thumbnail;
    const gf_compare_job job = {
        .a = paths[GF_BASELINE].text,
        .b = paths[GF_ACTUAL].text,
        .decoded = {t->decoded[GF_BASELINE], t->decoded[GF_ACTUAL]},
        .options = &options,
        .reading = suite->reading,
        .picture = gf_gallery_draft(&picture, suite, c, GF_DIFF_PICTURE),
        .format = "png",
        .writing = gf_picture_options(s->context),
        .thumbnail = gf_gallery_draft(&thumbnail, suite, c, GF_THUMBNAIL),
        .session = s->session,
    };
    if (!(t->copies ? gf_compare_copies(s->context, &job, c->comparison, err)
                    : gf_compare_files(s->context, &job, c->comparison, err))) {
        gf_error ignored;
        c->repairable = !t->copies && !gf_check_image(job.a, &job.reading, c->shapes, &ignored) &&
                        gf_check_image(job.b, &job.reading, c->shapes, &ignored);
        return false;
    }
    c->verdict = c->comparison->same ? GF_SAME : GF_CHANGED;
    c->shapes[GF_BASELINE] = c->comparison->a;
    c->shapes[GF_ACTUAL] = c->comparison->b;
    return true;
}

/* It is taken first, so that a file which changes from then on is refused rather than accepted. */
static bool needs_fingerprint(const gf_suite *suite, const taken *t)
{
    return suite->fingerprinting && !t->copies &&
           (t->c->present[GF_ACTUAL] || !suite->skip_missing);
}

static bool judge(const state *s, const taken *t, gf_error *err)
{
    const gf_suite *suite = s->suite;
    gf_case *c = t->c;
    gf_path paths[GF_SIDES];
    find_paths(suite, c, paths);
    if (needs_fingerprint(suite, t) && !gf_take_fingerprint(suite, c, &c->fingerprint, err))
        return false;
    if (is_pair(c))
        return judge_pair(s, t, paths, err);
    const gf_side side = c->present[GF_ACTUAL] ? GF_ACTUAL : GF_BASELINE;
    c->verdict = side == GF_ACTUAL ? GF_ADDED : GF_MISSING;
    return gf_case_skipped(suite, c) ||
           gf_check_image(paths[side].text, &suite->reading, &c->shapes[side], err);
}

static bool settle(const state *s, const taken *t, gf_error *err)
{
    gf_error cause = {0};
    if (t->c->error)
        return true;
    if (!judge(s, t, &cause)) {
        gf_gallery_discard(s->suite, t->c);
        return gf_case_fail(t->c, &cause, err);
    }
    return !gf_case_failed(s->suite, t->c) || !s->suite->report ||
           gf_gallery_add(s->context, s->suite, t->c, err);
}

/* Copies are only checked for damage, which a core does faster than it could fetch their pixels. */
static void take(const state *s, taken *t, gf_case *c, gf_decode_group *group)
{
    gf_path paths[GF_SIDES];
    find_paths(s->suite, c, paths);
    *t = (taken){c, .copies = is_pair(c) && gf_same_bytes(paths[0].text, paths[1].text)};
    if (is_pair(c) && !t->copies && gf_decode_group_has_room(group, s->session, GF_SIDES))
        for (gf_side side = 0; side < GF_SIDES; side++)
            gf_decode_group_add(group, s->session, paths[side].text, &s->suite->reading.read,
                                &t->decoded[side]);
}

/* Those that wait for the group come first in `cases`. Any other is settled at once. */
static bool judge_some(state *s, gf_error *err)
{
    const int limit = gf_group_limit(s->session, s->suite->count - s->next, 1);
    taken cases[GF_MOST_MEMBERS];
    gf_decode_group group = {0};
    int waiting = 0;
    bool ok = true;
    for (int index; ok &&
                    (waiting == 0 ||
                     (waiting < limit && gf_decode_group_has_room(&group, s->session, GF_SIDES))) &&
                    (index = s->next++) < s->suite->count;) {
        taken *t = &cases[waiting];
        take(s, t, &s->suite->cases[index], &group);
        if (t->decoded[GF_BASELINE].data || t->decoded[GF_ACTUAL].data)
            waiting++;
        else
            ok = settle(s, t, err);
    }
    s->gpu_decoded += gf_decode_group_run(&group, s->session);
    for (taken *t = cases; t < cases + waiting; t++) {
        ok = ok && settle(s, t, err);
        for (gf_side side = 0; side < GF_SIDES; side++)
            gf_image_free(&t->decoded[side]);
    }
    return ok;
}

static bool judge_all(void *arg, int item, int worker, gf_error *err)
{
    (void)item, (void)worker;
    state *s = arg;
    while (s->next < s->suite->count) {
        if (!judge_some(s, err)) {
            s->next = s->suite->count;
            return false;
        }
    }
    return true;
}

/* What a GPU would save on one of the case's files. */
static gf_estimate estimate_case(const state *s, const gf_case *c)
{
    gf_path paths[GF_SIDES];
    find_paths(s->suite, c, paths);
    gf_read_options options = s->suite->reading.read;
    options.warn = NULL;
    gf_reader *reader = is_pair(c) && !gf_same_bytes(paths[0].text, paths[1].text)
                            ? gf_reader_open(paths[GF_ACTUAL].text, &options, &(gf_error){0})
                            : NULL;
    gf_estimate estimate = {0};
    if (reader && gf_reader_gpu_samples(reader) > 0) {
        const gf_shape shape = gf_reader_info(reader)->shape;
        gf_plan copy = gf_plan_start(shape);
        estimate = gf_estimate_in_list(s->context, &(gf_task){&copy, .source.reader = reader},
                                       GF_SIDES * s->suite->count, false);
        estimate.gpu = fmax(estimate.gpu, RETURN_SECONDS * (double)gf_stride(shape) * shape.height);
    }
    gf_reader_close(reader);
    return estimate;
}

/* By some cases from all over the suite. Their places are uneven, so as to miss any pattern. */
static bool gpu_pays(const state *s)
{
    enum { SAMPLES = 24, LEAST_CASES = 100 };
    const int count = s->suite->count;
    if (s->suite->device.kind != GF_AUTO || count < LEAST_CASES || !s->context->gpu_present())
        return false;
    double saved = 0, start = 0;
    for (int i = 0; i < SAMPLES; i++) {
        const gf_estimate e =
            estimate_case(s, &s->suite->cases[(int)(fmod(i * M_SQRT2, 1) * count)]);
        saved += (e.cpu - e.gpu) * GF_SIDES * count / SAMPLES;
        start = fmax(start, e.start);
    }
    return saved > start;
}

bool gf_suite_judge(gf_context *context, gf_suite *suite, gf_error *err)
{
    gf_session session;
    state s = {context, suite, .session = &session};
    const int threads = GF_CLAMP(suite->count, 1, gf_pool_threads(context->pool));
    bool ok = gf_session_open(&session, context, suite->device, GF_MANY_IMAGES, err) &&
              gf_session_start(&session, gpu_pays(&s), err);
    if (ok)
        gf_session_describe(&session, suite->device_name, sizeof suite->device_name);
    ok = ok && gf_pool_run(context->pool, threads, threads, judge_all, &s, err);
    gf_session_close(&session);
    suite->gpu_decoded = s.gpu_decoded;
    for (int i = 0; i < suite->count; i++)
        suite->verdicts[suite->cases[i].verdict]++;
    return ok;
}
