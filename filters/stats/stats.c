#include "filters/stats/stats.h"

#include "core/memory.h"

void gf_partials_ref(const gf_call *call)
{
    const gf_stats_args *args = call->step->args;
    const gf_shape shape = call->in.shape;
    const int channels = gf_channels(shape.layout), bins = gf_bin_count(shape.depth);
    for (int block = call->out.top; block < call->out.bottom; block++) {
        uint32_t *counts = memset(gf_row(&call->out, block), 0, gf_row_bytes(call->out.shape));
        gf_lane *lanes = (gf_lane *)(counts + channels * bins);
        const gf_rows rows = gf_block_of(block, *args, shape);
        for (int y = rows.top; y < rows.bottom; y++) {
            for (int i = 0; i < gf_row_samples(shape); i++) {
                const uint32_t sample = gf_load(gf_row(&call->in, y), i, shape.depth);
                const int bin = gf_bin_of(sample, shape.depth, args->binning);
                if (bin >= 0)
                    counts[i % channels * bins + bin]++;
                if (args->lanes)
                    gf_lane_add(&lanes[i % GF_LANES], gf_bits_float(sample));
            }
        }
    }
}

static gf_rows reads(const gf_step *step, gf_rows out)
{
    const gf_stats_args *args = step->args;
    return (gf_rows){gf_block_of(out.top, *args, step->in).top,
                     gf_block_of(out.bottom - 1, *args, step->in).bottom};
}

static const gf_kernels kernels = {GF_KERNELS(gf_partials), .reads = reads};

static bool add_reduction(gf_plan *plan, gf_binning binning, bool moments, gf_error *err)
{
    /* Blocks large enough that their histograms are small beside them. */
    const gf_shape in = plan->shape;
    const int block_pixels = in.depth == GF_U8 ? 1 << 18 : 1 << 21;
    const gf_stats_args args = {GF_DIV_UP(block_pixels, in.width), binning,
                                moments && in.depth == GF_F32};
    const size_t bytes = gf_histogram_bytes(in) + (args.lanes ? GF_LANES * sizeof(gf_lane) : 0);
    const gf_shape out = {(int)bytes, GF_DIV_UP(in.height, args.block_rows), GF_GRAY, GF_U8};
    return gf_plan_add(plan, &kernels, out, &args, sizeof args, err) != NULL;
}

bool gf_plan_reduce(gf_plan *plan, gf_binning binning, gf_error *err)
{
    return add_reduction(plan, binning, true, err);
}

static void summarise_levels(gf_channel_stats *channel, int bins)
{
    double sum = 0, squares = 0;
    for (int level = 0; level < bins; level++) {
        if (channel->histogram[level] == 0)
            continue;
        channel->min = channel->count ? channel->min : level;
        channel->max = level;
        channel->count += (int64_t)channel->histogram[level];
        sum += (double)channel->histogram[level] * level;
    }
    channel->mean = sum / (double)channel->count;
    for (int level = 0; level < bins; level++)
        squares +=
            (double)channel->histogram[level] * (level - channel->mean) * (level - channel->mean);
    channel->deviation = sqrt(squares / (double)channel->count);
}

static void summarise_lanes(gf_channel_stats *channel, const gf_view *partials, gf_shape shape,
                            int c)
{
    double sum = 0, squares = 0;
    for (int block = 0; block < partials->bottom; block++) {
        const gf_lane *lanes = (gf_lane *)(gf_row(partials, block) + gf_histogram_bytes(shape));
        for (int i = c; i < GF_LANES; i += gf_channels(shape.layout)) {
            if (lanes[i].count == 0)
                continue;
            channel->min = channel->count ? GF_MIN(channel->min, lanes[i].min) : lanes[i].min;
            channel->max = channel->count ? GF_MAX(channel->max, lanes[i].max) : lanes[i].max;
            channel->count += lanes[i].count;
            sum += lanes[i].sum;
            squares += lanes[i].squares;
        }
    }
    if (channel->min == channel->max) { /* where rounding would leave a false deviation */
        channel->mean = channel->min;
        return;
    }
    channel->mean = sum / (double)channel->count;
    channel->deviation =
        sqrt(fmax(squares / (double)channel->count - channel->mean * channel->mean, 0));
}

static bool gather(gf_stats *stats, gf_shape shape, const gf_view *partials, bool moments,
                   gf_error *err)
{
    const int bins = gf_bin_count(shape.depth);
    *stats = (gf_stats){.shape = shape};
    for (int c = 0; c < gf_channels(shape.layout); c++) {
        gf_channel_stats *channel = &stats->channels[c];
        if (!(channel->histogram = gf_alloc_zero(bins * sizeof *channel->histogram, err)))
            return false;
        for (int block = 0; block < partials->bottom; block++)
            for (int bin = 0; bin < bins; bin++)
                channel->histogram[bin] += ((uint32_t *)gf_row(partials, block))[c * bins + bin];
        if (shape.depth != GF_F32)
            summarise_levels(channel, bins);
        else if (moments)
            summarise_lanes(channel, partials, shape, c);
        else
            for (int bin = 0; bin < bins; bin++)
                channel->count += (int64_t)channel->histogram[bin];
    }
    return true;
}

static const gf_stats *inspect(gf_inspector *image, gf_plan plan, gf_binning binning, bool moments,
                               gf_error *err)
{
    const gf_shape shape = plan.shape;
    gf_view partials = {0};
    gf_stats_free(&image->stats);
    const bool ok = add_reduction(&plan, binning, moments, err) &&
                    image->run(image, &plan, &partials, err) &&
                    gather(&image->stats, shape, &partials, moments, err);
    gf_image_free(&partials);
    gf_plan_free(&plan);
    return ok ? &image->stats : NULL;
}

const gf_stats *gf_inspect_stats(gf_inspector *image, gf_binning binning, gf_error *err)
{
    return inspect(image, gf_plan_start(image->shape), binning, true, err);
}

const gf_stats *gf_inspect_stats_after(gf_inspector *image, gf_plan plan, gf_error *err)
{
    return inspect(image, plan, GF_UNIT_BINNING, true, err);
}

const gf_stats *gf_inspect_histograms(gf_inspector *image, gf_binning binning, gf_error *err)
{
    return inspect(image, gf_plan_start(image->shape), binning, false, err);
}

gf_binning gf_colour_range(const gf_stats *stats)
{
    double min = INFINITY, max = -INFINITY;
    for (int c = 0; c < gf_colors(stats->shape.layout); c++) {
        if (stats->channels[c].count == 0)
            continue;
        min = GF_MIN(min, stats->channels[c].min);
        max = GF_MAX(max, stats->channels[c].max);
    }
    return min <= max ? (gf_binning){GF_NEAREST_LEVEL, (float)min, (float)max} : (gf_binning){0};
}

bool gf_own_range(const gf_stats *stats, gf_binning *binning)
{
    const gf_binning own = gf_colour_range(stats);
    if (stats->shape.depth != GF_F32 || !gf_leaves_unit_range(own))
        return false;
    binning->low = own.low;
    binning->high = own.high;
    return true;
}

void gf_stats_free(gf_stats *stats)
{
    for (int c = 0; c < GF_COUNT(stats->channels); c++)
        free(stats->channels[c].histogram);
    *stats = (gf_stats){0};
}
