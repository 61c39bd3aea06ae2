#include "filters/second.h"

#include "filters/point/point.h"
#include "filters/range/range.h"

static bool promote(gf_plan *plan, const gf_view *second, bool alpha, gf_error *err)
{
    const gf_shape other = second->shape;
    const gf_layout layout = plan->shape.layout;
    const int colors = GF_MAX(gf_colors(layout), gf_colors(other.layout));
    const bool ok = gf_plan_convert(
        plan, gf_layout_of(colors, alpha || gf_has_alpha(layout), gf_is_bgr(layout)),
        GF_MAX(plan->shape.depth, other.depth), err);
    gf_plan_note_scale(plan, second);
    return ok;
}

bool gf_plan_promote(gf_plan *plan, const gf_value *second, gf_error *err)
{
    return promote(plan, second->image, false, err);
}

bool gf_check_same_size(const gf_plan *plan, const gf_value *second, gf_error *err)
{
    const gf_shape first = plan->shape, other = second->image->shape;
    if (first.width != other.width || first.height != other.height)
        return gf_fail(err, "the sizes must be equal, but the image is %dx%d and %s is %dx%d",
                       first.width, first.height, second->text, other.width, other.height);
    return true;
}

bool gf_plan_match(gf_plan *plan, const gf_value *second, gf_error *err)
{
    const gf_shape other = second->image->shape;
    return gf_check_same_size(plan, second, err) &&
           promote(plan, second->image, gf_has_alpha(other.layout), err);
}

void gf_step_attach(gf_step *step, const gf_value *second, bool alpha)
{
    const gf_layout layout = step->in.layout;
    step->with = second->image;
    step->with_shape = second->image->shape;
    step->with_shape.layout = gf_layout_of(gf_colors(layout), alpha, gf_is_bgr(layout));
    step->with_shape.depth = step->in.depth;
}
