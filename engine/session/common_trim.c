#include "engine/session/common_trim.h"

#include <stdio.h>

#include "engine/session/prepare.h"
#include "engine/session/sequence.h"
#include "filters/trim/content.h"

typedef char area_text[48];

static gf_extent unite(gf_extent a, gf_extent b)
{
    return a.end == 0   ? b
           : b.end == 0 ? a
                        : (gf_extent){GF_MIN(a.start, b.start), GF_MAX(a.end, b.end)};
}

/* The setup's job ends where the trim stands. */
static bool find_common_content(gf_prepared *p, double tolerance, gf_patch *all, gf_error *err)
{
    *all = (gf_patch){0};
    for (bool more = true; more;) {
        gf_patch own;
        if (!gf_prepare(p, err) || !gf_find_content(&p->plan, tolerance, &own, err) ||
            !gf_reader_advance(&p->setup.reader, &more, err))
            return false;
        *all = (gf_patch){unite(all->x, own.x), unite(all->y, own.y)};
    }
    if (all->y.end == 0)
        *all = (gf_patch){{0, p->plan.shape.width}, {0, p->plan.shape.height}};
    return true;
}

static bool settle_trim(const gf_job_setup *s, int index, area_text area, gf_error *err)
{
    gf_operation *operation = &s->job->chain->operations[index];
    const gf_job before = {&(gf_chain){s->job->chain->operations, .count = index},
                           s->job->input,
                           .reading = s->job->reading,
                           .background = s->job->background,
                           .result.sink = &(gf_sink){0},
                           .placement = s->job->placement};
    gf_read_options options = *gf_reader_options(s->reader);
    options.warn = NULL;
    gf_prepared p = {.setup = {s->context, s->session, &before,
                               gf_reader_reopen(s->reader, &options, err), .usage = s->usage}};
    gf_patch kept;
    const bool ok =
        p.setup.reader && find_common_content(&p, operation->options.values[0].number, &kept, err);
    gf_prepared_free(&p);
    gf_reader_close(p.setup.reader);
    if (!ok)
        return false;
    snprintf(area, sizeof(area_text), "%dx%d+%d+%d", gf_length(kept.x), gf_length(kept.y),
             kept.x.start, kept.y.start);
    operation->op = gf_find_op("crop");
    gf_options_init(&operation->options, operation->op->params);
    return gf_options_set(&operation->options, gf_options_find(&operation->options, "area"), area,
                          err);
}

/* The crops' texts lie behind the operations. */
static bool copy_chain(gf_sequence *q, gf_error *err)
{
    const gf_chain *chain = q->job.chain;
    gf_operation *copy = gf_alloc(chain->count * (sizeof *copy + sizeof(area_text)), err);
    if (!copy)
        return false;
    q->chain = (gf_chain){memcpy(copy, chain->operations, chain->count * sizeof *copy),
                          .count = chain->count};
    q->job.chain = &q->chain;
    return true;
}

bool gf_settle_trims(const gf_job_setup *s, gf_error *err)
{
    gf_sequence *q = s->sequence;
    if (!q || !s->reader || !gf_reader_can_reopen(s->reader) ||
        gf_reader_options(s->reader)->wanted == GF_ONE_FRAME ||
        !(gf_animates(s) || gf_reader_info(s->reader)->timing.animated))
        return true;
    const gf_op *trim = gf_find_op("trim");
    for (int i = 0, count = q->job.chain->count; i < count; i++)
        if (q->job.chain->operations[i].op == trim &&
            !((q->chain.operations || copy_chain(q, err)) &&
              settle_trim(s, i, ((area_text *)(q->chain.operations + count))[i], err)))
            return false;
    return true;
}
