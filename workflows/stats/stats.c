#include "workflows/stats/stats.h"

#include <stdio.h>
#include <sys/stat.h>

#include "core/text.h"
#include "engine/chain/input.h"
#include "filters/point/point.h"
#include "filters/stats/stats.h"

enum { FILES_AT_ONCE = 256 }; /* whose results wait to be reported in order */

typedef struct outcome {
    bool ok;
    gf_summary summary;
    gf_error cause;
    gf_times times;
} outcome;

typedef struct measuring {
    const gf_stats_request *request;
    gf_context *context; /* of each file */
    gf_session session;
    int first; /* of the files at hand */
    outcome *results;
    const gf_binning *span; /* for all files; NULL lets each have its own */
} measuring;

typedef struct image {
    gf_inspector inspector; /* first, since run() gets its address */
    measuring *m;
    const char *path;
    gf_read_options options;
    gf_source source; /* a reader that has read nothing, or the pixels; or neither */
    gf_usage usage;
} image;

static bool is_pipe(const char *path)
{
    struct stat file;
    return gf_is_standard(path) ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

static bool run_plan(gf_inspector *inspector, gf_plan *plan, gf_view *result, gf_error *err)
{
    image *i = (image *)inspector;
    const bool ok = gf_image_alloc(result, plan->shape, err) &&
                    gf_run(&i->m->session, i->m->context,
                           &(gf_task){plan, i->source, .sink.image = *result}, &i->usage, err);
    if (ok && i->source.reader)
        gf_warn_of_later_frames(i->source.reader, &i->options);
    gf_reader_close(i->source.reader);
    i->source.reader = NULL;
    return ok;
}

static bool open_image(image *i, gf_error *err)
{
    if (!(i->source.reader = gf_reader_open(i->path, &i->options, err)))
        return false;
    i->inspector.shape = gf_reader_info(i->source.reader)->shape;
    return true;
}

/* Floats may need a second reading, so those from a pipe are held. */
static bool hold_if_needed(image *i, gf_error *err)
{
    if (i->inspector.shape.depth != GF_F32 || !is_pipe(i->path))
        return true;
    gf_plan copy = gf_plan_start(i->inspector.shape);
    gf_view pixels = {0};
    const bool ok = run_plan(&i->inspector, &copy, &pixels, err);
    i->source.image = pixels;
    return ok;
}

static bool count(image *i, gf_binning span, gf_summary *summary, gf_error *err)
{
    const gf_stats *stats = gf_inspect_stats(&i->inspector, span, err);
    if (stats)
        gf_summarise(summary, stats, span);
    return stats != NULL;
}

static bool reopen(image *i, gf_error *err)
{
    const gf_shape shape = i->inspector.shape;
    i->options.warn = NULL; /* the first reading did */
    return (i->source.image.data || open_image(i, err)) &&
           (gf_same_shape(i->inspector.shape, shape) ||
            gf_fail(err, "%s: it changed while it was read", i->path));
}

/* Counts a float image's colours again. Its alpha stays within 0 to 1. */
static bool recount(image *i, gf_binning span, gf_summary *summary, gf_error *err)
{
    const gf_channel_summary alpha = summary->channels[3];
    const bool ok = reopen(i, err) && count(i, span, summary, err);
    summary->channels[3] = alpha;
    return ok;
}

/* Sums of squares cancel where the mean dwarfs the deviation, so that is measured around it. */
static bool refine_deviation(image *i, gf_summary *summary, int c, gf_error *err)
{
    const double LEAST_SHARE = 1e-3;
    gf_channel_summary *channel = &summary->channels[c];
    const float mean = (float)channel->mean;
    if (channel->min == channel->max || channel->deviation >= LEAST_SHARE * fabsf(mean))
        return true;
    gf_plan relative = gf_plan_start(i->inspector.shape);
    if (!reopen(i, err) || !gf_plan_curve(&relative, gf_curve_op(GF_LEVELS, mean, 0, 1), err)) {
        gf_plan_free(&relative);
        return false;
    }
    const gf_stats *stats = gf_inspect_stats_after(&i->inspector, relative, err);
    if (stats)
        channel->deviation =
            fabsf(mean) * stats->channels[gf_channel_position(stats->shape.layout, c)].deviation;
    return stats != NULL;
}

static bool measure(image *i, gf_summary *summary, gf_error *err)
{
    const gf_binning *shared = i->m->span;
    if (!open_image(i, err) || !hold_if_needed(i, err))
        return false;
    if (i->inspector.shape.depth != GF_F32)
        return count(i, shared ? *shared : GF_UNIT_BINNING, summary, err);
    gf_binning own;
    bool ok = count(i, GF_UNIT_BINNING, summary, err) &&
              (!(shared || gf_summary_needs_span(summary, &own)) ||
               recount(i, shared ? *shared : own, summary, err));
    for (int c = 0; ok && c < 3; c++) {
        if (c > 0 && !summary->colour)
            summary->channels[c] = summary->channels[0];
        else
            ok = refine_deviation(i, summary, c, err);
    }
    return ok;
}

static bool measure_file(void *arg, int item, int worker, gf_error *err)
{
    (void)worker, (void)err;
    measuring *m = arg;
    outcome *r = &m->results[item];
    image i = {
        {.run = run_plan}, m, m->request->paths[m->first + item], .options = m->request->reading};
    i.options.threads = gf_pool_threads(m->context->pool);
    i.options.warn = m->span ? NULL : i.options.warn;
    r->cause = (gf_error){0};
    r->ok = measure(&i, &r->summary, &r->cause);
    if (!r->ok && r->cause.kind != GF_OTHER_ERROR)
        gf_error_prefix(&r->cause, "%s", i.path);
    r->times = i.usage.times;
    gf_reader_close(i.source.reader);
    gf_image_free(&i.source.image);
    gf_stats_free(&i.inspector.stats);
    return true;
}

/* The files are added up in order, so the total is the same on any number of threads. */
static bool measure_all(measuring *m, gf_pool *pool, gf_summary *total, gf_times *times,
                        gf_error *err)
{
    const gf_stats_request *request = m->request;
    *total = (gf_summary){0};
    for (m->first = 0; m->first < request->count; m->first += FILES_AT_ONCE) {
        const int files = GF_MIN(FILES_AT_ONCE, request->count - m->first);
        if (!gf_pool_run(pool, files, gf_pool_threads(pool), measure_file, m, err))
            return false;
        for (int i = 0; i < files; i++) {
            const outcome *r = &m->results[i];
            gf_times_add(times, &r->times);
            if (r->ok)
                gf_summary_add(total, &r->summary);
            if (!m->span)
                request->report(request->report_arg, request->paths[m->first + i],
                                r->ok ? &r->summary : NULL, r->ok ? NULL : &r->cause);
        }
    }
    return true;
}

/* Where the files' histograms have different spans, all are read again for one that covers them. */
static bool unify_histograms(measuring *m, gf_pool *pool, gf_summary *total, gf_times *times,
                             gf_error *err)
{
    gf_binning span;
    if (!gf_summary_needs_span(total, &span) ||
        (!total->no_histograms && total->span.kind == GF_EQUAL_BINS))
        return true;
    total->no_histograms = true;
    for (int i = 0; i < m->request->count; i++)
        if (is_pipe(m->request->paths[i]))
            return true;
    gf_summary again;
    m->span = &span;
    const bool ok =
        measure_all(m, pool, &again, times, err) &&
        (again.images == total->images ||
         gf_fail(err, "a file could not be read a second time; it changed, or memory ran out"));
    m->span = NULL;
    if (ok)
        *total = again;
    return ok;
}

/* Counting is quicker than decoding, so auto has no use for a GPU. */
static bool start(measuring *m, gf_context *context, gf_usage *usage, gf_error *err)
{
    const gf_stats_request *request = m->request;
    if (!gf_session_open(&m->session, context, request->device,
                         request->count > 1 ? GF_MANY_IMAGES : GF_ONE_IMAGE, err) ||
        !gf_session_start(&m->session, false, err))
        return false;
    gf_session_describe(&m->session, usage->device, sizeof usage->device);
    snprintf(usage->reason, sizeof usage->reason, "%s",
             request->device.kind == GF_AUTO ? "counting is quicker than decoding"
                                             : m->session.reason);
    return true;
}

bool gf_measure_files(gf_context *context, const gf_stats_request *request, gf_summary *total,
                      gf_usage *usage, gf_error *err)
{
    /* With plenty of files, each stays on one thread. */
    gf_context alone = *context;
    const bool plenty = request->count >= 4 * gf_pool_threads(context->pool);
    measuring m = {request, .context = plenty ? &alone : context};
    *usage = (gf_usage){0};
    const bool ok =
        (alone.pool = gf_pool_create(1, err)) &&
        (m.results = gf_alloc(GF_MIN(request->count, FILES_AT_ONCE) * sizeof *m.results, err)) &&
        start(&m, context, usage, err) &&
        measure_all(&m, context->pool, total, &usage->times, err) &&
        unify_histograms(&m, context->pool, total, &usage->times, err);
    gf_session_close(&m.session);
    gf_pool_destroy(alone.pool);
    free(m.results);
    return ok;
}
