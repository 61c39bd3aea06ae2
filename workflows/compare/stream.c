/*
 * The metrics take each window for a whole image, and its middle rows count. Nothing is kept of a
 * pair that may still pass. Once it must fail, the rows around its differences are, and for a
 * picture all of B's. Those that were equal and are wanted after all are decoded again.
 */
#include "workflows/compare/stream.h"

#include <sys/mman.h>

#include "core/text.h"
#include "workflows/compare/channels.h"
#include "workflows/compare/ignore.h"
#include "workflows/compare/measures.h"
#include "workflows/compare/moves.h"
#include "workflows/compare/regions.h"
#include "workflows/compare/window.h"

enum { SMALL_BYTES = 8 << 20 }; /* an image up to this size is held whole */

typedef struct stream {
    gf_frame *f;
    const gf_compare_options *options;
    gf_shape shape;
    gf_window window;
    int margin;             /* rows that reach a mark, and a multiple of any metric's cells */
    gf_view marks, ignored; /* of the window's rows; the second has no data if nothing is */

    gf_measures sums;
    gf_region_finder regions;
    int64_t differing;
    int equal_from; /* the row below the last that differs */
    bool lost;      /* eventful rows were not kept */

    bool *held[2]; /* for each row of the frame's pair; NULL until it must fail */
    int held_rows; /* of A */
} stream;

static gf_shape shape_of(const gf_cursor *file)
{
    return gf_reader_info(file->reader)->shape;
}

/* Whether it can be read again, and its rows are all that there is to compare. */
static bool is_plain(const gf_cursor *file, const gf_input_options *reading)
{
    const gf_file_info *info = gf_reader_info(file->reader);
    const bool light =
        gf_has_alpha(info->shape.layout) && (info->alpha != GF_ALPHA_STRAIGHT || info->picked);
    return file->start >= 0 && !gf_is_standard(file->path) && !light && !info->linear &&
           (info->orientation == 1 || !reading->orient) && gf_cursor_bands(file) == 0 &&
           gf_remainder_count(file) == 0;
}

bool gf_can_stream(const gf_compare_run *run, const gf_cursor files[2])
{
    const gf_compare_job *job = run->job;
    const gf_device_kind device = run->session->choice.kind;
    const gf_shape a = shape_of(&files[0]), b = shape_of(&files[1]), both = gf_promoted(a, b);
    return (device == GF_AUTO || device == GF_CPU) && !job->decoded[0].data &&
           !job->decoded[1].data && a.width == b.width && a.height == b.height &&
           gf_row_bytes(both) * both.height > SMALL_BYTES && is_plain(&files[0], &job->reading) &&
           is_plain(&files[1], &job->reading) &&
           gf_window_for(run->context, files[0].reader, files[1].reader, both, 0).most_rows <
               both.height / 2;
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
    const gf_pair shapes = {.a = {.shape = s->shape}, .b = {.shape = s->shape}};
    const gf_shape marks = {s->shape.width, s->shape.height, GF_GRAY, GF_U8};
    if (!find_margin(s, err) ||
        (s->options->mask &&
         !gf_map_ignored(run->context, run->job, &shapes, marks, &run->ignored, err)))
        return false;
    s->window =
        gf_window_for(run->context, files[0].reader, files[1].reader, s->shape, 3 * s->margin);
    s->marks = s->ignored = (gf_view){marks, .stride = (ptrdiff_t)gf_stride(marks)};
    const size_t size = s->marks.stride * s->window.most_rows;
    const bool ignores = s->options->mask || s->options->ignored_count > 0;
    return gf_window_open(&s->window, err) && (s->marks.data = gf_alloc(size, err)) &&
           (!ignores || (s->ignored.data = gf_alloc(size, err)));
}

/* The marks of rows that are equal. */
static void mark_equal(const stream *s, const gf_view *band)
{
    if (s->options->mask)
        gf_copy_rows(band, &s->f->run->ignored);
    else
        gf_map_ignored_areas(s->options, band);
}

