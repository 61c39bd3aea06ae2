#include "engine/session/prepare.h"

#include "engine/chain/mapping.h"
#include "engine/chain/samples.h"
#include "engine/session/further_bands.h"
#include "engine/session/gain_map.h"
#include "engine/session/reduce.h"
#include "engine/session/sequence.h"
#include "filters/point/point.h"
#include "filters/range/range.h"
#include "filters/stats/stats.h"
#include "io/colour/profile.h"
#include "io/format.h"

gf_plan gf_steps_to_come(const gf_prepared *p)
{
    gf_plan rest = p->plan;
    rest.steps = rest.steps ? rest.steps + rest.sealed : NULL;
    rest.count -= rest.sealed;
    return rest;
}

static gf_output_setup output_setup(const gf_prepared *p, gf_shape full, gf_shape stored)
{
    const gf_job_setup *s = &p->setup;
    const gf_file_info *input = s->reader ? gf_reader_info(s->reader) : NULL;
    return (gf_output_setup){s->context->pool, s->job->chain, input,     full,
                             &s->job->reading, p->coded,      s->format, stored};
}

static bool match_second_inputs(gf_prepared *p, gf_error *err)
{
    const gf_format *format = p->setup.format;
    const gf_shape stored =
        format ? gf_storable_shape(format, &p->options, p->plan.shape) : p->plan.shape;
    const gf_output_setup how = output_setup(p, (gf_shape){0}, stored);
    return gf_match_second_inputs(&how, &p->plan, &p->output, err);
}

/* The reference runs steps apart, so that `verify` checks the joining too. */
static bool fuse(gf_prepared *p, gf_error *err)
{
    return p->setup.session->choice.kind == GF_REF || gf_fuse_between_tees(&p->tees, &p->plan, err);
}

static bool run_to_host(const gf_prepared *p, gf_task task, gf_view *image, gf_error *err)
{
    const gf_job_setup *s = &p->setup;
    if (!gf_image_alloc(image, task.plan->shape, err))
        return false;
    task.source = p->source;
    task.sink.image = *image;
    task.placement = s->job->placement;
    return gf_run(s->session, s->context, &task, s->usage, err);
}

static bool run_segment(gf_prepared *p, gf_error *err)
{
    if (!match_second_inputs(p, err) || !fuse(p, err) ||
        (!p->setup.job->dry_run && !gf_tees_open(&p->tees, err)))
        return false;
    gf_plan segment = gf_steps_to_come(p);
    gf_task task = {.plan = &segment};
    gf_tees_attach(&p->tees, p->plan.sealed, &task);
    gf_view image = {0};
    const bool ok = run_to_host(p, task, &image, err);
    gf_tees_mark_written(&p->tees);
    gf_image_free(&p->held);
    p->held = image;
    p->source = (gf_source){.image = image};
    p->plan.sealed = p->plan.count;
    return ok;
}

static bool inspect(gf_inspector *inspector, gf_plan *analysis, gf_view *result, gf_error *err)
{
    gf_prepared *p = (gf_prepared *)inspector;
    gf_inspections *log = p->setup.inspections;
    if (log && log->replaying)
        return gf_inspections_replay(log, analysis->shape, result, err);
    const bool records = log && (log->complete || gf_plan_only_moves(&p->plan));
    const bool ready = !p->source.reader && p->plan.sealed == p->plan.count;
    return (ready || run_segment(p, err)) &&
           run_to_host(p, (gf_task){.plan = analysis}, result, err) &&
           (!records || gf_inspections_record(log, result, err));
}

static bool plan_chain(gf_prepared *p, gf_added_color added, gf_error *err)
{
    const gf_job *job = p->setup.job;
    const gf_format *format = p->setup.format;
    gf_plan_free(&p->plan);
    p->plan = gf_plan_start(job->image.image.shape);
    const bool only_shape = job->image.image.shape.height > 0 && !job->image.image.data;
    p->plan.inspector = only_shape ? NULL : &p->inspector;
    p->plan.background = job->background;
    p->plan.added = added;
    if (p->setup.inspections)
        p->setup.inspections->next = 0;
    p->plan.float_file = format
                             ? gf_is_float_format(format)
                             : job->result.depth && job->result.sink->image.shape.depth == GF_F32;
    if (!gf_plan_with_tees(&p->tees, &p->setup, &p->plan, err))
        return false;
    p->plan.background = job->matte.given ? job->matte : job->background;
    return true;
}

