#define GF_REAL_BITS 64

#include "filters/linear/cpu_tmpl.h"

void GF_ISA_NAME(gf_linear_double_cpu)(const gf_call *call)
{
    linear_cpu(call, gf_linear_double_ref);
}
