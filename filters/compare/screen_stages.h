/*
 * screen1 in three stages: trends for each cell, verdicts for each window, marks for each pixel.
 * The reference loops over them, and a GPU gives each item a thread.
 */
#ifndef GF_FILTERS_COMPARE_SCREEN_STAGES_H
#define GF_FILTERS_COMPARE_SCREEN_STAGES_H

#include "filters/compare/screen.h"

GF_BEGIN_C

/* A byte for each channel of some cells. */
typedef struct gf_cell_map {
    int left, top, columns, rows, channels;
    uint8_t *bytes;
} gf_cell_map;

typedef struct gf_screen_band {
    gf_view images[2];
    gf_cell_map trends, failures; /* of cells, and of the windows named after them */
} gf_screen_band;

/* Lays the maps out in the call's scratch. */
gf_screen_band gf_screen_band_of(const gf_call *call);

GF_INLINE uint8_t *gf_cell_at(const gf_cell_map *map, int column, int row, int channel)
{
    const ptrdiff_t line = (ptrdiff_t)channel * map->rows + (row - map->top);
    return map->bytes + line * map->columns + (column - map->left);
}

GF_INLINE uint8_t gf_screen_fetch(const gf_view *image, int x, int y, int channel)
{
    return gf_screen_level(gf_border_row(image, y, GF_REPLICATE),
                           gf_border_index(x, image->shape.width, GF_REPLICATE), channel,
                           gf_storage_of(image->shape));
}

GF_INLINE void gf_screen_find_trend(const gf_screen_band *band, int column, int row, int channel)
{
    uint8_t trend = 0;
    for (int y = row * GF_SCREEN_CELL; y < (row + 1) * GF_SCREEN_CELL; y++)
        for (int x = column * GF_SCREEN_CELL; x < (column + 1) * GF_SCREEN_CELL; x++)
            trend |= gf_screen_trend(gf_screen_fetch(&band->images[0], x, y, channel),
                                     gf_screen_fetch(&band->images[1], x, y, channel));
    *gf_cell_at(&band->trends, column, row, channel) = trend;
}

enum { GF_PATCH_SIDE = GF_SCREEN_WINDOW + 2 * GF_SCREEN_MARGIN };

/* A window and its margin, smoothed. */
typedef struct gf_screen_patch {
    int16_t values[GF_PATCH_SIDE][GF_PATCH_SIDE];
    int contrast;
} gf_screen_patch;

GF_INLINE void gf_patch_load(gf_screen_patch *patch, const gf_view *image, int column, int row,
                             int channel)
{
    enum { SIDE = GF_PATCH_SIDE + 2 };
    const int left = column * GF_SCREEN_CELL - GF_SCREEN_MARGIN - 1;
    const int top = row * GF_SCREEN_CELL - GF_SCREEN_MARGIN - 1;
    uint8_t levels[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++)
        levels[i] = gf_screen_fetch(image, left + i % SIDE, top + i / SIDE, channel);

    int least = INT16_MAX, most = 0;
    for (int y = 0; y < GF_PATCH_SIDE; y++) {
        for (int x = 0; x < GF_PATCH_SIDE; x++) {
            const int16_t value = gf_screen_smooth(&levels[(y + 1) * SIDE + x + 1], SIDE);
            patch->values[y][x] = value;
            least = GF_MIN(least, value);
            most = GF_MAX(most, value);
        }
    }
    patch->contrast = most - least;
}

typedef struct gf_interval {
    int low, high;
} gf_interval;

