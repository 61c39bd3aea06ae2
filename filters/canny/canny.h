/*
 * Canny's gradients and non-maximum suppression: the formulas that every kernel equals. The step
 * takes 8-bit grey to weak and strong edges, and hysteresis follows it.
 *
 * Gradients are Sobel's, with a replicated border. Magnitudes stay squared, and are 0 outside.
 */
#ifndef GF_FILTERS_CANNY_H
#define GF_FILTERS_CANNY_H

#include "filters/components/components.h"

GF_BEGIN_C

typedef struct gf_canny_args {
    int low, high; /* squared */
} gf_canny_args;

GF_DECLARE_KERNELS(gf_canny);

/* The ints in a row of scratch, which has a column to spare on each side. */
GF_INLINE size_t gf_canny_pitch(int width)
{
    return GF_ROUND_UP((size_t)width + 2, 16);
}

/* From a pixel's gradient, and the magnitudes at its column in three rows. The direction goes to
 * the nearest of four. Of two equal neighbours along an axis the first wins, as in OpenCV. */
GF_INLINE uint32_t gf_canny_edge(int dx, int dy, const int *above, const int *row, const int *below,
                                 gf_canny_args args)
{
    enum { ONE = 1 << 15, TAN_22_5 = 13573, TAN_67_5 = TAN_22_5 + 2 * ONE };
    const int across = dx < 0 ? -dx : dx, down = (dy < 0 ? -dy : dy) * ONE;
    const int horizontal = GF_MAX(row[-1], row[1] - 1), vertical = GF_MAX(above[0], below[0] - 1);
    const int falling = GF_MAX(above[-1], below[1]), rising = GF_MAX(above[1], below[-1]);
    int rival = (dx ^ dy) < 0 ? rising : falling;
    rival = down > across * TAN_67_5 ? vertical : rival;
    rival = down < across * TAN_22_5 ? horizontal : rival;
    const uint32_t edge = row[0] > args.high ? GF_STRONG_EDGE : GF_WEAK_EDGE;
    return row[0] > GF_MAX(rival, args.low) ? edge : 0;
}

GF_END_C

#endif
