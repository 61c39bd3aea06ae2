#include "api/tensor_options.h"

#include "api/boundary.h"
#include "core/text.h"

static bool check_sides(const char *name, int width, int height, gf_error *err)
{
    return (width == 0 && height == 0) || gf_check_size(width, height, INT64_MAX, err) ||
           gf_fail_in(err, "%s", name);
}

static bool check_item(const gf_tensor_item *given, size_t size, gf_error *err)
{
    gf_tensor_item item;
    if (!GF_READ_STRUCT(gf_tensor_item, failure, &item, given, err))
        return false;
    if (item.size != size)
        return gf_fail(err, "its size is not the first item's");
    if (!item.bytes && (!item.path || gf_is_standard(item.path)))
        return gf_fail(err, "it needs bytes, or a path other than '-'");
    return gf_check_range("x", item.x, -GF_MAX_SIDE, GF_MAX_SIDE, err) &&
           gf_check_range("y", item.y, -GF_MAX_SIDE, GF_MAX_SIDE, err) &&
           check_sides("its box", item.width, item.height, err);
}

static bool check_ranges(const double range[2], const char *name, gf_error *err)
{
    return (range[0] >= 1e-6 && range[0] <= range[1] && range[1] <= 1e6) ||
           gf_fail(err, "the random boxes' %s must be a range within 1e-6 to 1e6, not %g to %g",
                   name, range[0], range[1]);
}

static bool find_filter(const char *name, gf_resize_filter *filter, gf_error *err)
{
    for (*filter = GF_NEAREST; gf_resize_filter_names[*filter]; ++*filter)
        if (strcmp(name, gf_resize_filter_names[*filter]) == 0)
            return true;
    return gf_fail(err, "the filter must be nearest, area, linear, cubic or lanczos3, not '%.100s'",
                   name);
}

static bool read_geometry(gf_tensor_request *r, const gf_tensor_options *o, gf_error *err)
{
    r->ranges =
        (gf_box_ranges){{o->box_scale[0], o->box_scale[1]}, {o->box_ratio[0], o->box_ratio[1]}};
    const bool random = o->box_scale[0] != 0 || o->box_scale[1] != 0 || o->box_ratio[0] != 0 ||
                        o->box_ratio[1] != 0;
    r->preprocessing = (gf_preprocessing){
        .random = random ? &r->ranges : NULL,
        .shorter_side = o->shorter_side,
        .width = o->width,
        .height = o->height,
        .crop_width = o->crop_width,
        .crop_height = o->crop_height,
    };
    if (o->shorter_side && o->width)
        return gf_fail(err, "resize either the shorter side, or to a width and a height");
    return (!random || (check_ranges(o->box_scale, "scale", err) &&
                        check_ranges(o->box_ratio, "ratio", err))) &&
           gf_check_range("shorter_side", o->shorter_side, 0, GF_MAX_SIDE, err) &&
           check_sides("the size", o->width, o->height, err) &&
           check_sides("the crop", o->crop_width, o->crop_height, err) &&
           find_filter(o->filter ? o->filter : "linear", &r->preprocessing.filter, err);
}

static bool read_format(gf_tensor_request *r, const gf_tensor_options *o, gf_error *err)
{
    static const gf_depth depths[] = {
        [GF_ELEMENT_U8] = GF_U8, [GF_ELEMENT_F16] = GF_U16, [GF_ELEMENT_F32] = GF_F32};
    if (!gf_check_range("element", r->tensor.element, GF_ELEMENT_U8, GF_ELEMENT_F32, err))
        return false;
    gf_tensor_format *format = &r->format;
    *format = (gf_tensor_format){.image.depth = depths[r->tensor.element], r->tensor.planar};
    for (int c = 0; c < GF_COUNT(o->mean); c++) {
        format->mean[c] = o->mean[c];
        format->deviation[c] = o->deviation[c] == 0 ? 1 : o->deviation[c];
        if (!isfinite(o->mean[c]) || !isfinite(o->deviation[c]))
            return gf_fail(err, "means and deviations must be finite");
        if (format->image.depth == GF_U8 && (o->mean[c] != 0 || o->deviation[c] != 0))
            return gf_fail(err, "a mean or a deviation needs a tensor of floats");
    }
    return true;
}

bool gf_read_tensor_request(gf_tensor_request *r, const gf_library *library, gf_tensor_item *items,
                            int count, const gf_tensor_options *given, const gf_tensor *tensor,
                            gf_error *err)
{
    gf_tensor_options options;
    *r = (gf_tensor_request){.items = items, .count = count};
    if (!gf_check_range("count", count, 1, GF_MAX_SIDE, err) || !gf_require(items, err) ||
        !gf_require(tensor, err) ||
        !GF_READ_STRUCT(gf_tensor, allocation, &r->tensor, tensor, err) ||
        !GF_READ_STRUCT(gf_tensor_options, deviation, &options, given, err))
        return false;
    for (int i = 0; i < count; i++)
        if (!check_item(gf_item_at(r, i), items->size, err))
            return gf_fail_in(err, "item %d", i);
    r->chain = options.chain;
    r->orient = !options.no_orient;
    return read_geometry(r, &options, err) && read_format(r, &options, err) &&
           (!r->chain || gf_check_chain(library, r->chain, err));
}
