#include "engine/chain/output_metadata.h"

#include "engine/chain/mapping.h"
#include "filters/expr/light.h"
#include "filters/point/point.h"
#include "filters/range/range.h"
#include "io/colour/profile.h"
#include "io/colour/stated.h"
#include "io/format.h"
#include "io/metadata/refresh.h"

static bool convert_second(const gf_output_setup *how, gf_step *step, const gf_buffer *icc,
                           gf_light light, gf_buffer *variants, gf_error *err)
{
    const gf_operation *operation = how->chain->operations;
    while (&operation->second != step->with)
        operation++;
    if (operation->op->second_is_data) {
        step->with_id = operation->second_colours->id;
        return true;
    }
    gf_first_colours first = {.icc = icc, .light = light};
    if (how->input)
        first.primaries = how->input->chromaticities;
    void *variant =
        gf_buffer_reserve(variants, sizeof variant, err)
            ? gf_second_in_profile(operation->second_colours, step, first, how->pool, err)
            : NULL;
    return variant ? gf_buffer_append(variants, &variant, sizeof variant, err)
                   : gf_fail_in(err, "%s", gf_second_input_path(operation));
}

/* Only an input can have brought the profile that something failed on. */
static bool fail_on_profile(const gf_output_setup *how, gf_error *err)
{
    return how->input && gf_fail_in(err, "%s", how->input->name);
}

/* A linear file's primaries need a profile once its colours have sRGB's curve. */
static bool take_profile(const gf_output_setup *how, gf_metadata *out, gf_error *err)
{
    const gf_file_info *input = how->input;
    const gf_buffer *icc = input->cmyk && how->coded ? &input->ink_profile : &input->metadata.icc;
    out->origin = input->metadata.origin;
    if (!input->linear || how->stored.depth == GF_F32)
        return gf_buffer_append(&out->icc, icc->data, icc->size, err);
    out->origin = GF_PROFILE_FROM_PRIMARIES;
    return gf_profile_of_primaries(&out->icc, &input->chromaticities, false,
                                   gf_colors(input->shape.layout), err);
}

/* Leaves `icc` with the result's profile. */
static bool follow_colours(const gf_output_setup *how, gf_plan *plan, gf_buffer *icc,
                           gf_buffer *variants, gf_error *err)
{
    gf_light light = how->input && how->input->linear
                         ? (how->reading->encode_light ? GF_LIGHT_ENCODED : GF_LIGHT_LINEAR)
                         : GF_LIGHT_UNSTATED;
    for (int i = 0; i < plan->count; i++) {
        gf_step *step = &plan->steps[i];
        light = step->in.height && step->in.depth != GF_F32 ? GF_LIGHT_ENCODED : light;
        if (step->with && !step->with_id && !convert_second(how, step, icc, light, variants, err))
            return false;
        if (!gf_profile_fit(icc, gf_colors(step->out.layout), err))
            return fail_on_profile(how, err);
    }
    return gf_profile_fit(icc, gf_colors(how->stored.layout), err) || fail_on_profile(how, err);
}

/* Whether the result's colours must become sRGB, because the output cannot say what they are. */
static bool needs_srgb(const gf_output_setup *how, const gf_metadata *metadata, gf_part_set stored)
{
    if (metadata->origin != GF_PROFILE_EMBEDDED && how->format->plain_values)
        return false;
    return !gf_has_part(stored, GF_PART_PROFILE) ||
           (metadata->origin == GF_PROFILE_TONE_MAPS && !how->format->holds_hdr);
}

static gf_changes changes_in(const gf_output_setup *how, const gf_plan *plan, gf_mapping m)
{
    const gf_shape out = how->stored, full = how->full;
    const bool converted = how->input->converted && !how->coded;
    return (gf_changes){
        .width = out.width,
        .height = out.height,
        .orientation = how->input->orientation,
        .upright = how->reading->orient,
        .transposed = m.transposed,
        .moved = m.transposed || m.cropped || m.unknown || m.x.scale < 0 || m.y.scale < 0,
        .x_scale = m.cropped ? 1 / fabs(m.x.scale)
                             : (double)(m.transposed ? out.height : out.width) / full.width,
        .y_scale = m.cropped ? 1 / fabs(m.y.scale)
                             : (double)(m.transposed ? out.width : out.height) / full.height,
        .altered = plan->count > 0 || converted || how->input->picked,
        .now_srgb = converted,
    };
}

