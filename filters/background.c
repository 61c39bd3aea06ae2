#include "filters/background.h"

#include "filters/point/point.h"

gf_background gf_background_of(const gf_value *option, gf_background fallback)
{
    const double *list = option->list;
    return option->given ? (gf_background){true, {list[0], list[1], list[2], list[3]}} : fallback;
}

bool gf_plan_fill(gf_plan *plan, gf_background background, gf_fill *fill, gf_error *err)
{
    static const double white[] = {1, 1, 1, 1}, transparent[] = {0, 0, 0, 0};
    *fill = (gf_fill){{plan->added.index}};
    if (plan->added.indexed)
        return true;

    const gf_shape in = plan->shape;
    const bool alpha = gf_has_alpha(in.layout);
    const double *rgba = background.given ? background.rgba : alpha ? transparent : white;
    const bool colored = rgba[0] != rgba[1] || rgba[0] != rgba[2];
    const gf_layout layout = gf_layout_of(colored ? 3 : gf_colors(in.layout), alpha || rgba[3] < 1,
                                          gf_is_bgr(in.layout));
    for (int i = 0; i < gf_channels(layout); i++)
        gf_store_value(fill, i, in.depth,
                       (float)(rgba[gf_stored_channel(layout, i)] * gf_full_value(in.depth)));
    return gf_plan_convert(plan, layout, in.depth, err);
}

void gf_plan_moves_or_fills(gf_plan *plan, const gf_fill *fill)
{
    const gf_shape shape = plan->shape;
    gf_added_color *added = &plan->added;
    uint16_t rgba[4];
    for (int c = 0; c < 4; c++) {
        const int i = gf_channel_position(shape.layout, c);
        rgba[c] = i < 0 ? UINT16_MAX
                        : gf_change_depth(gf_load(fill, i, shape.depth), GF_U16, shape.depth);
    }
    if (!added->present)
        memcpy(added->rgba, rgba, sizeof rgba);
    added->present = true;
    plan->steps[plan->count - 1].only_moves =
        added->indexed || memcmp(added->rgba, rgba, sizeof rgba) == 0;
}
