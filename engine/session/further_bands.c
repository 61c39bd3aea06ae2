#include "engine/session/further_bands.h"

#include <stdio.h>

#include "engine/chain/output_metadata.h"
#include "filters/geometry/geometry.h"
#include "filters/point/point.h"
#include "filters/range/range.h"
#include "io/bands.h"
#include "io/format.h"
#include "io/planes.h"

bool gf_takes_further_bands(const gf_job *job, const gf_format *format)
{
    return !job->reading.read.channels &&
           gf_has_part(gf_storable_parts(format, &job->writing), GF_PART_BANDS);
}

bool gf_has_further_bands(const gf_job_setup *s)
{
    return s->reader && gf_reader_options(s->reader)->every_band &&
           gf_reader_has_more_bands(s->reader, s->format);
}

typedef struct replayer {
    gf_inspector inspector; /* first, since its run() gets its address */
    gf_inspections *log;
} replayer;

static bool replay(gf_inspector *inspector, gf_plan *analysis, gf_view *result, gf_error *err)
{
    return gf_inspections_replay(((replayer *)inspector)->log, analysis->shape, result, err);
}

/* A band is no colour, so it gets no tone curve, and is 0 wherever the chain makes it transparent.
 */
static bool plan_band(const gf_job_setup *s, const gf_plan *picture, gf_plan *plan,
                      gf_output_metadata *seconds, gf_error *err)
{
    const gf_job *job = s->job;
    const gf_file_info *input = gf_reader_info(s->reader);
    plan->max_pixels = picture->max_pixels;
    plan->float_file = picture->float_file;
    plan->background = job->background;
    if (!gf_plan_orient(plan, job->reading.orient ? input->orientation : 1, err) ||
        !gf_chain_plan_for(job->chain, input->name, plan, err))
        return false;
    const gf_depth depth = gf_storable_shape(s->format, &job->writing, picture->shape).depth;
    const gf_output_setup how = {s->context->pool, job->chain, .reading = &job->reading,
                                 .stored = plan->shape};
    plan->background = (gf_background){true, {0, 0, 0, 1}};
    return ((plan->shape.width == picture->shape.width &&
             plan->shape.height == picture->shape.height) ||
            gf_fail(err, "it would not be of the picture's size")) &&
           gf_match_second_inputs(&how, plan, seconds, err) &&
           gf_plan_check_depth(plan, depth, err) && gf_plan_convert(plan, GF_GRAY, depth, err) &&
           (s->session->choice.kind == GF_REF || gf_plan_fuse(plan, err));
}

static bool filter_band(const gf_job_setup *s, const gf_plan *picture, gf_inspections *log,
                        const gf_view *band, gf_view *result, gf_error *err)
{
    replayer inspections = {{.run = replay}, log};
    gf_plan plan = gf_plan_start(band->shape);
    gf_output_metadata seconds = {0};
    plan.inspector = &inspections.inspector;
    log->next = 0;
    const bool ok =
        plan_band(s, picture, &plan, &seconds, err) && gf_image_alloc(result, plan.shape, err) &&
        gf_run(
            s->session, s->context,
            &(gf_task){&plan, {.image = *band}, {.image = *result}, .placement = s->job->placement},
            s->usage, err);
    gf_plan_free(&plan);
    gf_output_metadata_free(&seconds);
    return ok;
}

/* The input's band that a channel of the result stands for, or -1. */
static int source_of(const gf_reader *reader, gf_layout layout, int channel)
{
    const gf_layout before = gf_reader_info(reader)->shape.layout;
    return gf_colors(before) == gf_colors(layout) && channel < gf_channels(before)
               ? gf_reader_band_of_channel(reader, channel)
               : -1;
}

typedef struct listing {
    const gf_reader *reader;
    const gf_plan *picture;
    gf_band_set *set;
    bool named; /* from OpenEXR to OpenEXR */
} listing;

