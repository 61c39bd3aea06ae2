/* The phases on the host, but for the two that touch pixels, which each kernel brings along. */
#ifndef GF_FILTERS_COMPONENTS_PHASES_H
#define GF_FILTERS_COMPONENTS_PHASES_H

#include "filters/components/components.h"

typedef void gf_row_phase(const gf_call *call, const gf_components *c, int y);

static inline void gf_rank_runs(const gf_components *c, int y)
{
    uint32_t count = 0;
    for (int i = 0; i < c->across; i++) {
        const gf_mask_word word = gf_mask_word_at(c, i, y);
        c->ranks[word.index] = count;
        count += gf_count_bits(word.starts);
    }
    c->runs[y] = count;
}

static inline void gf_sum_rows(uint32_t *counts, int height)
{
    uint32_t sum = 0;
    for (int y = 0; y < height; y++) {
        const uint32_t count = counts[y];
        counts[y] = sum;
        sum += count;
    }
    counts[height] = sum;
}

static inline void gf_join_row(const gf_components *c, int y, bool diagonal)
{
    for (int i = 0; i < c->across; i++)
        gf_join_word(c, i, y, diagonal);
}

static inline void gf_join_strip(const gf_components *c, int top, int bottom, bool diagonal)
{
    for (int y = top; y < bottom; y++) {
        for (size_t run = c->runs[y], end = c->runs[y + 1]; run < end; run++) {
            c->parents[run] = (uint32_t)run;
            c->values[run] = 0;
        }
        if (y > top)
            gf_join_row(c, y, diagonal);
    }
}

static inline void gf_count_roots(const gf_components *c, int y)
{
    uint32_t count = 0;
    for (uint32_t run = c->runs[y]; run < c->runs[y + 1]; run++)
        count += c->parents[run] == run;
    c->roots[y] = count;
}

static inline void gf_number_roots(const gf_components *c, int y)
{
    for (uint32_t run = c->runs[y], label = c->roots[y]; label < c->roots[y + 1]; run++)
        if (c->parents[run] == run)
            c->values[run] = (uint16_t)++label;
}

static inline void gf_run_phase(const gf_call *call, gf_row_phase *find_bits, gf_row_phase *paint)
{
    const gf_components_args *args = call->step->args;
    const gf_components c = gf_components_of(call);
    const int height = call->in.shape.height;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        switch (args->phase) {
        case GF_FIND_RUNS:
            find_bits(call, &c, y);
            gf_rank_runs(&c, y);
            break;
        case GF_SUM_RUNS:
            gf_sum_rows(c.runs, height);
            break;
        case GF_JOIN_STRIPS:
            if (y % GF_STRIP_ROWS == 0)
                gf_join_strip(&c, y, GF_MIN(y + GF_STRIP_ROWS, height), args->diagonal);
            break;
        case GF_JOIN_SEAMS:
            for (int seam = GF_STRIP_ROWS; seam < height; seam += GF_STRIP_ROWS)
                gf_join_row(&c, seam, args->diagonal);
            break;
        case GF_MARK_STRONG:
            for (int i = 0; i < c.across; i++)
                gf_mark_word(&c, i, y);
            break;
        case GF_COUNT_ROOTS:
            gf_count_roots(&c, y);
            break;
        case GF_SUM_ROOTS:
            gf_sum_rows(c.roots, height);
            break;
        case GF_NUMBER_ROOTS:
            gf_number_roots(&c, y);
            break;
        case GF_PAINT_RUNS:
            paint(call, &c, y);
            break;
        }
    }
}

#endif
