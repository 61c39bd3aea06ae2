/*
 * Resampling: the formulas that every implementation equals.
 *
 * Sums go down the columns first and then along the row, in float, with no rounding between. With
 * alpha, what is summed is coverage (alpha from 0 to 1) and colour times coverage. Weights are
 * multiples of 2^-23 that add up to 1, so an opaque image's coverage is exactly 1 at every stage.
 *
 * One long sum would lose the last bits of a 16-bit level, so terms are added in runs, each from
 * zero, and then the runs are. Down a column, runs end at rows that are multiples of GF_RESIZE_RUN.
 * Along a row, they end after every GF_RESIZE_RUN taps.
 */
#ifndef GF_FILTERS_RESIZE_H
#define GF_FILTERS_RESIZE_H

#include "filters/plan.h"

GF_BEGIN_C

enum { GF_RESIZE_RUN = 32 };

typedef enum gf_resize_filter {
    GF_NEAREST,
    GF_AREA,
    GF_LINEAR,
    GF_CUBIC,
    GF_LANCZOS3,
} gf_resize_filter;

extern const char *const gf_resize_filter_names[]; /* ended by NULL */

/* A part of an image, in pixels and fractions of one. */
typedef struct gf_region {
    double x, y, width, height;
} gf_region;

/* Resamples a region to a new size. The filter also reaches the pixels around the region. */
bool gf_plan_resize(gf_plan *plan, gf_region region, int width, int height, gf_resize_filter filter,
                    gf_error *err);

/* The input behind one output row or column. Neither end moves back from one to the next. */
typedef struct gf_taps {
    int first, count;
    float weight[];
} gf_taps;

/* Where the taps of one direction lie in the step's table. */
typedef struct gf_axis {
    int offset, stride;  /* in bytes */
    int most;            /* no count is larger */
    double start, scale; /* the region's edge, and input pixels for each output pixel */
} gf_axis;

typedef struct gf_resize_args {
    gf_axis x, y;
} gf_resize_args;

GF_DECLARE_KERNELS(gf_resize);
GF_DECLARE_KERNELS(gf_nearest);

GF_INLINE const gf_taps *gf_taps_at(const void *table, gf_axis axis, int i)
{
    const int offset = axis.offset + i * axis.stride;
    return (const gf_taps *)((const uint8_t *)table + offset);
}

/* The first row after `y` at which a run starts. */
GF_INLINE int gf_next_run(int y)
{
    return (y | (GF_RESIZE_RUN - 1)) + 1;
}

/* Exactly 1 for opaque, at each depth. */
GF_INLINE float gf_coverage(float alpha, gf_depth depth)
{
    return alpha * (1.0f / gf_full_value(depth));
}

/* Hidden colour adds nothing even if it is infinite. */
GF_INLINE float gf_covered(float color, float coverage, gf_depth depth)
{
    return depth == GF_F32 && coverage == 0.0f ? 0.0f : color * coverage;
}

/* The value of a colour, from its sum and that of coverage. */
GF_INLINE float gf_uncovered(float sum, float coverage, gf_depth depth)
{
    const float alpha = coverage * gf_full_value(depth);
    const bool visible = depth == GF_F32 ? alpha != 0.0f : alpha + 0.5f >= 1.0f;
    return visible ? sum / coverage : 0.0f;
}

/* Channel `c` of a pixel that is taken whole. */
GF_INLINE uint32_t gf_nearest_sample(const void *pixel, int c, int channels, gf_depth depth)
{
    const bool hidden = channels % 2 == 0 && gf_load_value(pixel, channels - 1, depth) == 0.0f;
    return hidden ? 0 : gf_load(pixel, c, depth);
}

/* Tuned kernels work in tiles. This many neighbouring outputs read at most `pixels` inputs. */
GF_INLINE int gf_tile_outputs(gf_axis axis, int pixels, int limit)
{
    const double outputs = 1 + (pixels - axis.most - 1) / axis.scale;
    return (int)GF_CLAMP(outputs, 1, limit);
}

enum {
    GF_RESIZE_CPU_ROWS = 16,    /* at most this many are made together */
    GF_RESIZE_CPU_STRIP = 128,  /* samples of a run's rows that fit a level 1 cache */
    GF_RESIZE_CPU_OUTPUTS = 512 /* the pixels across a tile, at most */
};

/* The input pixels across a CPU's tile: enough that few are shared with the next tile. */
GF_INLINE int gf_cpu_tile_pixels(gf_axis x, gf_shape in)
{
    const int64_t wanted = GF_MAX(16 * (int64_t)x.most, 2048 / gf_channels(in.layout));
    return (int)GF_MIN(wanted, in.width + x.most + 1);
}

/* The floats that hold a row of that tile: whole strips, and an odd number of cache lines. */
GF_INLINE size_t gf_cpu_tile_pitch(gf_axis x, gf_shape in)
{
    const size_t samples = (size_t)gf_cpu_tile_pixels(x, in) * gf_channels(in.layout);
    return GF_ROUND_UP(samples, GF_RESIZE_CPU_STRIP) + 16;
}

/* The samples across a GPU's tile. Wider windows go through rows of floats in scratch instead. */
enum { GF_RESIZE_GPU_TILE = 512 };

GF_INLINE bool gf_fits_gpu_tile(gf_axis x, gf_shape in)
{
    return x.most * gf_channels(in.layout) <= GF_RESIZE_GPU_TILE / 3;
}

GF_END_C

#endif
