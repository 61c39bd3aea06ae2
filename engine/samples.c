#include "engine/samples.h"

#include "filters/geometry/geometry.h"
#include "io/format.h"

/* Values of 0 to 1 would not survive an integer type, so normalize chooses float too. */
static bool chooses_depth(const gf_chain *chain)
{
    for (const gf_stage *stage = chain->stages; stage < chain->stages + chain->count; stage++) {
        const gf_param *params = stage->op->params;
        if (strcmp(stage->op->name, "normalize") == 0)
            return true;
        for (int i = 0; params && params[i].name; i++)
            if (strcmp(params[i].name, "depth") == 0 && stage->options.values[i].given)
                return true;
    }
    return false;
}

/* Many programs cannot read halves, so those stay only in the format that they came in. */
static gf_sample_type choose_type(const gf_file_info *info, const gf_chain *chain,
                                  const gf_format *format)
{
    const bool widened =
        info->sample_type == GF_SAMPLES_FLOAT16 && strcmp(info->format, format->name) != 0;
    return widened || chooses_depth(chain) ? GF_SAMPLES_AS_HELD : info->sample_type;
}

static bool only_moves_pixels(const gf_plan *plan)
{
    for (int i = 0; i < plan->count; i++) {
        gf_kernel *const kernel = plan->steps[i].kernels->ref;
        if (kernel != gf_copy_ref && kernel != gf_transpose_ref)
            return false;
    }
    return true;
}

/* An array says nothing of its alpha, so floats pass between it and OpenEXR as they stand. */
static gf_alpha_kind settle_alpha(gf_reader *reader, const gf_plan *plan, const gf_format *format)
{
    const gf_file_info *info = gf_reader_info(reader);
    if (strcmp(info->format, "npy") == 0 && info->shape.depth == GF_F32)
        return GF_ALPHA_PREMULTIPLIED;
    if ((strcmp(format->name, "exr") == 0 || strcmp(format->name, "npy") == 0) &&
        only_moves_pixels(plan))
        gf_reader_keep_premultiplied(reader);
    return info->alpha;
}

void gf_carry_samples(gf_reader *reader, const gf_chain *chain, const gf_plan *plan,
                      const gf_format *format, gf_write_options *options)
{
    const gf_file_info *info = gf_reader_info(reader);
    options->sample_type = choose_type(info, chain, format);
    options->alpha = settle_alpha(reader, plan, format);
    options->chromaticities = info->chromaticities;
}
