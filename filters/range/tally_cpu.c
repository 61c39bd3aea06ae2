#include "filters/range/tally.h"

/* Masks rather than branches, so that it vectorises. `alpha` is the last channel's index, or 0. */
static gf_range_tally tally_row(const float *row, int samples, int alpha)
{
    const int skipped = alpha ? alpha : -1;
    int32_t count = 0, midtones = 0, far = 0;
    int32_t min = INT32_MAX, max = INT32_MIN, far_min = INT32_MAX, far_max = INT32_MIN;
    for (int i = 0; i < samples; i++) {
        const float v = row[i];
        const int32_t key = gf_sort_key(v);
        const int32_t counted = -(gf_is_counted(v) & ((i & alpha) != skipped));
        const int32_t is_far = counted & -gf_is_far(v);
        count -= counted;
        midtones -= counted & -((v > 0.0f) & (v < 1.0f));
        far -= is_far;
        min = GF_MIN(min, (key & counted) | (INT32_MAX & ~counted));
        max = GF_MAX(max, (key & counted) | (INT32_MIN & ~counted));
        far_min = GF_MIN(far_min, (key & is_far) | (INT32_MAX & ~is_far));
        far_max = GF_MAX(far_max, (key & is_far) | (INT32_MIN & ~is_far));
    }
    return (gf_range_tally){count, midtones, far, min, max, far_min, far_max};
}

void GF_ISA_NAME(gf_tally_cpu)(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    const int alpha = gf_has_alpha(shape.layout) ? gf_colors(shape.layout) : 0;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const gf_range_tally tally =
            tally_row((const float *)gf_row(&call->in, y), gf_row_samples(shape), alpha);
        memcpy(gf_row(&call->out, y), &tally, sizeof tally);
    }
}
