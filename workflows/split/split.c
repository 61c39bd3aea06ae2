/*
 * The image goes by in windows of a few rows of tiles. One is decoded while the tiles of the one
 * before are encoded, so memory depends on the width alone.
 */
#include "workflows/split/split.h"

#include <pthread.h>
#include <stdio.h>

#include "core/clock.h"
#include "engine/chain/samples.h"
#include "engine/exec/band_reader.h"
#include "engine/session/branch.h"
#include "engine/session/further_bands.h"
#include "filters/geometry/geometry.h"
#include "filters/patch_view.h"
#include "filters/range/range.h"
#include "io/fs/tree.h"
#include "workflows/split/grid.h"

enum { BAND_BYTES = 256 << 10, LEAST_WINDOW_BYTES = 2 << 20, TILES_FOR_A_THREAD = 4 };

typedef struct splitter {
    gf_context *context, alone; /* that has one thread */
    gf_session session;
    gf_job job; /* what the tiles' have in common */
    gf_reader *reader;
    const gf_format *format;
    gf_grid grid;
    gf_band_set bands; /* of the whole image, if it has further ones */

    gf_view ready;  /* the rows of the tiles from `first_tile` on */
    gf_view coming; /* the next window, of which `unread` is still to be decoded */
    gf_rows unread;
    int first_tile, band_rows;

    gf_usage *usage;
    pthread_mutex_t adding; /* to its times */
} splitter;

static void add_times(splitter *s, const gf_times *times)
{
    pthread_mutex_lock(&s->adding);
    gf_times_add(&s->usage->times, times);
    pthread_mutex_unlock(&s->adding);
}

static bool plan_upright(const splitter *s, gf_plan *plan, gf_error *err)
{
    *plan = gf_plan_start((gf_shape){0});
    return gf_plan_file(plan, s->reader, s->job.chain, &s->job.reading, err);
}

/* The tile's set borrows the image's planes. */
static bool cut_bands(const splitter *s, gf_patch tile, gf_band_set *set, gf_error *err)
{
    *set = s->bands;
    if (!(set->bands = gf_alloc(set->count * sizeof *set->bands, err)))
        return false;
    for (int i = 0; i < set->count; i++) {
        set->bands[i] = s->bands.bands[i];
        if (set->bands[i].plane.data)
            set->bands[i].plane = gf_patch_view(&s->bands.bands[i].plane, tile);
    }
    return true;
}

static bool write_tile(splitter *s, int index, gf_error *err)
{
    const bool plenty =
        s->grid.columns * s->grid.rows >= TILES_FOR_A_THREAD * gf_pool_threads(s->context->pool);
    const gf_patch tile = gf_grid_tile(&s->grid, index);
    gf_path path;
    gf_usage usage = {0};
    gf_job job = s->job;
    const gf_job_setup setup = {
        plenty ? &s->alone : s->context, &s->session, &job, s->reader, s->format, .usage = &usage};
    job.output = path.text;
    job.writing.threads = gf_pool_threads(setup.context->pool);

    gf_plan crop; /* only describes the tile, for its metadata */
    bool ok =
        plan_upright(s, &crop, err) &&
        gf_plan_crop(&crop, tile.x.start, tile.y.start, gf_length(tile.x), gf_length(tile.y), err);
    crop.scale = GF_UNIT_SCALE; /* the whole image was checked, and a tile may be all highlights */
    gf_band_set bands = {0};
    job.writing.bands = s->bands.count > 0 ? &bands : NULL;
    ok = ok && (!job.writing.bands || cut_bands(s, tile, &bands, err)) &&
         gf_tile_path(s->grid.split, tile, &path, err) &&
         gf_make_directories(path.text, path.text + 1, true, err) &&
         gf_write_branch(&setup, &crop, gf_patch_view(&s->ready, tile), err);
    free(bands.bands);
    gf_plan_free(&crop);
    add_times(s, &usage.times);
    return ok;
}

