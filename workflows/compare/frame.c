#include "workflows/compare/frame.h"

#include "filters/compare/ssim.h"
#include "workflows/compare/ignore.h"
#include "workflows/compare/metrics.h"
#include "workflows/compare/moves.h"
#include "workflows/compare/picture.h"
#include "workflows/compare/regions.h"

static bool make_marks(gf_frame *f, gf_error *err)
{
    const gf_compare_job *job = f->run->job;
    const gf_area both = gf_area_around(gf_area_of(f->pair.a.shape), gf_area_of(f->pair.b.shape));
    const gf_shape shape = {both.width, both.height, GF_GRAY, GF_U8};
    if (!gf_check_size(shape.width, shape.height, job->reading.read.max_pixels, err))
        return gf_fail_in(err, "%s and %s together", job->a, job->b);
    return gf_image_alloc(&f->marks, shape, err) &&
           gf_map_ignored(f->run->context, job, &f->pair, shape, &f->run->ignored, err);
}

/* With A's pixels in B's ignored areas, no sum and no window can feel a change there. */
static bool blank_ignored(const gf_compare_run *run, gf_metric_images *m, gf_view *copy,
                          gf_error *err)
{
    if (run->job->options->metric->as_stored) { /* it needs the original */
        if (!gf_image_alloc(copy, m->b.shape, err))
            return false;
        gf_copy_rows(copy, &m->b);
        m->b = *copy;
    }
    gf_copy_ignored(&m->b, &m->a, &run->ignored);
    return true;
}

/* The caller frees the SSIM image, even after an error. */
static bool run_on_overlap(gf_compare_run *run, const gf_pair *pair, gf_view marks,
                           gf_metric_images *m, gf_error *err)
{
    const gf_area overlap = gf_pair_overlap(pair);
    const gf_view b = gf_corner_of(pair->b, overlap);
    *m = (gf_metric_images){.a = gf_corner_of(pair->a, overlap),
                            .b = b,
                            .judged = b,
                            .marks = gf_corner_of(marks, overlap)};
    const gf_shape floats = {overlap.width, overlap.height, GF_GRAY, GF_F32};
    gf_view blanked = {0};
    const bool ok =
        (!run->ignored.data || blank_ignored(run, m, &blanked, err)) &&
        (!run->job->options->ssim || gf_image_alloc(&m->ssim, floats, err)) &&
        gf_run_metrics(run->session, run->context, run->job->options, m, &run->total->usage, err);
    gf_image_free(&blanked);
    return ok;
}

/* Pixels that one image lacks differ, and a corner that both lack is not compared. */
static void complete_marks(const gf_frame *f)
{
    const gf_shape a = f->pair.a.shape, b = f->pair.b.shape;
    const int width = f->marks.shape.width;
    for (int y = 0; y < f->marks.shape.height; y++) {
        uint8_t *row = gf_row(&f->marks, y);
        const int in_a = y < a.height ? a.width : 0, in_b = y < b.height ? b.width : 0;
        const int both = GF_MIN(in_a, in_b), either = GF_MAX(in_a, in_b);
        memset(row + both, GF_MARK_DIFFERS, either - both);
        memset(row + either, GF_MARK_IGNORED, width - either);
        const uint8_t *ignored = f->run->ignored.data ? gf_row(&f->run->ignored, y) : NULL;
        for (int x = 0; ignored && x < either; x++)
            row[x] = GF_MAX(row[x], ignored[x]);
    }
}

/* Over the windows that lie inside the image, unless it is smaller than one. */
static double mean_ssim(const gf_view *ssim, const gf_view *all_marks)
{
    const gf_shape shape = ssim->shape;
    const int left = shape.width < GF_SSIM_TAPS ? 0 : GF_SSIM_RADIUS;
    const int top = shape.height < GF_SSIM_TAPS ? 0 : GF_SSIM_RADIUS;
    double loss = 0;
    int64_t count = 0;
    for (int y = top; y < shape.height - top; y++) {
        const float *windows = (const float *)gf_row(ssim, y);
        const uint8_t *marks = gf_row(all_marks, y);
        for (int x = left; x < shape.width - left; x++) {
            if (marks[x] != GF_MARK_IGNORED) {
                loss += 1.0f - windows[x];
                count++;
            }
        }
    }
    return count > 0 ? 1 - loss / (double)count : 1;
}

