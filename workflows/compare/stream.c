/*
 * The metrics take each window for a whole image, and its middle rows count. Nothing is kept of a
 * pair that may still pass.
 */
#include "workflows/compare/stream.h"

#include "core/text.h"
#include "workflows/compare/channels.h"
#include "workflows/compare/ignore.h"
#include "workflows/compare/kept.h"
#include "workflows/compare/measures.h"
#include "workflows/compare/regions.h"

enum { SMALL_BYTES = 8 << 20 }; /* an image up to this size is held whole */

typedef struct stream {
    gf_frame *f;
    const gf_compare_options *options;
    gf_shape shape; /* of the overlap */
    gf_window window;
    int margin;             /* rows that reach a mark, and a multiple of any metric's cells */
    gf_view marks, ignored; /* of the window's rows; the second has no data if nothing is */

    gf_measures sums;
    gf_region_finder regions;
    int equal_from; /* the row below the last that differs */
    bool lost;      /* eventful rows were not kept, or the sizes differ */

    gf_kept kept;
} stream;

static gf_shape shape_of(const gf_cursor *file)
{
    return gf_reader_info(file->reader)->shape;
}

static gf_shape overlap_of(gf_shape a, gf_shape b)
{
    a.width = GF_MIN(a.width, b.width);
    a.height = GF_MIN(a.height, b.height);
    return gf_promoted(a, b);
}

/* Whether it can be read again, and its rows are all that there is to compare. */
static bool is_plain(const gf_cursor *file, const gf_input_options *reading)
{
    const gf_file_info *info = gf_reader_info(file->reader);
    const bool light =
        gf_has_alpha(info->shape.layout) && (info->alpha != GF_ALPHA_STRAIGHT || info->picked);
    return file->start >= 0 && !gf_is_standard(file->path) && !light && !info->linear &&
           (info->orientation == 1 || !reading->orient) && gf_cursor_bands(file) == 0 &&
           !gf_cursor_has_mask(file) && gf_remainder_count(file) == 0;
}

bool gf_can_stream(const gf_compare_run *run, const gf_cursor files[2])
{
    const gf_compare_job *job = run->job;
    const gf_device_kind device = run->session->choice.kind;
    const gf_shape a = shape_of(&files[0]), b = shape_of(&files[1]), both = overlap_of(a, b);
    const gf_shape marks = gf_marks_shape(a, b);
    const gf_window w = gf_window_for(run->context, files[0].reader, files[1].reader, both, 0);
    return (device == GF_AUTO || device == GF_CPU) && !job->decoded[0].data &&
           !job->decoded[1].data && gf_sizes_allowed(job->options, a, b) &&
           (int64_t)marks.width * marks.height <= job->reading.read.max_pixels &&
           gf_row_bytes(both) * both.height > SMALL_BYTES &&
           w.part_rows < both.height / 2 / w.parts && is_plain(&files[0], &job->reading) &&
           is_plain(&files[1], &job->reading);
}

static bool find_margin(stream *s, gf_error *err)
{
    enum { UNIT = 16 }; /* which also covers SSIM's window */
    gf_plan plan = gf_plan_start(s->shape);
    const gf_view b = {.shape = s->shape};
    const bool ok = s->options->metric->plan(&plan, &b, &s->options->tuning, err);
    int reach = 1;
    for (int k = 0; ok && k < plan.count; k++)
        reach += plan.steps[k].halo;
    s->margin = GF_ROUND_UP(reach, UNIT);
    gf_plan_free(&plan);
    return ok;
}

static bool open_stream(stream *s, const gf_cursor files[2], gf_error *err)
{
    gf_compare_run *run = s->f->run;
    const gf_pair shapes = {.a = {.shape = s->f->result.a}, .b = {.shape = s->f->result.b}};
    const gf_shape marks = {s->shape.width, s->shape.height, GF_GRAY, GF_U8};
    if (!find_margin(s, err) ||
        (s->options->mask &&
         !gf_map_ignored(run->context, run->job, &shapes,
                         gf_marks_shape(shapes.a.shape, shapes.b.shape), &run->ignored, err)))
        return false;
    s->window =
        gf_window_for(run->context, files[0].reader, files[1].reader, s->shape, 3 * s->margin);
    s->marks = s->ignored = (gf_view){marks, .stride = (ptrdiff_t)gf_stride(marks)};
    const size_t size = s->marks.stride * s->window.most_rows;
    const bool ignores = s->options->mask || s->options->ignored_count > 0;
    return gf_window_open(&s->window, err) && (s->marks.data = gf_alloc(size, err)) &&
           (!ignores || (s->ignored.data = gf_alloc(size, err)));
}

