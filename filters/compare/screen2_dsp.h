/* The inner loops of screen2. Those here are plain, and vectorise as they stand. */
#ifndef GF_FILTERS_COMPARE_SCREEN2_DSP_H
#define GF_FILTERS_COMPARE_SCREEN2_DSP_H

#include <stdlib.h>

#include "filters/compare/screen.h"

enum {
    GF_SCREEN2_PAD = 80, /* pixels beyond either end of a row that may be read */

    GF_DRIFTS = 64,    /* from -32 to 31 pixels */
    GF_STRIP_ROWS = 3, /* of cells, which are aligned together */
    GF_MOST_STEP = 2,  /* pixels by which the drift may change from one cell to the next */
    GF_JUMP = 6,       /* the penalties for any greater change */

    GF_SOFT_STEP = 4,   /* levels between neighbours in a blur, at most */
    GF_SOFT_REACH = 16, /* pixels by which a blur may move */
    GF_SOFT_RANGE = 3,  /* it may darken or lighten by twice its range, taken up to this */

    GF_FIT_COLUMNS = 12, /* of the window around a cell... */
    GF_FIT_ROWS = 8,
    GF_FIT_APRON = 2,   /* ...and around that, for smoothing and moving */
    GF_FIT_SLIDE = 8,   /* eighths of a pixel that each image may move sideways... */
    GF_RIGID_SLIDE = 2, /* ...and in a rigid fit */
    GF_FIT_MISFIT = 21, /* per cent of the contrast */
    GF_PATCH_COLUMNS = GF_FIT_COLUMNS + 2 * GF_FIT_APRON,
    GF_PATCH_ROWS = GF_FIT_ROWS + 2 * GF_FIT_APRON,
};

/* A row of cells in grey. */
typedef struct gf_cell_row {
    uint8_t *profile;   /* for each pixel: the mean of its column in the cell */
    uint8_t *variation; /* for each cell: the range of the profile over it and a pixel more */
    uint8_t *least, *most;
    uint16_t *sum;
} gf_cell_row;

typedef struct gf_drift_costs {
    int16_t at[GF_DRIFTS];
} gf_drift_costs;

/* The profiles of a strip, from some cell on. */
typedef struct gf_strip {
    const uint8_t *own[GF_STRIP_ROWS], *other[GF_STRIP_ROWS];
} gf_strip;

/* One channel of a window and its apron, in the own image and in the other. */
typedef struct gf_patches {
    uint8_t levels[2][GF_PATCH_ROWS][GF_PATCH_COLUMNS];
} gf_patches;

typedef struct gf_screen2_dsp {
    void (*split)(uint8_t *planes, ptrdiff_t pitch, const uint8_t *row, gf_shape shape);
    void (*grey)(uint8_t *grey, const uint8_t *row, gf_shape shape);

    /* Of cells `from` to `to`. The outer two get no variation. */
    void (*summarise)(gf_cell_row cells, const uint8_t *const rows[GF_SCREEN_CELL], int from,
                      int to);

    void (*advance)(gf_drift_costs *totals, const gf_drift_costs *before, int16_t penalty,
                    const gf_strip *strip, int x);

    /* Excuses the differing pixels of a row that a moved blur explains. */
    void (*excuse_blur)(uint8_t *marks, const uint8_t *a, const uint8_t *b, ptrdiff_t pitch,
                        gf_shape shape);

    /* Whether the other patch has the own window, glyph by glyph or in one piece. */
    bool (*fits)(const gf_patches *patches, bool rigid);
} gf_screen2_dsp;

GF_INLINE void gf_split_levels(uint8_t *restrict planes, ptrdiff_t pitch,
                               const uint8_t *restrict row, int width, gf_storage s)
{
    GF_INDEPENDENT
    for (int x = 0; x < width; x++)
        for (int channel = 0; channel < s.channels; channel++)
            planes[channel * pitch + x] = gf_screen_level(row, x, channel, s);
}

/* It lies on middle grey, where both black and white text show. */
GF_INLINE void gf_grey_levels(uint8_t *restrict grey, const uint8_t *restrict row, int width,
                              gf_storage s)
{
    const int next = s.channels >= 3;
    for (int x = 0; x < width; x++) {
        const uint16_t sum = gf_screen_level(row, x, 0, s) + 2 * gf_screen_level(row, x, next, s) +
                             gf_screen_level(row, x, 2 * next, s);
        const uint8_t alpha = s.channels % 2 ? 255 : gf_screen_level(row, x, s.channels - 1, s);
        grey[x] = (uint8_t)(sum / 4 + (uint8_t)(255 - alpha) / 2);
    }
}

/* 0, -1, 1, -2, 2 and so on. */
GF_INLINE int gf_nth_smallest(int n)
{
    return n % 2 ? -(n + 1) / 2 : n / 2;
}

GF_INLINE uint8_t gf_distance(uint8_t a, uint8_t b)
{
    const uint8_t most = GF_MAX(a, b), least = GF_MIN(a, b);
    return most - least;
}

/* Of the strip's cell at x, against the other image's `drift` pixels to the right. */
GF_INLINE int16_t gf_drift_cost(const gf_strip *strip, int x, int drift)
{
    int16_t cost = 0;
    for (int row = 0; row < GF_STRIP_ROWS; row++)
        for (int i = 0; i < GF_SCREEN_CELL; i++)
            cost += gf_distance(strip->own[row][x + i], strip->other[row][x + i + drift]);
    return cost;
}

/* A step of Viterbi's algorithm. Totals are kept with 0 as their least. */
GF_INLINE void gf_advance_drifts(gf_drift_costs *restrict totals,
                                 const gf_drift_costs *restrict before, int16_t penalty,
                                 const gf_strip *strip, int x)
{
    const int16_t jump = (int16_t)(GF_JUMP * penalty);
    int16_t padded[GF_DRIFTS + 2 * GF_MOST_STEP] = {jump, jump, [GF_DRIFTS + 2] = jump, jump};
    memcpy(padded + GF_MOST_STEP, before->at, sizeof before->at);
    const gf_strip local = *strip;
    int16_t least = INT16_MAX;
    for (int i = 0; i < GF_DRIFTS; i++) {
        const int16_t *near = padded + GF_MOST_STEP + i;
        const int16_t one = GF_MIN(near[-1], near[1]), two = GF_MIN(near[-2], near[2]);
        const int16_t by_two = (int16_t)(two + penalty);
        const int16_t moved = (int16_t)(GF_MIN(one, by_two) + penalty);
        const int16_t stayed = GF_MIN(near[0], jump);
        totals->at[i] =
            (int16_t)(GF_MIN(moved, stayed) + gf_drift_cost(&local, x, i - GF_DRIFTS / 2));
        least = GF_MIN(least, totals->at[i]);
    }
    for (int i = 0; i < GF_DRIFTS; i++)
        totals->at[i] = (int16_t)(totals->at[i] - least);
}

/* The background of a patch: the end of its range that its mean is nearer to. */
GF_INLINE int gf_paper_level(int least, int most, int sum)
{
    return 2 * sum > (least + most) * GF_PATCH_ROWS * GF_PATCH_COLUMNS ? most : least;
}

/* Levels from the paper that a blank column stays within. */
GF_INLINE int gf_blank_limit(int least, int most)
{
    return GF_SCREEN_DITHER + (most - least) / 5;
}

#endif
