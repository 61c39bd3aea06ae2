#include "filters/mix/mix.h"

/* The formula vectorises as it stands, once the depth is a constant. */
void GF_ISA_NAME(gf_mix_cpu)(const gf_call *call)
{
    for (int y = call->out.top; y < call->out.bottom; y++)
        GF_WITH_DEPTH(call->out.shape.depth, gf_mix_row, call, y);
}
