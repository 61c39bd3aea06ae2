#include "workflows/compare/frame.h"

#include "workflows/compare/ignore.h"
#include "workflows/compare/measures.h"
#include "workflows/compare/moves.h"
#include "workflows/compare/picture.h"
#include "workflows/compare/regions.h"

static bool make_marks(gf_frame *f, gf_error *err)
{
    const gf_compare_job *job = f->run->job;
    const gf_shape shape = gf_marks_shape(f->pair.a.shape, f->pair.b.shape);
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

bool gf_mark_overlap(gf_compare_run *run, const gf_pair *pair, gf_view marks, gf_metric_images *m,
                     gf_error *err)
{
    const gf_area overlap = gf_pair_overlap(pair);
    m->a = gf_corner_of(pair->a, overlap);
    m->b = m->judged = gf_corner_of(pair->b, overlap);
    m->marks = gf_corner_of(marks, overlap);
    const gf_shape floats = {overlap.width, overlap.height, GF_GRAY, GF_F32};
    gf_view blanked = {0};
    const bool ok =
        (!run->ignored.data || blank_ignored(run, m, &blanked, err)) &&
        (!run->job->options->ssim || gf_image_alloc(&m->ssim, floats, err)) &&
        gf_run_metrics(run->session, run->context, run->job->options, m, &run->total->usage, err);
    gf_image_free(&blanked);
    return ok;
}

/* Pixels that one image lacks differ, unless the sizes are allowed. A corner that both lack is not
 * compared. */
static void complete_marks(const gf_frame *f)
{
    const gf_shape a = f->pair.a.shape, b = f->pair.b.shape;
    const int width = f->marks.shape.width;
    for (int y = 0; y < f->marks.shape.height; y++) {
        uint8_t *row = gf_row(&f->marks, y);
        const int in_a = y < a.height ? a.width : 0, in_b = y < b.height ? b.width : 0;
        const int both = GF_MIN(in_a, in_b), either = GF_MAX(in_a, in_b);
        memset(row + both, f->result.overlap_only ? GF_MARK_IGNORED : GF_MARK_DIFFERS,
               either - both);
        memset(row + either, GF_MARK_IGNORED, width - either);
        if (f->run->ignored.data)
            gf_mark_ignored(row, gf_row(&f->run->ignored, y), either);
    }
}

static void measure(gf_frame *f, const gf_metric_images *m)
{
    gf_comparison *r = &f->result;
    const gf_view overlap = gf_corner_of(f->marks, gf_pair_overlap(&f->pair));
    gf_measures sums = {.deltas = m->deltas};
    if (m->ssim.data)
        gf_add_ssim(&sums, &m->ssim, &overlap);
    gf_keep_worst(r, &sums, m->ssim.data != NULL, m->a.shape.depth,
                  gf_sizes_differ(r) ? gf_count_compared(&overlap) : r->compared_pixels);
}

static bool judge_pictures(gf_frame *f, bool alike, gf_error *err)
{
    gf_metric_images m = {0};
    const bool judged = alike && gf_both_shown(&f->result);
    if (!judged)
        memset(f->marks.data, GF_MARK_SAME, f->marks.stride * f->marks.shape.height);
    const bool ok = !judged || gf_mark_overlap(f->run, &f->pair, f->marks, &m, err);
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
    *f = (gf_frame){.run = run};
    if (!gf_pair_load(run->context, run->job, sources, &f->pair, &run->total->usage.times, err))
        return false;
    f->result = gf_start_result(run->job->options, f->pair.stored[0], f->pair.stored[1]);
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
    const bool ok = gf_image_alloc(&marks, f->marks.shape, err) &&
                    gf_mark_overlap(f->run, pair, marks, &m, err);
    if (ok) {
        *differs = merge_marks(&f->marks, &m.marks);
        measure(f, &m);
    }
    gf_image_free(&m.ssim);
    gf_image_free(&marks);
    return ok;
}

void gf_frame_conclude(gf_frame *f)
{
    gf_comparison *r = &f->result;
    gf_find_regions(&f->marks, r);
    r->excused_pixels = gf_count_marks(&f->marks, GF_MARK_EXCUSED);
    r->same = !f->lacks_band && gf_passes(r, f->run->job->options);
}

bool gf_frame_show(gf_frame *f, gf_error *err)
{
    const gf_compare_run *run = f->run;
    const gf_view overlap = gf_corner_of(f->marks, gf_pair_overlap(&f->pair));
    return (!f->may_have_moved ||
            gf_find_moves(run->context, &f->pair, &overlap, NULL, &f->result, err)) &&
           (!run->job->picture ||
            gf_write_picture(run->context, run->job, &f->pair, &f->marks, &f->result, err));
}
