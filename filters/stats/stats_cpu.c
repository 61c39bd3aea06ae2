#include "filters/stats/stats.h"

GF_INLINE void count_levels(uint32_t *counts, const uint8_t *row, int width, gf_depth depth,
                            int channels)
{
    for (int x = 0; x < width; x++)
        for (int c = 0; c < channels; c++)
            counts[c * gf_bin_count(depth) + gf_load(row, x * channels + c, depth)]++;
}

GF_INLINE void find_bins(int *restrict bins, const float *values, int count, gf_binning binning,
                         gf_binning_kind kind)
{
    binning.kind = kind;
    for (int i = 0; i < count; i++) {
        const bool counted = gf_is_counted(values[i]);
        bins[i] = gf_float_bin(counted ? values[i] : 0.0f, binning) | (counted - 1);
    }
}

/* Bins are found a batch at a time, and for one kind, so that it vectorises. */
static void count_floats(uint32_t *counts, const uint8_t *row, gf_shape shape, gf_binning binning)
{
    enum { BATCH = 384 }; /* a multiple of every channel count */
    const int samples = gf_row_samples(shape), channels = gf_channels(shape.layout);
    for (int first = 0; first < samples; first += BATCH) {
        const float *values = (const float *)row + first;
        const int count = GF_MIN(BATCH, samples - first);
        int bins[BATCH];
        if (binning.kind == GF_NEAREST_LEVEL)
            find_bins(bins, values, count, binning, GF_NEAREST_LEVEL);
        else if (binning.kind == GF_EQUAL_BINS)
            find_bins(bins, values, count, binning, GF_EQUAL_BINS);
        else if (binning.kind == GF_HIGH_BITS)
            find_bins(bins, values, count, binning, GF_HIGH_BITS);
        else
            find_bins(bins, values, count, binning, GF_LOW_BITS);
        for (int c = 0; c < channels; c++)
            for (int i = c; i < count; i += channels)
                if (bins[i] >= 0)
                    counts[c * gf_bin_count(GF_F32) + bins[i]]++;
    }
}

GF_INLINE void count_row(uint32_t *counts, const uint8_t *row, gf_shape shape, gf_binning binning,
                         gf_depth depth)
{
    if (depth == GF_F32)
        count_floats(counts, row, shape, binning);
    else
        GF_WITH_CHANNELS(gf_channels(shape.layout), count_levels, counts, row, shape.width, depth);
}

static void add_to_lanes(gf_lane *restrict lanes, const float *row, int samples)
{
    for (int first = 0; first < samples; first += GF_LANES)
        for (int i = 0; i < GF_MIN(GF_LANES, samples - first); i++)
            gf_lane_add(&lanes[i], row[first + i]);
}

void GF_ISA_NAME(gf_partials_cpu)(const gf_call *call)
{
    const gf_stats_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    for (int block = call->out.top; block < call->out.bottom; block++) {
        uint8_t *partial = memset(gf_row(&call->out, block), 0, gf_row_bytes(call->out.shape));
        const gf_rows rows = gf_block_of(block, *args, shape);
        for (int y = rows.top; y < rows.bottom; y++) {
            const uint8_t *row = gf_row(&call->in, y);
            GF_WITH_DEPTH(shape.depth, count_row, (uint32_t *)partial, row, shape, args->binning);
            if (args->lanes)
                add_to_lanes((gf_lane *)(partial + gf_histogram_bytes(shape)), (const float *)row,
                             gf_row_samples(shape));
        }
    }
}
