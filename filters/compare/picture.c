#include "filters/compare/picture.h"

bool gf_plan_picture(gf_plan *plan, const gf_picture_args *args, gf_error *err)
{
    static const gf_kernels kernels = {.cpu = GF_ISA_TABLE(gf_picture_cpu)};
    const gf_shape out = {args->marks.shape.width, args->marks.shape.height, GF_RGB, GF_U8};
    return gf_plan_add(plan, &kernels, out, args, sizeof *args, err) != NULL;
}