/* Looks at the window's rows from `top` on. */
static void find_last_difference(stream *s, int top)
{
    const gf_view *a = &s->window.images[0], *b = &s->window.images[1];
    int y = a->bottom;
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
    s->marks.bottom = s->ignored.bottom = s->window.images[0].bottom;
    const gf_view marks = gf_band(&s->marks, own.top, own.bottom);
    if (s->ignored.data)
        mark_equal(s, &s->ignored);

    /* The first window always runs, so that there is a device to report. */
    if (s->equal_from <= s->marks.top && !s->options->ssim && own.top > 0) {
        mark_equal(s, &marks);
    } else {
        if (!run_metrics(s, own, err))
            return false;
        if (s->ignored.data) /* B may now have A's pixels there */
            find_last_difference(s, s->marks.top);
        gf_add_to_regions(&s->regions, &marks);
        s->differing += gf_count_marks(&marks, GF_MARK_DIFFERS);
        r->excused_pixels += gf_count_marks(&marks, GF_MARK_EXCUSED);
    }
    r->compared_pixels += gf_count_compared(&marks);
    return true;
}

static bool must_fail(const stream *s)
{
    const double count = (double)s->differing;
    return count > s->options->max_diff_pixels ||
           count / ((double)s->shape.width * s->shape.height) > s->options->max_diff_ratio;
}

