#include "engine/compare/compare.h"

#include "core/text.h"
#include "engine/compare/ignore.h"
#include "engine/compare/moves.h"
#include "engine/compare/picture.h"
#include "engine/compare/regions.h"
#include "engine/compare/survey.h"
#include "filters/compare/ssim.h"

typedef struct state {
    gf_context *context;
    const gf_compare_job *job;
    gf_comparison *result;
    gf_pair pair;
    gf_view marks, ignored; /* large enough for both images */
    gf_view blanked;        /* a copy of B, if the metric needs the original */
    gf_survey survey;       /* of the overlap */
} state;

static bool check_standard_input(const gf_compare_job *job, gf_error *err)
{
    const int readers =
        gf_is_standard(job->a) + gf_is_standard(job->b) + gf_is_standard(job->options->mask);
    return gf_check_standard_input(&(gf_chain){0}, readers, err);
}

static bool make_marks(state *s, gf_error *err)
{
    const gf_area both = gf_area_around(gf_area_of(s->pair.a.shape), gf_area_of(s->pair.b.shape));
    const gf_shape shape = {both.width, both.height, GF_GRAY, GF_U8};
    if (!gf_check_size(shape.width, shape.height, s->job->reading.read.max_pixels, err))
        return gf_fail_in(err, "%s and %s together", s->job->a, s->job->b);
    return gf_image_alloc(&s->marks, shape, err) &&
           gf_map_ignored(s->context, s->job, &s->pair, shape, &s->ignored, err);
}

/* With A's pixels in B's ignored areas, no sum and no window can feel a change there. */
static bool blank_ignored(state *s, gf_error *err)
{
    gf_survey *survey = &s->survey;
    if (s->job->options->metric->as_stored) {
        if (!gf_image_alloc(&s->blanked, survey->b.shape, err))
            return false;
        gf_copy_rows(&s->blanked, &survey->b);
        survey->b = s->blanked;
    }
    gf_copy_ignored(&survey->b, &survey->a, &s->ignored);
    return true;
}

static bool survey_overlap(state *s, gf_error *err)
{
    const gf_area overlap = gf_pair_overlap(&s->pair);
    const gf_view b = gf_corner_of(s->pair.b, overlap);
    s->survey = (gf_survey){.a = gf_corner_of(s->pair.a, overlap),
                            .b = b,
                            .judged = b,
                            .marks = gf_corner_of(s->marks, overlap)};
    const gf_shape floats = {overlap.width, overlap.height, GF_GRAY, GF_F32};
    return (!s->ignored.data || blank_ignored(s, err)) &&
           (!s->job->options->ssim || gf_image_alloc(&s->survey.ssim, floats, err)) &&
           gf_survey_run(s->context, s->job, &s->survey, s->result, err);
}

/* Pixels that one image lacks differ, and a corner that both lack is not compared. */
static void complete_marks(const state *s)
{
    const gf_shape a = s->pair.a.shape, b = s->pair.b.shape;
    const int width = s->marks.shape.width;
    for (int y = 0; y < s->marks.shape.height; y++) {
        uint8_t *row = gf_row(&s->marks, y);
        const int in_a = y < a.height ? a.width : 0, in_b = y < b.height ? b.width : 0;
        const int both = GF_MIN(in_a, in_b), either = GF_MAX(in_a, in_b);
        memset(row + both, GF_MARK_DIFFERS, either - both);
        memset(row + either, GF_MARK_IGNORED, width - either);
        const uint8_t *ignored = s->ignored.data ? gf_row(&s->ignored, y) : NULL;
        for (int x = 0; ignored && x < either; x++)
            row[x] = GF_MAX(row[x], ignored[x]);
    }
}

/* Over the windows that lie inside the image, unless it is smaller than one. */
static double mean_ssim(const gf_survey *survey)
{
    const gf_shape shape = survey->ssim.shape;
    const int left = shape.width < GF_SSIM_TAPS ? 0 : GF_SSIM_RADIUS;
    const int top = shape.height < GF_SSIM_TAPS ? 0 : GF_SSIM_RADIUS;
    double loss = 0;
    int64_t count = 0;
    for (int y = top; y < shape.height - top; y++) {
        const float *windows = (const float *)gf_row(&survey->ssim, y);
        const uint8_t *marks = gf_row(&survey->marks, y);
        for (int x = left; x < shape.width - left; x++) {
            if (marks[x] != GF_MARK_IGNORED) {
                loss += 1.0f - windows[x];
                count++;
            }
        }
    }
    return count > 0 ? 1 - loss / (double)count : 1;
}

static void measure(const state *s)
{
    gf_comparison *r = s->result;
    gf_find_regions(&s->marks, r);
    r->excused_pixels = gf_count_marks(&s->marks, GF_MARK_EXCUSED);
    r->compared_pixels = gf_count_compared(&s->marks);

    /* Three samples a pixel in any layout, so that an opaque alpha channel changes nothing. */
    const double samples = 3.0 * (double)(gf_sizes_differ(r) ? gf_count_compared(&s->survey.marks)
                                                             : r->compared_pixels);
    const double full = gf_full_value(s->pair.a.shape.depth);
    const gf_deltas deltas = s->survey.deltas;
    r->max_delta = deltas.largest * 255 / full;
    r->psnr = deltas.squares > 0 ? 10 * log10(full * full * samples / deltas.squares) : INFINITY;
    r->ssim = s->survey.ssim.data ? mean_ssim(&s->survey) : NAN;
}

static bool passes(const gf_comparison *r, const gf_compare_options *options)
{
    const double count = (double)r->diff_pixels;
    return !gf_sizes_differ(r) && count <= options->max_diff_pixels &&
           (count == 0 || count / (double)r->compared_pixels <= options->max_diff_ratio) &&
           r->psnr >= options->min_psnr && (!options->ssim || r->ssim >= options->min_ssim);
}

static bool conclude(state *s, gf_error *err)
{
    const gf_compare_job *job = s->job;
    complete_marks(s);
    measure(s);
    if ((s->result->same = passes(s->result, job->options)))
        return !job->picture || gf_remove_picture(job->picture, err);
    return gf_find_moves(s->context, &s->pair, &s->survey.marks, s->result, err) &&
           (!job->picture ||
            gf_write_picture(s->context, job, &s->pair, &s->marks, s->result, err));
}

bool gf_compare_files(gf_context *context, const gf_compare_job *job, gf_comparison *result,
                      gf_error *err)
{
    *result = (gf_comparison){.metric = job->options->metric->name};
    err->kind = GF_OTHER_ERROR; /* it is read below, and an interruption leaves it unset */
    state s = {.context = context, .job = job, .result = result};
    const bool ok = check_standard_input(job, err) &&
                    (!job->picture || gf_check_picture(job, err)) &&
                    gf_pair_load(context, job, &s.pair, result, err) && make_marks(&s, err) &&
                    survey_overlap(&s, err) && conclude(&s, err);
    result->same &= ok;

    /* Allocators do not know which file they serve. */
    if (!ok && err->kind != GF_OTHER_ERROR)
        gf_error_prefix(err, "%s", job->b);
    gf_view *images[] = {&s.marks, &s.ignored, &s.blanked, &s.survey.ssim};
    for (int i = 0; i < GF_COUNT(images); i++)
        gf_image_free(images[i]);
    gf_pair_free(&s.pair);
    return ok;
}