static bool read_band(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    splitter *s = arg;
    const double start = gf_now();
    const int top = s->unread.top + item * s->band_rows;
    const gf_view band = gf_band(&s->coming, top, GF_MIN(top + s->band_rows, s->unread.bottom));
    const bool ok = gf_read_rows(s->reader, &band, err);
    add_times(s, &(gf_times){.decode = gf_now() - start});
    return ok;
}

/* Decoding is one item, which threads join only when no tile is left for them. */
static bool read_or_write(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    splitter *s = arg;
    gf_pool *pool = s->context->pool;
    return item > 0 ? write_tile(s, s->first_tile + item - 1, err)
                    : gf_pool_run(pool, GF_DIV_UP(s->unread.bottom - s->unread.top, s->band_rows),
                                  gf_pool_threads(pool), read_band, s, err);
}

static bool run_round(splitter *s, int tiles, gf_error *err)
{
    gf_pool *pool = s->context->pool;
    const bool ok = gf_pool_run(pool, 1 + tiles, gf_pool_threads(pool), read_or_write, s, err);
    s->first_tile += tiles;
    return ok;
}

/* Makes `coming` the window for these rows of tiles, with what `ready` already has of it. */
static void move_window(splitter *s, int first_row, int rows)
{
    const gf_grid *grid = &s->grid;
    const int bottom = gf_grid_tile(grid, (first_row + rows - 1) * grid->columns).y.end;
    s->coming.top = gf_grid_tile(grid, first_row * grid->columns).y.start;
    s->coming.bottom = GF_MIN(GF_ROUND_UP(bottom, s->band_rows), grid->image.height);
    s->unread = (gf_rows){s->ready.bottom, s->coming.bottom};
    gf_copy_rows(&s->coming, &s->ready);
}

static bool run_windows(splitter *s, int window_rows, gf_error *err)
{
    int tiles = 0;
    for (int row = 0; row < s->grid.rows; row += window_rows) {
        const int rows = GF_MIN(window_rows, s->grid.rows - row);
        move_window(s, row, rows);
        if (!run_round(s, tiles, err))
            return false;
        const gf_view spare = s->ready;
        s->ready = s->coming;
        s->coming = spare;
        tiles = rows * s->grid.columns;
    }
    s->unread = (gf_rows){0, 0};
    return run_round(s, tiles, err);
}

static bool stream(splitter *s, gf_error *err)
{
    const gf_file_info *info = gf_reader_info(s->reader);
    const gf_split *split = s->grid.split;
    const size_t stride = gf_stride(info->shape), step = split->height - split->overlap;
    const int wanted_tiles = TILES_FOR_A_THREAD * gf_pool_threads(s->context->pool);
    const int window_rows = GF_MAX(GF_DIV_UP(wanted_tiles, s->grid.columns),
                                   (int)(LEAST_WINDOW_BYTES / (stride * step)));
    s->band_rows = GF_ROUND_UP(GF_MAX((int)(BAND_BYTES / stride), info->band_rows), info->granule);
    const size_t rows =
        GF_MIN((window_rows - 1) * step + split->height + s->band_rows, (size_t)info->shape.height);
    s->ready = s->coming = (gf_view){info->shape, .stride = (ptrdiff_t)stride};
    return (s->coming.data = gf_alloc(stride * rows, err)) &&
           (s->ready.data = gf_alloc(window_rows < s->grid.rows ? stride * rows : 1, err)) &&
           run_windows(s, window_rows, err);
}

/* For an image that must first be turned upright, or have its values checked. */
static bool hold(splitter *s, gf_plan *plan, gf_error *err)
{
    return gf_image_alloc(&s->ready, plan->shape, err) &&
           gf_run(
               &s->session, s->context,
               &(gf_task){
                   plan, {.reader = s->reader}, .sink.image = s->ready, .placement = GF_CPU_ONLY},
               &(gf_usage){0}, err) &&
           run_round(s, s->grid.columns * s->grid.rows, err);
}

