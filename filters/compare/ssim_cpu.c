#include "filters/compare/ssim.h"

#include "filters/compare/tuned.h"
#include "filters/rows.h"

/* The greys' sums and differences for the rows of a window, each made when it is first needed. */
typedef struct ring {
    float *rows; /* in pairs: row y is in pair y % GF_SSIM_TAPS */
    ptrdiff_t pitch;
    int ready; /* the rows above this one have been made, or were never needed */
} ring;

static float *pair_of(const ring *r, int y)
{
    return r->rows + y % GF_SSIM_TAPS * 2 * r->pitch;
}

GF_INLINE void make_pair(const gf_call *call, int y, float *restrict sums,
                         float *restrict differences, gf_storage s)
{
    const uint8_t *a = gf_row(&call->in, y), *b = gf_row(&call->with, y);
    const int width = call->in.shape.width;
    for (int x = 0; x < width; x++) {
        const gf_moments m = gf_moments_at(a, b, x, s);
        sums[x] = m.sum;
        differences[x] = m.difference;
    }
    gf_pad_row(sums, width, GF_SSIM_RADIUS, sizeof(float), GF_REPLICATE);
    gf_pad_row(differences, width, GF_SSIM_RADIUS, sizeof(float), GF_REPLICATE);
}

/* Leaves each of the four moments in a row of its own. */
static void sum_columns(const gf_call *call, const ring *r, int y, float *columns)
{
    const gf_ssim_args args = *(const gf_ssim_args *)call->step->args;
    const ptrdiff_t pitch = r->pitch;
    const float *pairs[GF_SSIM_TAPS];
    for (int k = 0; k < GF_SSIM_TAPS; k++)
        pairs[k] = pair_of(
            r, gf_border_index(y + k - GF_SSIM_RADIUS, call->in.shape.height, GF_REPLICATE));
    GF_INDEPENDENT
    for (ptrdiff_t i = 0; i < pitch; i++) {
        gf_moments column = {0};
        for (int k = 0; k < GF_SSIM_TAPS; k++)
            gf_moments_add(&column, args.weights[k],
                           gf_moments_of(pairs[k][i], pairs[k][pitch + i]));
        columns[i] = column.sum;
        columns[pitch + i] = column.difference;
        columns[2 * pitch + i] = column.sum_squared;
        columns[3 * pitch + i] = column.difference_squared;
    }
}

static void sum_windows(const gf_call *call, const float *columns, ptrdiff_t pitch,
                        float *restrict out)
{
    const gf_ssim_args args = *(const gf_ssim_args *)call->step->args;
    const int width = call->in.shape.width;
    for (ptrdiff_t x = 0; x < width; x++) {
        gf_moments window = {0};
        for (int k = 0; k < GF_SSIM_TAPS; k++) {
            const float *c = columns + x + k;
            gf_moments_add(&window, args.weights[k],
                           (gf_moments){c[0], c[pitch], c[2 * pitch], c[3 * pitch]});
        }
        out[x] = gf_ssim_of(window);
    }
}

void GF_ISA_NAME(gf_ssim_cpu)(const gf_call *call)
{
    const gf_shape shape = call->in.shape;
    const ptrdiff_t pitch = shape.width + 2 * GF_SSIM_RADIUS;
    float *columns = call->scratch;
    ring r = {columns + 4 * pitch, pitch, 0};
    int seen = 0, last_unequal = -1;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        const gf_rows window = gf_step_reads(call->step, (gf_rows){y, y + 1});
        for (seen = GF_MAX(seen, window.top); seen < window.bottom; seen++)
            last_unequal = gf_equal_span(call, seen, 0, shape.width) ? last_unequal : seen;

        float *out = (float *)gf_row(&call->out, y);
        if (last_unequal < window.top) {
            for (int x = 0; x < shape.width; x++)
                out[x] = 1.0f;
            continue;
        }
        for (r.ready = GF_MAX(r.ready, window.top); r.ready < window.bottom; r.ready++) {
            float *sums = pair_of(&r, r.ready) + GF_SSIM_RADIUS;
            GF_WITH_STORAGE(shape, make_pair, call, r.ready, sums, sums + pitch);
        }
        sum_columns(call, &r, y, columns);
        sum_windows(call, columns, pitch, out);
    }
}
