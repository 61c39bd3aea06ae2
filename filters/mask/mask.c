#include "filters/mask/mask.h"

#include "filters/op.h"
#include "filters/rgba.h"
#include "filters/second.h"

void gf_mask_ref(const gf_call *call)
{
    const gf_depth depth = call->in.shape.depth;
    for (int y = call->out.top; y < call->out.bottom; y++) {
        for (int x = 0; x < call->in.shape.width; x++) {
            gf_rgba pixel = gf_load_rgba(gf_row(&call->in, y), x, call->in.shape.layout, depth);
            const gf_rgba mask =
                gf_load_rgba(gf_row(&call->with, y), x, call->with.shape.layout, depth);
            const uint32_t alpha = gf_masked(pixel.v[GF_ALPHA], mask.v[0], depth);
            pixel.v[GF_ALPHA] = gf_masked(alpha, mask.v[GF_ALPHA], depth);
            gf_store_rgba(gf_row(&call->out, y), x, pixel, call->out.shape.layout, depth);
        }
    }
}

static bool plan_mask(gf_plan *plan, const gf_value *values, gf_error *err)
{
    static const gf_kernels kernels = {GF_KERNELS(gf_mask)};
    if (!gf_check_same_size(plan, values, err))
        return false;
    gf_shape out = plan->shape;
    out.layout = gf_layout_of(gf_colors(out.layout), true, gf_is_bgr(out.layout));
    gf_step *step = gf_plan_add(plan, &kernels, out, NULL, 0, err);
    if (!step)
        return false;
    step->with = values->image;
    step->with_shape = out;
    step->with_shape.layout = gf_layout_of(1, gf_has_alpha(step->with->shape.layout), false);
    step->cost = 0.2f;
    return true;
}

const gf_op gf_op_mask = {
    .name = "mask",
    .summary = "Make parts transparent with a mask",
    .details = "Multiplies alpha by M's grey, and then by M's own alpha, so white keeps a pixel "
               "and black or transparent hides it. An image without alpha gains it. M is brought "
               "to the image's depth, and kept within 0 to 1. Colours are copied. Exact for a grey "
               "M of that depth without alpha; otherwise within 1 level.",
    .params =
        (const gf_param[]){
            {"with", GF_PARAM_IMAGE, "M", "The mask, of the same size.", .required = true}, {0}},
    .second_is_data = true,
    .examples = (const char *const[]){"", NULL},
    .plan = plan_mask,
};
