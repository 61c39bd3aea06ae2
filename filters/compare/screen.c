#include "filters/compare/screen_stages.h"

#include "filters/tile.h"

static size_t bytes_of(const gf_cell_map *map)
{
    return (size_t)map->columns * map->rows * map->channels;
}

/* The windows that hold a pixel of these rows. */
static gf_cell_map windows_over(gf_shape shape, gf_rows rows)
{
    const int top = rows.top / GF_SCREEN_CELL - 1;
    return (gf_cell_map){.left = -1,
                         .top = top,
                         .columns = GF_DIV_UP(shape.width, GF_SCREEN_CELL) + 1,
                         .rows = GF_DIV_UP(rows.bottom, GF_SCREEN_CELL) - top,
                         .channels = gf_channels(shape.layout)};
}

/* Their cells and surroundings. */
static gf_cell_map cells_around(gf_cell_map windows)
{
    return (gf_cell_map){.left = windows.left - GF_SCREEN_ACROSS,
                         .top = windows.top - GF_SCREEN_DOWN,
                         .columns = windows.columns + 1 + 2 * GF_SCREEN_ACROSS,
                         .rows = windows.rows + 1 + 2 * GF_SCREEN_DOWN,
                         .channels = windows.channels};
}

gf_screen_band gf_screen_band_of(const gf_call *call)
{
    const gf_rows rows = {call->out.top, call->out.bottom};
    const gf_cell_map windows = windows_over(call->in.shape, rows);
    gf_screen_band band = {{call->in, call->with}, cells_around(windows), windows};
    band.trends.bytes = call->scratch;
    band.failures.bytes = band.trends.bytes + bytes_of(&band.trends);
    return band;
}

size_t gf_screen_scratch(const gf_step *step, gf_tier tier, int rows)
{
    if (tier == GF_TIER_CPU)
        return GF_SCREEN_TILE_BYTES;
    const int worst_top = GF_SCREEN_CELL - 1;
    const gf_cell_map windows = windows_over(step->in, (gf_rows){worst_top, worst_top + rows});
    const gf_cell_map cells = cells_around(windows);
    return bytes_of(&cells) + bytes_of(&windows);
}

static void fill_map(const gf_screen_band *band, const gf_cell_map *map,
                     void (*stage)(const gf_screen_band *, int column, int row, int channel))
{
    for (int channel = 0; channel < map->channels; channel++)
        for (int row = map->top; row < map->top + map->rows; row++)
            for (int column = map->left; column < map->left + map->columns; column++)
                stage(band, column, row, channel);
}

void gf_screen_ref(const gf_call *call)
{
    const gf_screen_band band = gf_screen_band_of(call);
    fill_map(&band, &band.trends, gf_screen_find_trend);
    fill_map(&band, &band.failures, gf_screen_judge_window);
    for (int y = call->out.top; y < call->out.bottom; y++)
        for (int x = 0; x < call->in.shape.width; x++)
            gf_row(&call->out, y)[x] = gf_screen_mark(&band, x, y);
}

/* Cells are anchored to the image's corner. */
static bool cut_tile(gf_tile *tile, gf_error *err)
{
    (void)err;
    gf_tile_window(tile, (2 + GF_SCREEN_ACROSS) * GF_SCREEN_CELL, GF_SCREEN_CELL);
    return true;
}

static bool plan_screen(gf_plan *plan, const gf_view *b, const gf_metric_options *options,
                        gf_error *err)
{
    (void)options;
    static const gf_kernels kernels = {GF_KERNELS(gf_screen), .scratch = gf_screen_scratch,
                                       .tile = cut_tile};
    gf_step *step = gf_plan_marks(plan, b, &kernels, NULL, 0, err);
    if (!step)
        return false;
    gf_step_set_window(step, GF_SCREEN_HALO, GF_REPLICATE);
    step->cost = b->shape.depth == GF_U8 ? 16.0f : 24.0f;
    return true;
}

const gf_metric gf_metric_screen1 = {.name = "screen1", .plan = plan_screen};
