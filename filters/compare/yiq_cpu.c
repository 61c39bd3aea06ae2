#include "filters/compare/yiq.h"

#include "filters/compare/tuned.h"

GF_INLINE void mark_span_of(const gf_call *call, int y, int from, int to, gf_storage s)
{
    const gf_yiq_args args = *(const gf_yiq_args *)call->step->args;
    const gf_view a = call->in, b = call->with;
    uint8_t *restrict marks = gf_row(&call->out, y);
    for (int x = from; x < to; x++)
        marks[x] = gf_yiq_mark(&a, &b, x, y, args, s);
}

static void mark_span(const gf_call *call, int y, int from, int to)
{
    GF_WITH_STORAGE(call->in.shape, mark_span_of, call, y, from, to);
}

void GF_ISA_NAME(gf_yiq_cpu)(const gf_call *call)
{
    gf_mark_unequal_spans(call, mark_span);
}