static bool copy_position(const gf_output_setup *how, const gf_plan *plan, gf_mapping m,
                          gf_output_metadata *output, gf_error *err)
{
    const gf_shape in = how->input->shape;
    const gf_raster_change change = {
        .x = m.x,
        .y = m.y,
        .other_geometry = m.transposed || m.unknown,
        .other_values = !m.exact || m.cropped,
        .other_colours = gf_colors(in.layout) != gf_colors(plan->shape.layout),
        .other_depth = in.depth != plan->shape.depth,
    };
    if (!gf_geotiff_adjust(&how->input->metadata.geotiff, &change, &output->metadata.geotiff,
                           &output->position_dropped, err))
        return false;
    if (output->position_dropped)
        gf_metadata_omit(&output->metadata, "a GeoTIFF position");
    return true;
}

static bool copy_metadata(const gf_output_setup *how, const gf_plan *plan,
                          gf_output_metadata *output, gf_keep keep, gf_part_set stored,
                          gf_error *err)
{
    const gf_mapping mapping = gf_plan_mapping(plan);
    gf_changes changes = changes_in(how, plan, mapping);
    changes.now_srgb |= output->converter != NULL;
    changes.keep = keep;
    changes.stored = stored;
    return (gf_metadata_refresh(&output->metadata, &how->input->metadata, &changes, err) &&
            (!gf_has_part(stored, GF_PART_GEOTIFF) || keep == GF_KEEP_PROFILE ||
             copy_position(how, plan, mapping, output, err))) ||
           gf_fail_in(err, "%s", how->input->name);
}

/* For a linear format, a profile's own curve is what must go. */
static bool open_converter(const gf_output_setup *how, gf_plan *plan, gf_output_metadata *output,
                           gf_shape rows, gf_error *err)
{
    gf_buffer *icc = &output->metadata.icc, target = {0};
    const bool linear = how->format->linear && icc->size && gf_light_of(plan) == GF_LIGHT_ENCODED;
    const bool ok =
        (!linear || (gf_profile_of_primaries(&target, NULL, true, gf_colors(rows.layout), err) &&
                     gf_plan_convert(plan, plan->shape.layout, GF_F32, err))) &&
        gf_converter_open(&output->converter, icc, &target, rows, how->stored.depth, err);
    plan->light = linear ? GF_LIGHT_LINEAR : plan->light;
    icc->size = 0;
    gf_buffer_free(&target);
    return ok || fail_on_profile(how, err);
}

static bool plan_rows(const gf_output_setup *how, gf_plan *plan, gf_shape rows, gf_error *err)
{
    return gf_plan_check_depth(plan, how->stored.depth, err) &&
           (how->stored.depth == GF_F32 || gf_plan_encode_light(plan, err)) &&
           gf_plan_convert(plan, rows.layout, rows.depth, err) &&
           (!how->format->linear || gf_plan_decode_light(plan, err));
}

bool gf_plan_output(const gf_output_setup *how, gf_plan *plan, gf_output_metadata *output,
                    gf_write_options *options, gf_error *err)
{
    gf_metadata *metadata = &output->metadata;
    const gf_part_set stored = gf_storable_parts(how->format, options) & GF_METADATA_PARTS;
    const bool has_colours = !options->palette && !how->coded; /* otherwise the rows mean none */
    if ((how->input && !take_profile(how, metadata, err)) ||
        (has_colours && !follow_colours(how, plan, &metadata->icc, &output->variants, err)))
        return false;

    /* Bits are only given up after the conversion, which may spread the levels apart. */
    gf_shape rows = how->stored;
    rows.depth = GF_MAX(rows.depth, plan->shape.depth);
    if (has_colours && needs_srgb(how, metadata, stored) &&
        !open_converter(how, plan, output, rows, err))
        return false;
    if (stored && how->input && !copy_metadata(how, plan, output, options->keep, stored, err))
        return false;
    if (stored)
        options->metadata = *metadata;
    options->converter = output->converter;
    return plan_rows(how, plan, output->converter ? rows : how->stored, err);
}

bool gf_match_second_inputs(const gf_output_setup *how, gf_plan *plan, gf_output_metadata *output,
                            gf_error *err)
{
    bool any = false;
    for (int i = 0; i < plan->count; i++)
        any |= plan->steps[i].with != NULL;
    gf_metadata metadata = {0};
    const bool ok = !any || ((!how->input || take_profile(how, &metadata, err)) &&
                             follow_colours(how, plan, &metadata.icc, &output->variants, err));
    gf_metadata_free(&metadata);
    return ok;
}

void gf_output_metadata_free(gf_output_metadata *output)
{
    for (size_t i = 0; i < output->variants.size / sizeof(void *); i++)
        gf_lru_release(((void **)output->variants.data)[i]);
    gf_buffer_free(&output->variants);
    gf_converter_close(output->converter);
    gf_metadata_free(&output->metadata);
}