/* A chain that only moves pixels is planned again, for a palette's indices. */
static bool plan_samples(gf_prepared *p, gf_error *err)
{
    const gf_job_setup *s = &p->setup;
    const gf_file_info *info = gf_reader_info(s->reader);
    const bool unread =
        p->source.reader && (!gf_wants_stored_samples(info, &p->plan, s->format, &p->options) ||
                             gf_tees_separate(&p->tees, s));
    p->options.lossless |= !s->job->given.quality && info->lossless_webp;
    gf_choose_sample_storage(s->reader, unread, &p->plan, s->format, &p->options);
    gf_added_color added = p->plan.added;
    if (!unread || !gf_may_keep_palette(s) ||
        !gf_keeps_palette(info, &p->plan, s->format, &p->options) ||
        !gf_extend_palette(&p->palette, &info->palette, &added) ||
        !gf_reader_take_indices(s->reader))
        return true;
    p->options.palette = &p->palette;
    return plan_chain(p, added, err);
}

/* Coefficients cannot be converted to sRGB, as they must be if their profile goes. */
static bool choose_coding(const gf_job *job, const gf_outline *outline, gf_request request,
                          gf_prepared *p, gf_error *err)
{
    const bool only_metadata = !request.recodes && outline->plan->count == 0;
    if ((job->given.lossless || only_metadata) && gf_find_transform(job, outline, &p->transform)) {
        const gf_file_info *input = outline->input;
        p->coded = !job->writing.strip || (input->cmyk && !input->ink_profile.size);
        if (!p->coded && !input->cmyk &&
            !gf_same_profile(&input->metadata.icc, NULL, gf_colors(input->shape.layout), &p->coded,
                             err))
            return false;
    }
    return p->coded || !job->given.lossless ||
           gf_check_lossless(outline, &p->options, p->stored, err) ||
           gf_fail_in(err, "%s", job->output);
}

static gf_part_set covered_parts(const gf_replacement *r, const gf_format *format,
                                 const gf_prepared *p)
{
    gf_part_set parts = gf_stored_parts(&r->contents, format, &p->options, p->stored);
    if (gf_has_further_bands(&p->setup) && r->replaced == GF_REPLACES_INPUT)
        parts |= GF_PART(BANDS);
    if (p->coded)
        parts |= GF_PART(QUALITY) | GF_PART(COLOUR_MODEL);
    if (format != r->contents.format) /* TIFF holds only some of its tags, and GIF only comments */
        parts &= ~(GF_PART(EXIF) | GF_PART(PNG_CHUNKS));
    if (p->options.metadata.gain_map.size)
        parts |= GF_PART(GAIN_MAP);
    if (p->options.converter)
        parts &= ~GF_PART(PROFILE);
    return r->replaced == GF_REPLACES_INPUT ? parts
                                            : parts & ~GF_METADATA_PARTS & ~GF_PART(PALETTE);
}

static bool find_replacement(const gf_job_setup *s, gf_replacement *replacement, gf_error *err)
{
    return gf_shares_file(s) && s->sequence->frame > 0
               ? gf_find_next_replacement(s->job, &s->sequence->replaced, replacement, err)
               : gf_find_replacement(s->job, replacement, err);
}

/* Moving a GIF's pixels in place must not change its colours. */
static void set_frame_options(gf_prepared *p, const gf_replacement *replacement)
{
    const gf_job_setup *s = &p->setup;
    if (replacement->replaced != GF_REPLACES_INPUT || s->job->allow_loss ||
        !gf_plan_only_moves(&p->plan))
        gf_offer_quantizer(&p->options, s->context);
    if ((p->options.several = gf_shares_file(s)))
        p->options.timing = gf_frame_timing(s);
}

