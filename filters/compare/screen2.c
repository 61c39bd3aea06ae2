#include "filters/compare/screen2.h"

enum { CELL = GF_SCREEN_CELL };

void gf_screen2_revise(const gf_call *call, const gf_screen2_dsp *dsp)
{
    gf_screen2 s = {dsp, {call->in, call->with}, .marks = call->out, .strips_row = -1};
    gf_screen2_lay_out(&s, call->in.shape, call->scratch);
    for (int row = call->out.top / CELL; row * CELL < call->out.bottom; row++) {
        const gf_rows rows = {GF_MAX(row * CELL, call->out.top),
                              GF_MIN((row + 1) * CELL, call->out.bottom)};
        gf_screen2_excuse(&s, row, rows);
        gf_screen2_blame(&s, row, rows);
    }
}

/* screen1 is done with the scratch before the revision starts. */
static size_t scratch_size(const gf_step *step, gf_tier tier, int rows)
{
    const size_t first = gf_screen_scratch(step, tier, rows);
    const size_t second = gf_screen2_lay_out(&(gf_screen2){0}, step->in, NULL);
    return GF_MAX(first, second);
}

static bool plan_screen2(gf_plan *plan, const gf_view *b, const gf_metric_options *options,
                         gf_error *err)
{
    (void)options;
    static const gf_kernels kernels = {
        .ref = gf_screen2_ref, .cpu = GF_ISA_TABLE(gf_screen2_cpu), .scratch = scratch_size};
    gf_step *step = gf_plan_marks(plan, b, &kernels, NULL, 0, err);
    if (!step)
        return false;
    gf_step_set_window(step, GF_SCREEN2_HALO, GF_REPLICATE);
    step->cost = b->shape.depth == GF_U8 ? 24.0f : 36.0f;
    return true;
}

const gf_metric gf_metric_screen2 = {.name = "screen2", .plan = plan_screen2, .host_only = true};