static bool is_taken(const listing *l, const char *name)
{
    for (int i = 0; i < GF_MIN(l->set->count, GF_MAX_PICKED); i++)
        if (strcmp(l->set->bands[i].name, name) == 0)
            return true;
    return false;
}

/* `channel` is -1 for a further band. Numbered names sort in their order. */
static gf_written_band *add_band(const listing *l, int source, int channel)
{
    gf_written_band *band = &l->set->bands[l->set->count];
    const char *own = l->named && source >= 0 ? gf_reader_band_name(l->reader, source) : "";
    if (*own && !is_taken(l, own))
        snprintf(band->name, sizeof band->name, "%s", own);
    else if (channel >= 0)
        band->name[0] = gf_layout_letters(l->picture->shape.layout)[channel];
    else
        snprintf(band->name, sizeof band->name, "band%0*d",
                 snprintf(NULL, 0, "%d", gf_reader_band_count(l->reader) - 1), source);
    const gf_sample_type type = source >= 0 ? gf_reader_band_type(l->reader, source)
                                            : gf_reader_info(l->reader)->sample_type;
    band->type = type == GF_SAMPLES_UINT32 && l->picture->fractions ? GF_SAMPLES_AS_HELD : type;
    band->channel = GF_MAX(channel, 0);
    l->set->count++;
    return band;
}

static bool types_differ(const gf_reader *reader)
{
    for (int band = 1; band < gf_reader_band_count(reader); band++)
        if (gf_reader_band_type(reader, band) != gf_reader_band_type(reader, 0))
            return true;
    return false;
}

/* A TIFF's alpha keeps its place among the further bands. */
static bool fill_set(const gf_job_setup *s, const listing *l, gf_inspections *log, gf_view *planes,
                     gf_error *err)
{
    const gf_layout layout = l->picture->shape.layout;
    const int colors = gf_colors(layout);
    const int alpha = gf_has_alpha(layout) && gf_reader_info(s->reader)->directory
                          ? source_of(s->reader, layout, colors)
                          : -1;
    for (int c = 0; c < (alpha < 0 ? gf_channels(layout) : colors); c++)
        add_band(l, source_of(s->reader, layout, c), c);
    for (int band = 0; band < gf_reader_band_count(s->reader); band++) {
        if (band == alpha)
            add_band(l, band, colors);
        if (planes[band].data &&
            !filter_band(s, l->picture, log, &planes[band], &add_band(l, band, -1)->plane, err))
            return !gf_interrupted(s->context) &&
                   gf_fail_in(err, "%s: band %d, which --channels can leave out",
                              gf_reader_info(s->reader)->name, band);
        gf_image_free(&planes[band]);
    }
    return l->set->count <= GF_MAX_BANDS ||
           gf_fail(err, "%s: it would have over %d bands", s->job->output, GF_MAX_BANDS);
}

bool gf_filter_further_bands(const gf_job_setup *s, const gf_plan *picture, gf_inspections *log,
                             gf_band_set *set, gf_write_options *options, gf_error *err)
{
    const gf_file_info *input = gf_reader_info(s->reader);
    const listing l = {s->reader, picture, set,
                       strcmp(input->format, "exr") == 0 && strcmp(s->format->name, "exr") == 0};
    set->own_types = l.named && !picture->chose_depth;
    if (!l.named && types_differ(s->reader))
        options->sample_type = GF_SAMPLES_AS_HELD;
    options->bands = set;
    const int count = gf_reader_band_count(s->reader);
    gf_view *planes = gf_alloc_zero(count * sizeof *planes, err);
    const bool ok =
        planes && (set->bands = gf_alloc_zero((count + GF_MAX_PICKED) * sizeof *set->bands, err)) &&
        (input->bands == 0 || gf_reader_read_planes(s->reader, planes, err)) &&
        fill_set(s, &l, log, planes, err);
    for (int band = 0; planes && band < count; band++)
        gf_image_free(&planes[band]);
    free(planes);
    return ok;
}
