#include "workflows/compare/metrics.h"

#include "filters/compare/ssim.h"

enum { DELTAS, SSIM, MARKS, PLAN_COUNT };

typedef struct state {
    gf_metric_images *images;
    gf_view spans; /* what the deltas' plan makes */
} state;

/* Of every few rows, since it is only for an estimate. The CPU skips such rows. */
static double share_of_equal_rows(const gf_metric_images *m)
{
    enum { STEP = 7 };
    int equal = 0, seen = 0;
    for (int y = 0; y < m->a.shape.height; y += STEP, seen++)
        equal += memcmp(gf_row(&m->a, y), gf_row(&m->b, y), gf_row_bytes(m->a.shape)) == 0;
    return (double)equal / seen;
}

static bool any_pixel_differs(void *arg)
{
    const state *s = arg;
    s->images->deltas = gf_deltas_total(&s->spans);
    return s->images->deltas.largest > 0;
}

/* The sum so far goes into the first span, which keeps the order of additions. */
static void continue_sum(gf_deltas *sum, const gf_view *spans, gf_rows rows)
{
    const gf_view band = gf_band(spans, rows.top, rows.bottom);
    gf_deltas first;
    memcpy(&first, band.data, sizeof first);
    gf_store_deltas(band.data, 0, gf_deltas_sum(*sum, first));
    *sum = gf_deltas_total(&band);
}

/* Among many pairs, auto has a GPU only for decoding. */
static bool stays_on_cpu(const gf_session *session, const gf_metric *metric)
{
    return metric->host_only ||
           (session->choice.kind == GF_AUTO && session->pace == GF_MANY_IMAGES);
}

/* All three plans start from A, so two are taps, and a GPU gets each image once. */
bool gf_run_metrics(gf_session *session, gf_context *context, const gf_compare_options *options,
                    gf_metric_images *m, gf_usage *usage, gf_error *err)
{
    gf_plan plans[PLAN_COUNT];
    for (int i = 0; i < PLAN_COUNT; i++)
        plans[i] = gf_plan_start(m->a.shape);
    const gf_view *judged = m->judged.data == m->b.data ? &m->b : &m->judged;
    state s = {.images = m};
    bool ok = gf_plan_deltas(&plans[DELTAS], &m->b, err) &&
              gf_image_alloc(&s.spans, plans[DELTAS].shape, err) &&
              options->metric->plan(&plans[MARKS], judged, &options->tuning, err) &&
              (!m->ssim.data || gf_plan_ssim(&plans[SSIM], &m->b, err));
    gf_task task = {
        .plan = &plans[MARKS],
        .source.image = m->a,
        .sink.image = m->marks,
        .taps = (gf_tap[]){{0, &plans[DELTAS], {.image = s.spans}},
                           {0, &plans[SSIM], {.image = m->ssim}}},
        .tap_count = m->ssim.data ? 2 : 1,
        .placement = stays_on_cpu(session, options->metric) ? GF_CPU_ONLY : GF_ANY_DEVICE,
        .skipped = gf_session_weighs_tasks(session) ? share_of_equal_rows(m) : 0,
        .wants_result = any_pixel_differs,
        .arg = &s,
    };
    ok = ok && gf_run(session, context, &task, usage, err);
    for (int y = 0; ok && m->deltas.largest == 0 && y < m->marks.bottom; y++)
        memset(gf_row(&m->marks, y), GF_MARK_SAME, m->marks.shape.width);
    if (ok && m->running)
        continue_sum(m->running, &s.spans, m->running_rows);
    gf_image_free(&s.spans);
    for (int i = 0; i < PLAN_COUNT; i++)
        gf_plan_free(&plans[i]);
    return ok;
}