/* The values that a point takes between two heights, in quarters of a pixel. */
GF_INLINE gf_interval gf_patch_lifted(const gf_screen_patch *patch, int x, int y, gf_interval lift)
{
    const int own = patch->values[y][x];
    const int ends[] = {lift.low, lift.high};
    int values[2];
    for (int i = 0; i < 2; i++) {
        const int share = ends[i] < 0 ? -ends[i] : ends[i];
        values[i] = ((4 - share) * own + share * patch->values[ends[i] < 0 ? y - 1 : y + 1][x]) / 4;
    }
    const int between = lift.low < lift.high ? own : values[0];
    const gf_interval range = {GF_MIN(between, GF_MIN(values[0], values[1])),
                               GF_MAX(between, GF_MAX(values[0], values[1]))};
    return range;
}

/* Those values after a move sideways, in eighths of a pixel. They come in eighths of a unit. */
GF_INLINE gf_interval gf_patch_moved(const gf_screen_patch *patch, int x, int y, int slide,
                                     gf_interval lift)
{
    const int share = slide < 0 ? -slide : slide;
    const gf_interval own = gf_patch_lifted(patch, x, y, lift);
    const gf_interval next = gf_patch_lifted(patch, slide < 0 ? x - 1 : x + 1, y, lift);
    const gf_interval range = {(8 - share) * own.low + share * next.low,
                               (8 - share) * own.high + share * next.high};
    return range;
}

/* The images move opposite ways, so that both blur alike and their order does not matter. */
GF_INLINE bool gf_patches_meet(const gf_screen_patch *patches, int slide, gf_interval lift,
                               int tolerance)
{
    const gf_interval drop = {-lift.high, -lift.low};
    for (int y = GF_SCREEN_MARGIN; y < GF_SCREEN_MARGIN + GF_SCREEN_WINDOW; y++) {
        for (int x = GF_SCREEN_MARGIN; x < GF_SCREEN_MARGIN + GF_SCREEN_WINDOW; x++) {
            const gf_interval a = gf_patch_moved(&patches[0], x, y, slide, lift);
            const gf_interval b = gf_patch_moved(&patches[1], x, y, -slide, drop);
            if (a.low - b.high > tolerance || b.low - a.high > tolerance)
                return false;
        }
    }
    return true;
}

GF_INLINE bool gf_patches_fit(const gf_screen_patch *patches, gf_interval lift, int percent)
{
    const int contrast = GF_MAX(patches[0].contrast, patches[1].contrast);
    for (int slide = -GF_SCREEN_SLIDE; slide <= GF_SCREEN_SLIDE; slide++)
        if (gf_patches_meet(patches, slide, lift, gf_screen_tolerance(contrast, percent)))
            return true;
    return false;
}

/* Every pixel picks its own height, as hinting lets it. */
GF_INLINE bool gf_patches_fit_freely(const gf_screen_patch *patches, int percent)
{
    const gf_interval any_height = {-GF_SCREEN_LIFT, GF_SCREEN_LIFT};
    return gf_patches_fit(patches, any_height, percent);
}

GF_INLINE bool gf_patches_fit_in_one_piece(const gf_screen_patch *patches)
{
    for (int lift = -GF_SCREEN_LIFT; lift <= GF_SCREEN_LIFT; lift++) {
        const gf_interval one_height = {lift, lift};
        if (gf_patches_fit(patches, one_height, GF_SCREEN_LOOSE))
            return true;
    }
    return false;
}

GF_INLINE bool gf_window_is_lopsided(const gf_view *images, int column, int row, int channel)
{
    const int left = (column - GF_SCREEN_ACROSS) * GF_SCREEN_CELL;
    const int top = (row - GF_SCREEN_DOWN) * GF_SCREEN_CELL;
    int risen = 0, fallen = 0;
    for (int y = top; y < (row + 2 + GF_SCREEN_DOWN) * GF_SCREEN_CELL; y++) {
        for (int x = left; x < (column + 2 + GF_SCREEN_ACROSS) * GF_SCREEN_CELL; x++) {
            const uint8_t a = gf_screen_fetch(&images[0], x, y, channel);
            const uint8_t b = gf_screen_fetch(&images[1], x, y, channel);
            risen += gf_screen_rise(a, b);
            fallen += gf_screen_rise(b, a);
        }
    }
    return gf_screen_lopsided(risen, fallen);
}

