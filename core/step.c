#include "core/step.h"

gf_rows gf_step_reads(const gf_step *step, gf_rows out)
{
    if (step->whole_input || step->in.height == 0)
        return (gf_rows){0, step->in.height};
    if (step->kernels->reads)
        return step->kernels->reads(step, out);
    /* Replicated and reflected rows lie inside this range too. */
    return (gf_rows){GF_MAX(out.top - step->halo, 0),
                     GF_MIN(out.bottom + step->halo, step->in.height)};
}

size_t gf_step_scratch(const gf_step *step, gf_tier tier, int rows)
{
    const size_t size = step->kernels->scratch ? step->kernels->scratch(step, tier, rows) : 0;
    return step->check ? GF_MAX(size, GF_CHECK_SCRATCH) : size;
}
