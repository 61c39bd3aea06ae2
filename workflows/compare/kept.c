#include "workflows/compare/kept.h"

#include <sys/mman.h>

#include "workflows/compare/ignore.h"
#include "workflows/compare/moves.h"

/* A few scattered rows take less in small pages, and many are quicker to get in huge ones. */
static void choose_pages(const gf_kept *k, bool many_rows)
{
    const gf_view *images[] = {&k->f->pair.a, &k->f->pair.b, &k->f->marks};
    const int count = k->f->run->job->picture ? 1 : GF_COUNT(images);
    for (int i = 0; i < count; i++)
        madvise(images[i]->data, images[i]->stride * k->shape.height,
                many_rows ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

enum { SLAB_BYTES = 2 << 20, PAGE_BYTES = 4096 };

typedef struct touching {
    uint8_t *data;
    size_t size;
} touching;

static bool touch_slab(void *arg, int item, int worker, gf_error *err)
{
    (void)worker, (void)err;
    const touching *t = arg;
    const size_t start = (size_t)item * SLAB_BYTES;
    for (size_t at = start; at < GF_MIN(start + SLAB_BYTES, t->size); at += PAGE_BYTES)
        t->data[at] = 0;
    return true;
}

/* The system clears each page at its first use. Later, one thread would wait for all of them. */
static bool touch_pages(gf_pool *pool, const gf_view *image, gf_error *err)
{
    touching t = {image->data, image->stride * image->shape.height};
    return gf_pool_run(pool, (int)GF_DIV_UP(t.size, SLAB_BYTES), gf_pool_threads(pool), touch_slab,
                       &t, err);
}

/* A picture needs all of B and of the marks. */
static bool prepare_to_draw(const gf_frame *f, gf_window *window, gf_error *err)
{
    gf_pool *pool = f->run->context->pool;
    if (!touch_pages(pool, &f->pair.b, err) || !touch_pages(pool, &f->marks, err))
        return false;
    gf_window_move_into(window, 1, &f->pair.b);
    return true;
}

/* The system gives the images memory only where they are written. */
bool gf_keep_from_now(gf_kept *k, gf_frame *f, gf_window *window, gf_error *err)
{
    const gf_shape shape = window->images[0].shape;
    *k = (gf_kept){f, .shape = shape};
    if (!(k->held[0] = gf_alloc_zero(k->shape.height, err)) ||
        !(k->held[1] = gf_alloc_zero(k->shape.height, err)) ||
        !gf_image_alloc(&f->pair.a, k->shape, err) || !gf_image_alloc(&f->pair.b, k->shape, err) ||
        !gf_image_alloc(&f->marks, (gf_shape){shape.width, shape.height, GF_GRAY, GF_U8}, err))
        return false;
    choose_pages(k, false);
    return !f->run->job->picture || prepare_to_draw(f, window, err);
}

static bool moves_are_likely(const gf_kept *k)
{
    return k->rows > k->shape.height / 2;
}

static void copy_row(const gf_view *to, const gf_view *from, int y)
{
    memcpy(gf_row(to, y), gf_row(from, y), gf_row_bytes(to->shape));
}

void gf_keep_row(gf_kept *k, const gf_window *window, const gf_view *marks, int y, bool eventful)
{
    gf_frame *f = k->f;
    const bool draws = f->run->job->picture != NULL;
    if ((k->held[0][y] = eventful))
        copy_row(&f->pair.a, &window->images[0], y);
    if ((k->held[1][y] = eventful || draws || moves_are_likely(k)) && !window->in_place[1])
        copy_row(&f->pair.b, &window->images[1], y);
    if (eventful || draws)
        copy_row(&f->marks, marks, y);
    if (eventful && ++k->rows == k->shape.height / 8)
        choose_pages(k, true);
}

void gf_keep_rest(gf_kept *k, int top)
{
    choose_pages(k, true);
    for (int i = 0; i < 2; i++)
        memset(k->held[i] + top, true, k->shape.height - top);
    k->rows += k->shape.height - top;
}

/* From A, which is what B was there once its profile and ignored areas had been matched. */
static bool complete_b(gf_kept *k, const gf_cursor *a, gf_error *err)
{
    const bool *last = memrchr(k->held[1], false, k->shape.height);
    if (!last)
        return true;
    gf_reader *reader = gf_cursor_reopen(a, &a->options, err);
    if (!reader)
        return false;
    gf_window w = gf_window_for(k->f->run->context, reader, NULL, k->shape, 0);
    const gf_view *rows = &w.images[0];
    bool ok = (gf_same_shape(gf_reader_info(reader)->shape, gf_reader_info(a->reader)->shape) ||
               gf_fail(err, "%s: it changed while it was compared", a->path)) &&
              gf_window_open(&w, err);
    while (ok && rows->bottom <= last - k->held[1]) {
        ok = gf_window_slide(&w, rows->bottom, 1, &k->f->result.usage.times, err);
        for (int y = rows->top; ok && y < rows->bottom; y++) {
            if (k->held[1][y])
                continue;
            const gf_view marks = gf_band(&k->f->marks, y, y + 1);
            copy_row(&k->f->pair.b, rows, y);
            if (k->f->run->job->picture)
                gf_mark_equal(k->f->run->job->options, &k->f->run->ignored, &marks);
            k->held[1][y] = true;
        }
    }
    gf_window_close(&w);
    gf_reader_close(reader);
    return ok;
}

/* A's few rows are often enough to rule moves out. */
static bool find_moves(gf_kept *k, const gf_cursor *a, gf_error *err)
{
    gf_frame *f = k->f;
    gf_held_rows few = {.a = k->held[0], .b = k->held[0], .wanting = moves_are_likely(k)};
    gf_held_rows all = {.a = k->held[0], .b = k->held[1]};
    if (!few.wanting && !gf_find_moves(f->run->context, &f->pair, &f->marks, &few, &f->result, err))
        return false;
    return !few.wanting ||
           (complete_b(k, a, err) &&
            gf_find_moves(f->run->context, &f->pair, &f->marks, &all, &f->result, err));
}

bool gf_explain_failure(gf_kept *k, const gf_cursor *a, gf_error *err)
{
    return (!k->f->run->job->picture || complete_b(k, a, err)) &&
           (k->f->result.max_delta == 0 || find_moves(k, a, err));
}

void gf_kept_free(gf_kept *k)
{
    free(k->held[0]);
    free(k->held[1]);
}
