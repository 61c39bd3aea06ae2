#include "engine/session/prepare.h"

#include "engine/chain/samples.h"
#include "filters/point/point.h"
#include "io/colour/profile.h"
#include "io/format.h"

static bool plan_chain(const gf_job *job, gf_reader *reader, const gf_format *format, gf_plan *plan,
                       gf_error *err)
{
    gf_plan_free(plan);
    *plan = gf_plan_start((gf_shape){0});
    memcpy(plan->background, job->background, sizeof job->background);
    plan->float_file = strcmp(format->name, "npy") == 0 || !(format->stores & GF_STORES_U8);
    return gf_plan_file(plan, reader, job->chain, &job->reading, err);
}

/* A chain that only moves pixels is planned again, for a palette's indices. */
static bool plan_samples(const gf_job *job, gf_reader *reader, const gf_format *format,
                         gf_prepared *p, gf_error *err)
{
    const gf_file_info *info = gf_reader_info(reader);
    p->options.lossless |= !job->given.quality && info->lossless_webp;
    gf_choose_sample_storage(reader, &p->plan, format, &p->options);
    if (!gf_keeps_palette(info, &p->plan, format, &p->options) || !gf_reader_take_indices(reader))
        return true;
    p->options.palette = &info->palette;
    return plan_chain(job, reader, format, &p->plan, err);
}

/* Coefficients cannot be converted to sRGB, as they must be if their profile goes. */
static bool choose_coding(const gf_job *job, const gf_outline *outline, gf_request request,
                          gf_prepared *p, gf_error *err)
{
    const bool only_metadata = !request.recodes && outline->plan->count == 0;
    if ((job->writing.lossless || only_metadata) &&
        gf_find_transform(job, outline, &p->transform)) {
        const gf_file_info *input = outline->input;
        p->coded = !job->writing.strip || (input->cmyk && !input->ink_profile.size);
        if (!p->coded && !input->cmyk &&
            !gf_same_profile(&input->metadata.icc, NULL, gf_colors(input->shape.layout), &p->coded,
                             err))
            return false;
    }
    return p->coded || !job->writing.lossless ||
           gf_check_lossless(outline, &p->options, p->stored, err) ||
           gf_fail_in(err, "%s", job->output);
}

static gf_part_set covered_parts(const gf_replacement *r, const gf_format *format,
                                 const gf_prepared *p)
{
    gf_part_set parts = gf_stored_parts(&r->contents, format, &p->options, p->stored);
    if (p->coded)
        parts |= GF_PART(QUALITY) | GF_PART(COLOUR_MODEL);
    if (format != r->contents.format) /* TIFF holds only some of its tags */
        parts &= ~GF_PART(EXIF);
    if (p->options.converter)
        parts &= ~GF_PART(PROFILE);
    return r->replaced == GF_REPLACES_INPUT ? parts
                                            : parts & ~GF_METADATA_PARTS & ~GF_PART(PALETTE);
}

bool gf_prepare(gf_context *context, const gf_job *job, gf_reader *reader, const gf_format *format,
                bool all_frames, gf_prepared *p, gf_error *err)
{
    *p = (gf_prepared){.options = job->writing};
    const gf_file_info *input = reader ? gf_reader_info(reader) : NULL;
    const gf_shape full = input ? input->shape : (gf_shape){0};
    const gf_outline outline = {input, &p->plan, all_frames, format};
    gf_replacement replacement;
    gf_request request;
    if (!plan_chain(job, reader, format, &p->plan, err) ||
        !gf_find_replacement(job, &replacement, err) ||
        !gf_find_request(job, &replacement, &outline, &request, err))
        return false;
    if ((p->untouched = !request.rewrites))
        return true;

    gf_take_after_input(job, &replacement, &p->options);
    if (reader && !plan_samples(job, reader, format, p, err))
        return false;
    p->stored = gf_storable_shape(format, &p->options, p->plan.shape);
    if (!choose_coding(job, &outline, request, p, err))
        return false;
    const gf_output_setup how = {context,       job->chain, input,  full,
                                 &job->reading, p->coded,   format, p->stored};
    if (!gf_plan_output(&how, &p->plan, &p->output, &p->options, err))
        return false;
    const bool replaces = replacement.replaced != GF_REPLACES_NO_INPUT;
    return (!replaces || job->allow_loss ||
            gf_check_loss(job, &replacement, request.parts | covered_parts(&replacement, format, p),
                          p->output.metadata.omitted, err)) &&
           (job->device.kind == GF_REF || gf_plan_fuse(&p->plan, err));
}

void gf_prepared_free(gf_prepared *prepared)
{
    gf_plan_free(&prepared->plan);
    gf_output_metadata_free(&prepared->output);
}