/* Of the rows that both files have. */
static int window_bottom(const stream *s)
{
    return GF_MIN(s->window.bottom, s->shape.height);
}

/* Looks at the window's rows from `top` on. */
static void find_last_difference(stream *s, int top)
{
    const gf_view *a = &s->window.images[0], *b = &s->window.images[1];
    int y = window_bottom(s);
    while (y > top && memcmp(gf_row(a, y - 1), gf_row(b, y - 1), gf_row_bytes(s->shape)) == 0)
        y--;
    s->equal_from = y > top ? y : GF_MIN(s->equal_from, top);
}

static bool run_metrics(stream *s, gf_rows own, gf_error *err)
{
    const int top = s->marks.top;
    const gf_pair pair = {.a = gf_alone(s->window.images[0]), .b = gf_alone(s->window.images[1])};
    gf_compare_run run = *s->f->run;
    run.ignored = gf_alone(s->ignored);
    gf_metric_images m = {.running = &s->sums.deltas,
                          .running_rows = {own.top - top, own.bottom - top}};
    const bool ok = gf_mark_overlap(&run, &pair, gf_alone(s->marks), &m, err);
    for (int y = own.top; ok && s->ignored.data && y < own.bottom; y++)
        gf_mark_ignored(gf_row(&s->marks, y), gf_row(&s->ignored, y), s->shape.width);
    if (ok && m.ssim.data) {
        const gf_view ssim = {s->shape, own.top, own.bottom, gf_row(&m.ssim, own.top - top),
                              m.ssim.stride};
        gf_add_ssim(&s->sums, &ssim, &s->marks);
    }
    gf_image_free(&m.ssim);
    return ok;
}

static bool judge(stream *s, gf_rows own, gf_error *err)
{
    gf_comparison *r = &s->f->result;
    s->marks.top = s->ignored.top = s->window.images[0].top;
    s->marks.bottom = s->ignored.bottom = window_bottom(s);
    const gf_view marks = gf_band(&s->marks, own.top, own.bottom);
    if (s->ignored.data)
        gf_mark_equal(s->options, &s->f->run->ignored, &s->ignored);

    /* The first window always runs, so that there is a device to report. */
    if (s->equal_from <= s->marks.top && !s->options->ssim && own.top > 0) {
        gf_mark_equal(s->options, &s->f->run->ignored, &marks);
    } else {
        if (!run_metrics(s, own, err))
            return false;
        if (s->ignored.data) /* B may now have A's pixels there */
            find_last_difference(s, s->marks.top);
        gf_add_to_regions(&s->regions, &marks);
        r->excused_pixels += gf_count_marks(&marks, GF_MARK_EXCUSED);
    }
    r->compared_pixels += gf_count_compared(&marks);
    return true;
}

static bool must_fail(const stream *s)
{
    double count = 0;
    for (int i = 0; i < s->regions.count; i++)
        count += (double)s->regions.boxes[i].pixels;
    return count > s->options->max_diff_pixels ||
           count / ((double)s->shape.width * s->shape.height) > s->options->max_diff_ratio;
}

static bool row_differs(const stream *s, int y)
{
    const gf_view *a = &s->window.images[0], *b = &s->window.images[1];
    return y >= 0 && y < s->equal_from &&
           memcmp(gf_row(a, y), gf_row(b, y), gf_row_bytes(s->shape)) != 0;
}

static bool is_eventful(const stream *s, int y)
{
    const uint8_t *marks = gf_row(&s->marks, y);
    return s->equal_from > s->marks.top &&
           (row_differs(s, y + 1) || row_differs(s, y) || row_differs(s, y - 1) ||
            memchr(marks, GF_MARK_DIFFERS, s->shape.width) ||
            memchr(marks, GF_MARK_EXCUSED, s->shape.width));
}

