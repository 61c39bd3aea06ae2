#include "engine/carry.h"

#include "engine/georeference.h"
#include "filters/geometry/geometry.h"
#include "filters/point/point.h"
#include "filters/range/range.h"
#include "io/colour/profile.h"
#include "io/format.h"
#include "io/metadata/refresh.h"

static bool convert_second(const gf_carrying *how, gf_step *step, const gf_buffer *icc,
                           gf_error *err)
{
    const gf_stage *stage = how->chain->stages;
    while (&stage->second != step->with)
        stage++;
    step->with = gf_second_in_profile(stage->second_colours, &stage->second, icc,
                                      step->with_shape.depth, how->context->pool, err);
    return step->with || gf_fail_in(err, "%s", gf_second_input_path(stage));
}

/* Only an input can have brought the profile that something failed on. */
static bool fail_on_profile(const gf_carrying *how, gf_error *err)
{
    return how->input && gf_fail_in(err, "%s", how->input->name);
}

/* Leaves `icc` with the result's profile. */
static bool follow_colours(const gf_carrying *how, gf_plan *plan, gf_buffer *icc, gf_error *err)
{
    const gf_buffer *first = how->input ? &how->input->metadata.icc : &(gf_buffer){0};
    if (!gf_buffer_append(icc, first->data, first->size, err))
        return false;
    for (int i = 0; i < plan->count; i++) {
        gf_step *step = &plan->steps[i];
        if (step->with && !convert_second(how, step, icc, err))
            return false;
        if (!gf_profile_fit(icc, gf_colors(step->out.layout), err))
            return fail_on_profile(how, err);
    }
    return gf_profile_fit(icc, gf_colors(how->stored.layout), err) || fail_on_profile(how, err);
}

static gf_changes changes_in(const gf_carrying *how, const gf_plan *plan)
{
    gf_changes changes = {
        .width = how->stored.width,
        .height = how->stored.height,
        .orientation = how->input->orientation,
        .upright = how->orient,
        .altered = plan->count > 0 || how->input->converted,
        .now_srgb = how->input->converted,
    };
    for (int i = 0; i < plan->count; i++)
        changes.transposed ^= plan->steps[i].kernels->ref == gf_transpose_ref;
    return changes;
}

bool gf_carry(const gf_carrying *how, gf_plan *plan, gf_cargo *cargo, gf_write_options *options,
              gf_error *err)
{
    if (!follow_colours(how, plan, &cargo->metadata.icc, err))
        return false;
    if (how->keep && how->input) {
        const gf_changes changes = changes_in(how, plan);
        if (!gf_metadata_refresh(&cargo->metadata, &how->input->metadata, &changes, err))
            return false;
        if (strcmp(how->format->name, "tiff") == 0 &&
            !gf_carry_georeference(plan, &how->input->metadata.geotiff, &cargo->metadata.geotiff,
                                   &cargo->position_dropped, err))
            return false;
        options->metadata = cargo->metadata;
    }

    if (!gf_plan_check_depth(plan, how->stored.depth, err))
        return false;

    /* Bits are only given up after the conversion, which may spread the levels apart. */
    gf_shape rows = how->stored;
    rows.depth = GF_MAX(rows.depth, plan->shape.depth);
    if (!how->keep && !gf_converter_open(&cargo->converter, &cargo->metadata.icc, NULL, rows,
                                         how->stored.depth, err))
        return fail_on_profile(how, err);
    options->converter = cargo->converter;
    return gf_plan_convert(plan, rows.layout, cargo->converter ? rows.depth : how->stored.depth,
                           err);
}

void gf_cargo_free(gf_cargo *cargo)
{
    gf_converter_close(cargo->converter);
    gf_metadata_free(&cargo->metadata);
}
