#include "workflows/stats/summary.h"

#include "filters/point/point.h"
#include "filters/stats/stats.h"

static void summarise_channel(gf_channel_summary *to, const gf_channel_stats *from, gf_depth depth,
                              gf_binning span)
{
    enum { FINE_BINS = 65536 / GF_SUMMARY_BINS };
    *to = (gf_channel_summary){from->count, from->min, from->max, from->mean, from->deviation, {0}};
    const int bins = gf_bin_count(depth);
    const bool sorts = depth != GF_F32 && span.kind == GF_EQUAL_BINS;
    for (int bin = 0; bin < bins; bin++) {
        const int fine = sorts            ? gf_float_bin((float)bin / gf_full_value(depth), span)
                         : depth == GF_U8 ? bin * FINE_BINS
                                          : bin;
        to->histogram[fine / FINE_BINS] += from->histogram[bin];
    }
}

void gf_summarise(gf_summary *summary, const gf_stats *stats, gf_binning span)
{
    const gf_shape shape = stats->shape;
    *summary = (gf_summary){1, shape.depth, gf_colors(shape.layout) == 3,
                            gf_has_alpha(shape.layout), .span = span};
    for (int c = 0; c < 3 + summary->alpha; c++)
        summarise_channel(
            &summary->channels[c],
            &stats->channels[c == GF_ALPHA || summary->colour ? gf_channel_position(shape.layout, c)
                                                              : 0],
            shape.depth, c == GF_ALPHA ? GF_UNIT_BINNING : span);
}

static gf_channel_summary promoted(gf_channel_summary channel, gf_depth from, gf_depth to)
{
    double *const values[] = {&channel.min, &channel.max, &channel.mean, &channel.deviation};
    for (int i = 0; from != to && i < GF_COUNT(values); i++)
        *values[i] = *values[i] * gf_full_value(to) / gf_full_value(from);
    return channel;
}

/* Chan, Golub and LeVeque's pairwise formula, which does not cancel as sums of squares do. */
static gf_channel_summary joined(gf_channel_summary a, gf_channel_summary b)
{
    if (a.count == 0 || b.count == 0)
        return a.count ? a : b;
    const double share = (double)b.count / (double)(a.count + b.count), gap = b.mean - a.mean;
    a.deviation = sqrt((1 - share) * a.deviation * a.deviation + share * b.deviation * b.deviation +
                       share * (1 - share) * gap * gap);
    a.mean += share * gap;
    a.count += b.count;
    a.min = fmin(a.min, b.min);
    a.max = fmax(a.max, b.max);
    for (int bin = 0; bin < GF_SUMMARY_BINS; bin++)
        a.histogram[bin] += b.histogram[bin];
    return a;
}

void gf_summary_add(gf_summary *total, const gf_summary *part)
{
    const gf_depth depth = GF_MAX(total->depth, part->depth);
    for (int c = 0; c < GF_COUNT(total->channels); c++)
        total->channels[c] = joined(promoted(total->channels[c], total->depth, depth),
                                    promoted(part->channels[c], part->depth, depth));
    total->span = total->images ? total->span : part->span;
    total->no_histograms |=
        total->span.low != part->span.low || total->span.high != part->span.high;
    total->images += part->images;
    total->depth = depth;
    total->colour |= part->colour;
    total->alpha |= part->alpha;
}

bool gf_summary_needs_span(const gf_summary *summary, gf_binning *span)
{
    gf_stats ends = {.shape = {.layout = GF_RGB, .depth = summary->depth}};
    for (int c = 0; c < 3; c++) {
        const gf_channel_summary *channel = &summary->channels[c];
        ends.channels[c] =
            (gf_channel_stats){channel->count, .min = channel->min, .max = channel->max};
    }
    *span = (gf_binning){.kind = GF_EQUAL_BINS};
    return gf_own_range(&ends, span);
}