/* The result keeps the worst of each measure. */
static void measure(gf_frame *f, const gf_metric_images *m)
{
    gf_comparison *r = &f->result;
    const gf_view overlap = gf_corner_of(f->marks, gf_pair_overlap(&f->pair));
    if (m->ssim.data)
        r->ssim = fmin(r->ssim, mean_ssim(&m->ssim, &overlap));
    if (m->deltas.largest == 0)
        return;

    /* Three samples a pixel in any layout, so that an opaque alpha channel changes nothing. */
    const double samples =
        3.0 * (double)(gf_sizes_differ(r) ? gf_count_compared(&overlap) : r->compared_pixels);
    const double full = gf_full_value(m->a.shape.depth);
    r->max_delta = fmax(r->max_delta, m->deltas.largest * 255 / full);
    r->psnr = fmin(r->psnr, 10 * log10(full * full * samples / m->deltas.squares));
}

static bool judge_pictures(gf_frame *f, bool alike, gf_error *err)
{
    gf_metric_images m = {0};
    const bool judged = alike && gf_both_shown(&f->result);
    if (!judged)
        memset(f->marks.data, GF_MARK_SAME, f->marks.stride * f->marks.shape.height);
    const bool ok = !judged || run_on_overlap(f->run, &f->pair, f->marks, &m, err);
    if (ok) {
        complete_marks(f);
        f->result.compared_pixels = gf_count_compared(&f->marks);
        measure(f, &m);
        f->may_have_moved = judged && (m.deltas.largest > 0 || gf_sizes_differ(&f->result));
    }
    gf_image_free(&m.ssim);
    return ok;
}

bool gf_frame_open(gf_frame *f, gf_compare_run *run, const gf_source sources[2], bool alike,
                   gf_error *err)
{
    *f = (gf_frame){run, .result = {.psnr = INFINITY, .ssim = NAN}};
    if (!gf_pair_load(run->context, run->job, sources, &f->pair, &run->total->usage.times, err))
        return false;
    f->result.a = f->pair.stored[0];
    f->result.b = f->pair.stored[1];
    return make_marks(f, err) && judge_pictures(f, alike, err);
}

void gf_frame_close(gf_frame *f)
{
    gf_image_free(&f->marks);
    gf_pair_free(&f->pair);
}

/* Marks are in order of precedence. Returns whether `more` has a difference that is not ignored. */
static bool merge_marks(const gf_view *marks, const gf_view *more)
{
    bool differs = false;
    for (int y = 0; y < more->shape.height; y++) {
        uint8_t *restrict to = gf_row(marks, y);
        const uint8_t *from = gf_row(more, y);
        for (int x = 0, width = more->shape.width; x < width; x++) {
            differs |= (from[x] == GF_MARK_DIFFERS) & (to[x] != GF_MARK_IGNORED);
            to[x] = GF_MAX(to[x], from[x]);
        }
    }
    return differs;
}

bool gf_frame_add(gf_frame *f, const gf_pair *pair, bool *differs, gf_error *err)
{
    gf_view marks = {0};
    gf_metric_images m = {0};
    const bool ok =
        gf_image_alloc(&marks, f->marks.shape, err) && run_on_overlap(f->run, pair, marks, &m, err);
    if (ok) {
        *differs = merge_marks(&f->marks, &m.marks);
        measure(f, &m);
    }
    gf_image_free(&m.ssim);
    gf_image_free(&marks);
    return ok;
}

static bool passes(const gf_comparison *r, const gf_compare_options *options)
{
    const double count = (double)r->diff_pixels;
    return !gf_sizes_differ(r) && count <= options->max_diff_pixels &&
           (count == 0 || count / (double)r->compared_pixels <= options->max_diff_ratio) &&
           r->psnr >= options->min_psnr && (!options->ssim || r->ssim >= options->min_ssim);
}

void gf_frame_conclude(gf_frame *f)
{
    gf_comparison *r = &f->result;
    gf_find_regions(&f->marks, r);
    r->excused_pixels = gf_count_marks(&f->marks, GF_MARK_EXCUSED);
    r->same = !f->lacks_band && passes(r, f->run->job->options);
}

bool gf_frame_show(gf_frame *f, gf_error *err)
{
    const gf_compare_run *run = f->run;
    const gf_view overlap = gf_corner_of(f->marks, gf_pair_overlap(&f->pair));
    return (!f->may_have_moved ||
            gf_find_moves(run->context, &f->pair, &overlap, &f->result, err)) &&
           (!run->job->picture ||
            gf_write_picture(run->context, run->job, &f->pair, &f->marks, &f->result, err));
}