/* Whether a good share of these rows differ, going by a sample. */
static bool is_busy(const stream *s, gf_rows own)
{
    enum { STEP = 7 };
    int differing = 0;
    for (int y = own.top; y < own.bottom; y += STEP)
        differing += row_differs(s, y);
    return differing * STEP > (own.bottom - own.top) / 3;
}

/* Where most rows will be kept anyway, one last window saves copies and margins. */
static bool judge_rest(stream *s, int top, gf_error *err)
{
    gf_frame *f = s->f;
    const int first = top - s->margin, height = s->shape.height;
    const gf_view earlier = s->marks, margin = gf_band(&f->marks, first, top);
    const int decoded = s->window.bottom;
    gf_keep_rest(&s->kept, top);
    if (s->ignored.data) {
        free(s->ignored.data);
        if (!(s->ignored.data = gf_alloc(s->ignored.stride * (height - first), err)))
            return false;
    }
    if (!gf_window_finish(&s->window, &f->pair, first, &f->result.usage.times, err))
        return false;
    find_last_difference(s, decoded);
    s->marks = gf_band(&f->marks, first, height);
    const bool ok = judge(s, (gf_rows){top, height}, err);
    gf_copy_rows(&margin, &earlier);
    s->marks = earlier;
    return ok;
}

/* Stops early if the pair must fail, and rows that differ are lost. */
static bool judge_all(stream *s, gf_error *err)
{
    int busy = 0; /* windows in a row; longer ones spend less of the metric's time on margins */
    for (gf_rows own = {0}; own.bottom < s->shape.height; own.top = own.bottom) {
        if (busy > 1 && s->kept.f)
            return judge_rest(s, own.top, err);
        const int decoded = s->window.bottom;
        if (!gf_window_slide(&s->window, GF_MAX(own.top - s->margin, 0),
                             busy > 1 ? GF_LONG_SLIDE : 1, &s->f->result.usage.times, err))
            return false;
        find_last_difference(s, decoded);
        const int bottom = window_bottom(s);
        own.bottom = bottom == s->shape.height ? bottom : (bottom / s->margin - 1) * s->margin;
        if (!judge(s, own, err))
            return false;
        busy = is_busy(s, own) ? busy + 1 : 0;
        if (!s->kept.f && must_fail(s) &&
            (s->lost || !gf_keep_from_now(&s->kept, s->f, &s->window, err)))
            return s->lost;
        for (int y = own.top; y < own.bottom && !s->lost; y++)
            if (s->kept.f)
                gf_keep_row(&s->kept, &s->window, &s->marks, y, is_eventful(s, y));
            else
                s->lost = is_eventful(s, y);
    }
    return true;
}

/* Damage in rows that only the taller file has is an error too. */
static bool check_rest(stream *s, gf_error *err)
{
    while (s->window.bottom < s->window.height)
        if (!gf_window_slide(&s->window, s->window.bottom, 1, &s->f->result.usage.times, err))
            return false;
    return true;
}

bool gf_stream_frame(gf_frame *f, gf_compare_run *run, const gf_cursor files[2], bool *done,
                     gf_error *err)
{
    const gf_compare_options *options = run->job->options;
    *f = (gf_frame){run,
                    .result = gf_start_result(options, shape_of(&files[0]), shape_of(&files[1]))};
    gf_comparison *r = &f->result;
    stream s = {f, options, overlap_of(r->a, r->b), .regions.reach = GF_FIRST_REACH,
                .lost = r->overlap_only};
    bool ok = open_stream(&s, files, err) && judge_all(&s, err);
    gf_list_regions(s.regions, r);
    gf_keep_worst(r, &s.sums, s.options->ssim, s.shape.depth, r->compared_pixels);
    r->same = gf_passes(r, s.options);
    *done = r->same || s.kept.f;
    ok = ok && (!*done || check_rest(&s, err));
    gf_window_close(&s.window);
    ok = ok && (!s.kept.f || gf_explain_failure(&s.kept, &files[0], err));
    free(s.marks.data);
    free(s.ignored.data);
    gf_kept_free(&s.kept);
    return ok;
}
