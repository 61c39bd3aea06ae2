#include "engine/chain/input.h"

#include "filters/expr/light.h"
#include "filters/geometry/geometry.h"
#include "filters/resize/resize.h"

static gf_shape turned(gf_shape shape, int orientation)
{
    const gf_shape swapped = {shape.height, shape.width, shape.layout, shape.depth};
    return orientation >= 5 ? swapped : shape;
}

/*
 * If the decoder can do part of the first stage's shrinking, plans the rest of it and takes that
 * stage off the chain. The image is turned upright afterwards, when it is small.
 */
static bool plan_scaled_decode(gf_plan *plan, gf_reader *reader, gf_chain *chain, int orientation,
                               gf_error *err)
{
    if (chain->count == 0 || !chain->operations->op->shrinks_to)
        return true;
    const gf_operation *operation = chain->operations;
    const gf_shape full = plan->shape;
    gf_shape out;
    if (!operation->op->shrinks_to(turned(full, orientation), operation->options.values, &out, err))
        return gf_fail_in(err, "%s", operation->op->name);
    out = turned(out, orientation);

    const int room = GF_MIN(full.width / out.width, full.height / out.height) / 2;
    const int divisor = room >= 8 ? 8 : room >= 4 ? 4 : 2;
    if (room < 2 || !gf_reader_shrink(reader, divisor))
        return true;
    chain->operations++;
    chain->count--;
    plan->shape = gf_reader_info(reader)->shape;
    /* Sides were rounded up, so the last row and column may lie partly outside the picture. */
    const gf_region picture = {0, 0, (double)full.width / divisor, (double)full.height / divisor};
    return gf_plan_resize(plan, picture, out.width, out.height, GF_LANCZOS3, err);
}

bool gf_plan_file(gf_plan *plan, gf_reader *reader, const gf_chain *chain,
                  const gf_input_options *options, gf_error *err)
{
    plan->max_pixels = options->read.max_pixels;
    if (!reader)
        return gf_chain_plan(chain, plan, err);
    const gf_file_info *info = gf_reader_info(reader);
    const int orientation = options->orient ? info->orientation : 1;
    gf_chain rest = *chain;
    plan->shape = info->shape;
    plan->light = info->linear ? GF_LIGHT_LINEAR : GF_LIGHT_UNSTATED;
    const bool upright =
        options->preprocessing
            ? gf_plan_preprocessing(plan, info, options->orient, options->preprocessing, err)
            : (!options->encode_light || gf_plan_encode_light(plan, err)) &&
                  plan_scaled_decode(plan, reader, &rest, orientation, err) &&
                  gf_plan_orient(plan, orientation, err);
    return (upright && gf_chain_plan_for(&rest, info->name, plan, err)) ||
           gf_fail_in(err, "%s", info->name);
}

void gf_warn_of_later_frames(gf_reader *reader, const gf_read_options *options)
{
    bool more;
    gf_error warning;
    if (options->frame_given || !options->warn ||
        (gf_reader_next(reader, &more, &warning) && !more)) /* a broken frame is one too */
        return;
    gf_error_set(&warning, "%s: only the first frame was read; --frame N picks one",
                 gf_reader_info(reader)->name);
    options->warn(&warning);
}
