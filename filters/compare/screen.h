/*
 * The rule of screen1, which docs/screen.md explains. Its verdicts are frozen: a change to any
 * number or rounding here makes a new metric.
 *
 * Each channel is judged alone, on images that continue by repeating their edges. They are cut into
 * cells, and every 2 by 2 cells make a window, which is named after its top left cell.
 */
#ifndef GF_FILTERS_COMPARE_SCREEN_H
#define GF_FILTERS_COMPARE_SCREEN_H

#include "filters/compare/metric.h"
#include "filters/compare/pixels.h"

GF_BEGIN_C

GF_DECLARE_KERNELS(gf_screen);

size_t gf_screen_scratch(const gf_step *step, gf_tier tier, int rows);

/* The scratch that the tuned kernel needs. */
enum { GF_SCREEN_TILE_BYTES = 384 << 10 };

enum {
    GF_SCREEN_DITHER = 2,      /* levels that never count */
    GF_SCREEN_FILL_RADIUS = 2, /* of the square in which a fill is judged */
    GF_SCREEN_CELL = 4,
    GF_SCREEN_WINDOW = 2 * GF_SCREEN_CELL,
    GF_SCREEN_MARGIN = 2, /* pixels around a window that add to its contrast */
    GF_SCREEN_ACROSS = 6, /* cells that surround a window, on either side... */
    GF_SCREEN_DOWN = 2,   /* ...and above and below */

    GF_SCREEN_UNIT = 16, /* a level, in a smoothed image */
    GF_SCREEN_SLIDE = 6, /* eighths of a pixel that each image may move sideways */
    GF_SCREEN_LIFT = 2,  /* quarters of a pixel that it may move up or down */

    /* The misfit that is allowed, in per cent of the contrast. */
    GF_SCREEN_LOOSE = 21,
    GF_SCREEN_FIRM = 17,
    GF_SCREEN_TIGHT = 8,

    /* The rest of a pixel's cell, of its windows and of their surroundings. */
    GF_SCREEN_HALO = GF_SCREEN_CELL - 1 + (1 + GF_SCREEN_DOWN) * GF_SCREEN_CELL,
};

/* The ways in which B departs from A, as bits. */
enum { GF_RISES = 1, GF_FALLS = 2, GF_BOTH_WAYS = GF_RISES | GF_FALLS };

/* Zero unless it is more than dither. */
GF_INLINE uint8_t gf_screen_rise(uint8_t from, uint8_t to)
{
    const uint8_t least = GF_MIN(from, to), rise = to - least;
    return rise > GF_SCREEN_DITHER ? rise : 0;
}

GF_INLINE uint8_t gf_screen_trend(uint8_t a, uint8_t b)
{
    return (gf_screen_rise(a, b) ? GF_RISES : 0) | (gf_screen_rise(b, a) ? GF_FALLS : 0);
}

GF_INLINE uint8_t gf_screen_byte(const uint8_t *row, ptrdiff_t i, gf_depth depth)
{
    return depth == GF_U8 ? row[i] : (uint8_t)(gf_level_of(gf_load(row, i, depth), depth) + 0.5f);
}

/* A sample in 8 bits, with colour weighted by alpha. */
GF_INLINE uint8_t gf_screen_level(const uint8_t *row, int x, int channel, gf_storage s)
{
    const ptrdiff_t first = (ptrdiff_t)x * s.channels;
    const uint8_t level = gf_screen_byte(row, first + channel, s.depth);
    if (s.channels % 2 || channel == s.channels - 1)
        return level;
    return (uint16_t)(level * gf_screen_byte(row, first + s.channels - 1, s.depth) + 127) / 255;
}

/* Of the 3 by 3 levels around `centre`, in units. */
GF_INLINE int16_t gf_screen_smooth(const uint8_t *centre, int pitch)
{
    const uint8_t *up = centre - pitch, *down = centre + pitch;
    const uint16_t outer = up[-1] + down[-1] + 2 * (up[0] + down[0]) + up[1] + down[1];
    const uint16_t inner = centre[-1] + 2 * centre[0] + centre[1];
    return (int16_t)((uint16_t)(3 * outer + 10 * inner + 2) >> 2);
}

/*
 * Noise moves ink, so it shows both ways in like amounts, and it seldom comes alone. A window is
 * held to more where it and its surroundings lack those signs, as these three tell.
 */
GF_INLINE bool gf_screen_one_way(int trends_within, int trends_around)
{
    return (trends_within | trends_around) != GF_BOTH_WAYS;
}

GF_INLINE bool gf_screen_needs_one_piece(int trends_within, int trends_around)
{
    return !trends_around || gf_screen_one_way(trends_within, trends_around);
}

GF_INLINE bool gf_screen_lopsided(int risen, int fallen)
{
    return risen > 3 * fallen || fallen > 3 * risen;
}

/* In eighths of a unit, as sliding gives them. */
GF_INLINE int gf_screen_tolerance(int contrast, int percent)
{
    return 8 * (GF_SCREEN_DITHER * GF_SCREEN_UNIT + contrast * percent / 100);
}

GF_END_C

#endif
