#define GF_REAL_BITS 32

#include "filters/linear/ref_tmpl.h"

void gf_linear_float_ref(const gf_call *call)
{
    linear_ref(call);
}
