#define GF_REAL_BITS 64

#include "filters/linear/ref_tmpl.h"

void gf_linear_double_ref(const gf_call *call)
{
    linear_ref(call);
}