/* Tiles are crops, so they keep a palette, and OpenEXR's colours as they are stored. */
static bool plan_reading(splitter *s, gf_plan *plan, gf_error *err)
{
    const gf_file_info *info = gf_reader_info(s->reader);
    gf_write_options *options = &s->job.writing;
    if (!plan_upright(s, plan, err))
        return false;
    gf_choose_sample_storage(s->reader, true, plan, s->format, options);
    if (!gf_keeps_palette(info, plan, s->format, options) || !gf_reader_take_indices(s->reader))
        return gf_plan_check_depth(plan, gf_storable_shape(s->format, options, plan->shape).depth,
                                   err);
    options->palette = &info->palette;
    gf_plan_free(plan);
    return plan_upright(s, plan, err);
}

static bool open_input(splitter *s, gf_error *err)
{
    gf_read_options options = s->job.reading.read;
    options.every_band = gf_takes_further_bands(&s->job, s->format);
    return (s->reader = gf_reader_open(s->job.input, &options, err)) != NULL;
}

static bool read_further_bands(splitter *s, const gf_plan *plan, gf_error *err)
{
    const gf_job_setup setup = {s->context, &s->session, &s->job,
                                s->reader,  s->format,   .usage = s->usage};
    return !gf_has_further_bands(&setup) ||
           gf_filter_further_bands(&setup, plan, &(gf_inspections){0}, &s->bands, &s->job.writing,
                                   err);
}

static bool choose_format(splitter *s, const gf_split *split, gf_error *err)
{
    gf_path first;
    if (!gf_check_tile_template(split, err) || !gf_tile_path(split, (gf_patch){0}, &first, err) ||
        !(s->format = gf_output_format(first.text, split->job.format, err)))
        return false;
    return !split->job.given.lossless || strcmp(s->format->name, "jpeg") != 0 ||
           gf_fail(err, "--lossless makes no JPEG tiles; write PNG or WebP instead");
}

static bool run(splitter *s, const gf_split *split, gf_error *err)
{
    gf_plan plan = {0};
    const bool ok = choose_format(s, split, err) && (s->alone.pool = gf_pool_create(1, err)) &&
                    open_input(s, err) && plan_reading(s, &plan, err) &&
                    gf_grid_make(&s->grid, split, plan.shape, err) &&
                    gf_session_open(&s->session, s->context, s->job.device, GF_MANY_IMAGES, err) &&
                    gf_session_start(&s->session, false, err) &&
                    read_further_bands(s, &plan, err) &&
                    (plan.count > 0 ? hold(s, &plan, err) : stream(s, err));
    gf_plan_free(&plan);
    return ok;
}

bool gf_run_split(gf_context *context, const gf_split *split, int *tiles, gf_usage *usage,
                  gf_error *err)
{
    *usage = (gf_usage){0};
    splitter s = {context, *context, .job = split->job, .band_rows = 1, .usage = usage};
    s.alone.pool = NULL;
    s.job.placement = GF_GPU_FOR_CODECS;
    pthread_mutex_init(&s.adding, NULL);
    const bool ok = run(&s, split, err);
    if (ok) {
        gf_warn_of_later_frames(s.reader, &s.job.reading.read);
        gf_session_describe(&s.session, usage->device, sizeof usage->device);
        snprintf(usage->reason, sizeof usage->reason, "%s",
                 s.job.device.kind == GF_AUTO ? "tiles are only coded" : s.session.reason);
    } else if (err->kind != GF_OTHER_ERROR) {
        gf_error_prefix(err, "%s", s.reader ? gf_reader_info(s.reader)->name : s.job.input);
    }
    *tiles = s.first_tile;
    pthread_mutex_destroy(&s.adding);
    gf_band_set_free(&s.bands);
    free(s.ready.data);
    free(s.coming.data);
    gf_session_close(&s.session);
    gf_reader_close(s.reader);
    gf_pool_destroy(s.alone.pool);
    return ok;
}