/* `full` is the input's shape before any scaled decoding. */
static bool end_in_file(gf_prepared *p, gf_shape full, gf_error *err)
{
    const gf_job_setup *s = &p->setup;
    const gf_job *job = s->job;
    const gf_outline outline = {s->reader ? gf_reader_info(s->reader) : NULL, &p->plan,
                                s->all_frames, s->format};
    gf_replacement replacement;
    gf_request request;
    if (!find_replacement(s, &replacement, err) ||
        !gf_find_request(job, &replacement, &outline, &request, err))
        return false;
    if ((p->untouched = !request.rewrites && !(s->sequence && s->sequence->rewrites)))
        return true;

    gf_take_after_input(job, &replacement, &p->options);
    set_frame_options(p, &replacement);
    p->reopens = p->held.data && s->inspections && s->inspections->results.size > 0 &&
                 gf_tees_can_restart(&p->tees) &&
                 gf_keeps_palette(outline.input, &p->plan, s->format, &p->options);
    if (p->reopens)
        return true;
    if (s->reader && !plan_samples(p, err))
        return false;
    p->options.packing = gf_animates(s) || gf_has_further_bands(s)
                             ? GF_UNPACKED
                             : gf_choose_packing(outline.input, job->chain, &p->plan);
    p->options.pool = s->context->pool;
    p->stored = gf_storable_shape(s->format, &p->options, p->plan.shape);
    if (!choose_coding(job, &outline, request, p, err))
        return false;
    const gf_output_setup how = output_setup(p, full, p->stored);
    const gf_photograph photograph = {s, full, &p->plan, p->coded ? &p->transform : NULL};
    const bool only_metadata = !request.recodes && p->plan.count == 0;
    return gf_plan_output(&how, &p->plan, &p->output, &p->options, err) &&
           (p->coded || gf_check_lossless_colours(job, &outline, &p->options, p->stored, err)) &&
           (!only_metadata || gf_spare_coded_pixels(s, &replacement, &p->options, err)) &&
           gf_follow_gain_map(photograph, &p->output.metadata, &p->options, err) &&
           (replacement.replaced == GF_REPLACES_NO_INPUT || job->allow_loss ||
            gf_check_loss(job, &replacement,
                          request.parts | covered_parts(&replacement, s->format, p),
                          p->output.metadata.omitted, err));
}

static bool end_in_tensor(gf_prepared *p, const gf_tensor_format *format, gf_error *err)
{
    const gf_layout layout = p->plan.shape.layout;
    p->stored = gf_tensor_shape(format);
    return match_second_inputs(p, err) && gf_plan_check_depth(&p->plan, GF_U8, err) &&
           gf_plan_convert(&p->plan,
                           gf_layout_of(gf_colors(layout), gf_has_alpha(layout),
                                        gf_is_bgr(format->image.layout)),
                           GF_U8, err) &&
           (gf_plan_tensor(&p->plan, format, err) || gf_fail_in(err, "%s", p->setup.job->input));
}

static bool end_in_image(gf_prepared *p, gf_error *err)
{
    const gf_job *job = p->setup.job;
    if (job->result.tensor)
        return end_in_tensor(p, job->result.tensor, err);
    const gf_shape wanted = job->result.sink->image.shape;
    p->stored = p->plan.shape;
    p->stored.layout = job->result.layout ? wanted.layout : p->stored.layout;
    p->stored.depth = job->result.depth ? wanted.depth : p->stored.depth;
    return match_second_inputs(p, err) && gf_plan_check_depth(&p->plan, p->stored.depth, err) &&
           gf_plan_convert(&p->plan, p->stored.layout, p->stored.depth, err);
}

/* Without a task there are no taps. */
static bool check_tees(gf_prepared *p, gf_error *err)
{
    return !(p->untouched || p->coded) || gf_tees_separate(&p->tees, &p->setup) ||
           gf_fail(
               err,
               "%s: this output needs no pixels decoded, and a pipe cannot be read again for tee",
               gf_reader_info(p->setup.reader)->name);
}

bool gf_prepare(gf_prepared *p, gf_error *err)
{
    const gf_job_setup *s = &p->setup;
    gf_prepared_free(p);
    p->inspector.run = inspect;
    p->options = s->job->writing;
    p->source = s->reader ? (gf_source){.reader = s->reader} : s->job->image;
    const gf_shape full = gf_source_shape(&p->source);
    return plan_chain(p, (gf_added_color){0}, err) &&
           (s->format ? end_in_file(p, full, err) : end_in_image(p, err)) && check_tees(p, err) &&
           fuse(p, err);
}

void gf_prepared_free(gf_prepared *p)
{
    gf_tees_free(&p->tees);
    gf_band_set_free(&p->bands);
    gf_plan_free(&p->plan);
    gf_image_free(&p->held);
    gf_stats_free(&p->inspector.stats);
    gf_output_metadata_free(&p->output);
    *p = (gf_prepared){.setup = p->setup};
}