/* A few scattered rows take less in small pages, and many are quicker to get in huge ones. */
static void choose_pages(const stream *s, bool many_rows)
{
    const gf_view *images[] = {&s->f->pair.a, &s->f->pair.b, &s->f->marks};
    const int count = s->f->run->job->picture ? 1 : GF_COUNT(images);
    for (int i = 0; i < count; i++)
        madvise(images[i]->data, images[i]->stride * s->shape.height,
                many_rows ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

/* The system gives the images memory only where they are written. */
static bool start_keeping(stream *s, gf_error *err)
{
    gf_frame *f = s->f;
    if (!(s->held[0] = gf_alloc_zero(s->shape.height, err)) ||
        !(s->held[1] = gf_alloc_zero(s->shape.height, err)) ||
        !gf_image_alloc(&f->pair.a, s->shape, err) || !gf_image_alloc(&f->pair.b, s->shape, err) ||
        !gf_image_alloc(&f->marks, s->marks.shape, err))
        return false;
    choose_pages(s, false);
    return true;
}

static bool row_differs(const stream *s, int y)
{
    const gf_view *a = &s->window.images[0], *b = &s->window.images[1];
    return y >= 0 && y < s->equal_from &&
           memcmp(gf_row(a, y), gf_row(b, y), gf_row_bytes(s->shape)) != 0;
}

/* Whether the row has a mark of the metric's, or differs, or its neighbour does. */
static bool is_eventful(const stream *s, int y)
{
    const uint8_t *marks = gf_row(&s->marks, y);
    return s->equal_from > s->marks.top &&
           (row_differs(s, y + 1) || row_differs(s, y) || row_differs(s, y - 1) ||
            memchr(marks, GF_MARK_DIFFERS, s->shape.width) ||
            memchr(marks, GF_MARK_EXCUSED, s->shape.width));
}

static bool moves_are_likely(const stream *s)
{
    return s->held_rows > s->shape.height / 2;
}

static void copy_row(const gf_view *to, const gf_view *from, int y)
{
    memcpy(gf_row(to, y), gf_row(from, y), gf_row_bytes(to->shape));
}

static void keep_row(stream *s, int y)
{
    gf_frame *f = s->f;
    const bool eventful = is_eventful(s, y), draws = f->run->job->picture != NULL;
    if ((s->held[0][y] = eventful))
        copy_row(&f->pair.a, &s->window.images[0], y);
    if ((s->held[1][y] = eventful || draws || moves_are_likely(s)))
        copy_row(&f->pair.b, &s->window.images[1], y);
    if (eventful || draws)
        copy_row(&f->marks, &s->marks, y);
    if (eventful && ++s->held_rows == s->shape.height / 8)
        choose_pages(s, true);
}

/* Stops early if the pair must fail, and rows that differ are lost. */
static bool judge_all(stream *s, gf_error *err)
{
    const gf_view *a = &s->window.images[0];
    for (gf_rows own = {0}; own.bottom < s->shape.height; own.top = own.bottom) {
        const int decoded = a->bottom;
        if (!gf_window_slide(&s->window, GF_MAX(own.top - s->margin, 0), &s->f->result.usage.times,
                             err))
            return false;
        find_last_difference(s, decoded);
        own.bottom =
            a->bottom == s->shape.height ? a->bottom : (a->bottom / s->margin - 1) * s->margin;
        if (!judge(s, own, err))
            return false;
        if (!s->held[0] && must_fail(s) && (s->lost || !start_keeping(s, err)))
            return s->lost;
        for (int y = own.top; y < own.bottom && !s->lost; y++)
            if (s->held[0])
                keep_row(s, y);
            else
                s->lost = is_eventful(s, y);
    }
    return true;
}

/* From A, which is what B was there once its profile and ignored areas had been matched. */
static bool complete_b(stream *s, const gf_cursor *a, gf_error *err)
{
    const bool *last = memrchr(s->held[1], false, s->shape.height);
    if (!last)
        return true;
    gf_reader *reader = gf_cursor_reopen(a, &a->options, err);
    if (!reader)
        return false;
    gf_window w = gf_window_for(s->f->run->context, reader, NULL, s->shape, 0);
    const gf_view *rows = &w.images[0];
    bool ok = (gf_same_shape(gf_reader_info(reader)->shape, shape_of(a)) ||
               gf_fail(err, "%s: it changed while it was compared", a->path)) &&
              gf_window_open(&w, err);
    while (ok && rows->bottom <= last - s->held[1]) {
        ok = gf_window_slide(&w, rows->bottom, &s->f->result.usage.times, err);
        for (int y = rows->top; ok && y < rows->bottom; y++) {
            if (s->held[1][y])
                continue;
            const gf_view marks = gf_band(&s->f->marks, y, y + 1);
            copy_row(&s->f->pair.b, rows, y);
            if (s->f->run->job->picture)
                mark_equal(s, &marks);
            s->held[1][y] = true;
        }
    }
    gf_window_close(&w);
    gf_reader_close(reader);
    return ok;
}

/* A's few rows are often enough to rule moves out. */
static bool find_moves(stream *s, const gf_cursor *a, gf_error *err)
{
    gf_frame *f = s->f;
    gf_held_rows few = {.a = s->held[0], .b = s->held[0], .wanting = moves_are_likely(s)};
    gf_held_rows all = {.a = s->held[0], .b = s->held[1]};
    if (!few.wanting && !gf_find_moves(f->run->context, &f->pair, &f->marks, &few, &f->result, err))
        return false;
    return !few.wanting ||
           (complete_b(s, a, err) &&
            gf_find_moves(f->run->context, &f->pair, &f->marks, &all, &f->result, err));
}

static bool explain_failure(stream *s, const gf_cursor *a, gf_error *err)
{
    return (!s->f->run->job->picture || complete_b(s, a, err)) &&
           (s->sums.deltas.largest == 0 || find_moves(s, a, err));
}

bool gf_stream_frame(gf_frame *f, gf_compare_run *run, const gf_cursor files[2], bool *done,
                     gf_error *err)
{
    *f = (gf_frame){run, .result = {.a = shape_of(&files[0]),
                                    .b = shape_of(&files[1]),
                                    .psnr = INFINITY,
                                    .ssim = NAN}};
    gf_comparison *r = &f->result;
    stream s = {f, run->job->options, gf_promoted(r->a, r->b), .regions.reach = GF_FIRST_REACH};
    bool ok = open_stream(&s, files, err) && judge_all(&s, err);
    gf_list_regions(s.regions, r);
    gf_keep_worst(r, &s.sums, s.options->ssim, s.shape.depth, r->compared_pixels);
    r->same = gf_passes(r, s.options);
    *done = r->same || s.held[0];
    gf_window_close(&s.window);
    ok = ok && (!s.held[0] || explain_failure(&s, &files[0], err));
    free(s.marks.data);
    free(s.ignored.data);
    free(s.held[0]);
    free(s.held[1]);
    return ok;
}