/* `within` and `around` are the trends of the window and of its surroundings. */
GF_INLINE bool gf_window_passes(const gf_view *images, int column, int row, int channel, int within,
                                int around)
{
    gf_screen_patch patches[2];
    for (int side = 0; side < 2; side++)
        gf_patch_load(&patches[side], &images[side], column, row, channel);
    if (gf_screen_needs_one_piece(within, around) && !gf_patches_fit_in_one_piece(patches))
        return false;
    if (gf_screen_one_way(within, around))
        return gf_patches_fit_freely(patches, GF_SCREEN_TIGHT);
    return gf_patches_fit_freely(patches, GF_SCREEN_FIRM) ||
           (gf_patches_fit_freely(patches, GF_SCREEN_LOOSE) &&
            !gf_window_is_lopsided(images, column, row, channel));
}

GF_INLINE void gf_screen_judge_window(const gf_screen_band *band, int column, int row, int channel)
{
    int within = 0, around = 0;
    for (int j = -GF_SCREEN_DOWN; j < 2 + GF_SCREEN_DOWN; j++) {
        for (int i = -GF_SCREEN_ACROSS; i < 2 + GF_SCREEN_ACROSS; i++) {
            const int trend = *gf_cell_at(&band->trends, column + i, row + j, channel);
            const bool inside = (i == 0 || i == 1) && (j == 0 || j == 1);
            within |= inside ? trend : 0;
            around |= inside ? 0 : trend;
        }
    }
    *gf_cell_at(&band->failures, column, row, channel) =
        within && !gf_window_passes(band->images, column, row, channel, within, around);
}

/* Whether all the levels near a pixel in one image lie clear of all those in the other. */
GF_INLINE bool gf_screen_fill_differs(const gf_view *images, int x, int y, int channel)
{
    gf_interval ranges[2] = {{255, 0}, {255, 0}};
    for (int side = 0; side < 2; side++) {
        for (int v = y - GF_SCREEN_FILL_RADIUS; v <= y + GF_SCREEN_FILL_RADIUS; v++) {
            for (int u = x - GF_SCREEN_FILL_RADIUS; u <= x + GF_SCREEN_FILL_RADIUS; u++) {
                const int level = gf_screen_fetch(&images[side], u, v, channel);
                ranges[side].low = GF_MIN(ranges[side].low, level);
                ranges[side].high = GF_MAX(ranges[side].high, level);
            }
        }
    }
    return ranges[0].low - ranges[1].high > GF_SCREEN_DITHER ||
           ranges[1].low - ranges[0].high > GF_SCREEN_DITHER;
}

GF_INLINE bool gf_screen_window_fails(const gf_screen_band *band, int x, int y, int channel)
{
    bool fails = false;
    for (int row = y / GF_SCREEN_CELL - 1; row <= y / GF_SCREEN_CELL; row++)
        for (int column = x / GF_SCREEN_CELL - 1; column <= x / GF_SCREEN_CELL; column++)
            fails = fails || *gf_cell_at(&band->failures, column, row, channel);
    return fails;
}

GF_INLINE gf_mark gf_screen_mark(const gf_screen_band *band, int x, int y)
{
    gf_mark mark = GF_MARK_SAME;
    for (int channel = 0; channel < band->trends.channels; channel++) {
        const uint8_t a = gf_screen_fetch(&band->images[0], x, y, channel);
        const uint8_t b = gf_screen_fetch(&band->images[1], x, y, channel);
        if (gf_screen_trend(a, b) && (gf_screen_window_fails(band, x, y, channel) ||
                                      gf_screen_fill_differs(band->images, x, y, channel)))
            return GF_MARK_DIFFERS;
        if (a != b)
            mark = GF_MARK_EXCUSED;
    }
    return mark;
}

GF_END_C

#endif
