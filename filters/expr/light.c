#include "filters/expr/light.h"

#include "filters/expr/expr.h"

gf_light gf_light_of(const gf_plan *plan)
{
    return plan->shape.depth == GF_F32 ? plan->light : GF_LIGHT_ENCODED;
}

/* It is a formula, so that every device computes it alike. That says nothing of the values' range.
 */
static bool plan_curve(gf_plan *plan, const char *formula, gf_light result, gf_error *err)
{
    const gf_variable variables[] = {{"v", .input = GF_IN_SAMPLE}, {0}};
    const gf_axes pixels = {{.step = 1}, {.step = 1}};
    const gf_plan before = *plan;
    const bool ok = gf_plan_formula(plan, plan->shape, formula, variables, pixels, err) != NULL;
    plan->scale = before.scale;
    plan->rescaled = before.rescaled;
    plan->light = result;
    return ok;
}

bool gf_plan_encode_light(gf_plan *plan, gf_error *err)
{
    return gf_light_of(plan) != GF_LIGHT_LINEAR ||
           plan_curve(plan, "v <= 0.0031308 ? 12.92*v : 1 + 1.055*(v^(1/2.4) - 1)",
                      GF_LIGHT_ENCODED, err);
}

bool gf_plan_decode_light(gf_plan *plan, gf_error *err)
{
    return gf_light_of(plan) != GF_LIGHT_ENCODED ||
           plan_curve(plan, "v <= 0.04045 ? v/12.92 : (1 + (v - 1)/1.055)^2.4", GF_LIGHT_LINEAR,
                      err);
}
