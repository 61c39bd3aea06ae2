/* Otsu's threshold, equalize and normalize: curves that follow the image's histogram. */
#include "filters/point/histogram.h"

#include "core/memory.h"
#include "filters/op.h"
#include "filters/point/point.h"
#include "filters/range/extremes.h"
#include "filters/stats/stats.h"

/* Of all colour channels together. */
static uint64_t count_in(const gf_stats *stats, int bin)
{
    uint64_t count = 0;
    for (int c = 0; c < gf_colors(stats->shape.layout); c++)
        count += stats->channels[c].histogram[bin];
    return count;
}

static uint64_t count_all(const gf_stats *stats)
{
    uint64_t count = 0;
    for (int c = 0; c < gf_colors(stats->shape.layout); c++)
        count += stats->channels[c].count;
    return count;
}

/* The bin of the sample that has `rank` others before it in order. */
static int bin_at(const gf_stats *stats, uint64_t rank)
{
    int bin = 0;
    for (uint64_t passed = 0; bin < gf_bin_count(stats->shape.depth) - 1; bin++)
        if ((passed += count_in(stats, bin)) > rank)
            break;
    return bin;
}

/* The least float in a bin of GF_HIGH_BITS, or the one that many places after it. */
static float value_in(int bin, int place)
{
    return gf_key_value((bin - 32768) * 65536 + place);
}

static void set_span(gf_step *step, gf_binning span)
{
    ((gf_program *)step->args)->code[0] = gf_curve_op(GF_STRETCH, span.low, span.high, 0);
}

/* Adds a lookup, which for floats follows a stretch. The result lies within 0 to 1. */
static gf_step *add_lookup(gf_plan *plan, int tables, gf_error *err)
{
    gf_step *step = gf_plan_lookup(plan, tables, err);
    plan->scale = GF_UNIT_SCALE;
    if (step && step->in.depth == GF_F32) {
        gf_program *program = step->args;
        program->code[program->length++] = program->code[0];
        set_span(step, GF_UNIT_BINNING);
    }
    return step;
}

/* The last level of the darker class, in the split with the most variance between classes. */
static int otsu_level(const gf_stats *stats)
{
    const int bins = gf_bin_count(stats->shape.depth);
    const double count = (double)count_all(stats);
    double sum = 0, dark_count = 0, dark_sum = 0, best = 0;
    for (int level = 0; level < bins; level++)
        sum += (double)count_in(stats, level) * level;
    int chosen = 0;
    for (int level = 0; level < bins; level++) {
        dark_count += (double)count_in(stats, level);
        dark_sum += (double)count_in(stats, level) * level;
        if (dark_count == 0 || dark_count == count)
            continue;
        const double gap = (sum - dark_sum) / (count - dark_count) - dark_sum / dark_count;
        const double variance = dark_count * (count - dark_count) * gap * gap;
        chosen = variance > best ? level : chosen;
        best = GF_MAX(best, variance);
    }
    return chosen;
}

static bool adapt_otsu(gf_step *step, gf_inspector *input, gf_error *err)
{
    gf_binning span;
    const gf_stats *stats;
    if (!gf_inspect_span(input, &span, err) || !(stats = gf_inspect_histograms(input, span, err)))
        return false;
    const gf_depth depth = step->in.depth;
    const double level = (otsu_level(stats) + 0.5) / (gf_bin_count(depth) - 1);
    const gf_instruction op = gf_curve_op(GF_THRESHOLD, level, 0, 0);
    if (depth == GF_F32) {
        set_span(step, span);
        ((gf_program *)step->args)->code[1] = op;
    } else {
        gf_tabulate(step->table, &op, depth);
    }
    return true;
}

bool gf_plan_otsu(gf_plan *plan, gf_error *err)
{
    gf_step *step = gf_plan_curve(plan, gf_curve_op(GF_THRESHOLD, 0.5, 0, 0), err);
    if (!step)
        return false;
    gf_program *program = step->args;
    if (step->in.depth == GF_F32) /* room for the stretch */
        program->code[program->length++] = program->code[0];
    step->adapt = adapt_otsu;
    plan->scale = GF_UNIT_SCALE;
    return true;
}

/* The darkest level present becomes black, and the rest rise by their share of the samples. */
static void flatten_histogram(void *table, const uint64_t *histogram, gf_depth depth)
{
    const int bins = gf_bin_count(depth);
    uint64_t darkest = 0, total = 0, passed = 0;
    for (int level = 0; level < bins; level++) {
        darkest = darkest ? darkest : histogram[level];
        total += histogram[level];
    }
    const uint64_t others = total - darkest;
    for (int level = 0; level < bins; level++) {
        passed += histogram[level];
        const uint64_t above = passed > darkest ? passed - darkest : 0;
        gf_store(table, level, depth,
                 others ? (above * (bins - 1) + others / 2) / others : (uint64_t)level);
    }
}

/*
 * A no-data value such as -3e38 would leave all other samples in one bin. So the span ends not far
 * beyond the bulk: what remains without the end bins of GF_HIGH_BITS, and then without the tails.
 */
static void exclude_outliers(const gf_stats *stats, gf_binning *span)
{
    enum { SAMPLES_PER_TAIL = 1000, MARGIN = 4 };
    uint64_t first = 0, end = count_all(stats);
    const uint64_t lowest = count_in(stats, bin_at(stats, 0));
    const uint64_t highest = count_in(stats, bin_at(stats, end - 1));
    if (lowest + highest < end) {
        first += lowest;
        end -= highest;
    } else if (lowest < end) { /* of only two, the one nearer to zero is the data */
        first += -span->low > span->high ? lowest : 0;
        end -= first ? 0 : highest;
    }
    const uint64_t tail = (end - first) / SAMPLES_PER_TAIL;
    const double low = value_in(bin_at(stats, first + tail), 0);
    const double high = value_in(bin_at(stats, end - 1 - tail), 65535);
    span->low = (float)fmax(span->low, low - MARGIN * (high - low));
    span->high = (float)fmin(span->high, high + MARGIN * (high - low));
}

static bool adapt_equalize(gf_step *step, gf_inspector *input, gf_error *err)
{
    const gf_shape shape = step->in;
    gf_binning span;
    const gf_stats *stats;
    if (!gf_inspect_span(input, &span, err))
        return false;
    if (gf_leaves_unit_range(span)) {
        if (!(stats = gf_inspect_histograms(input, (gf_binning){.kind = GF_HIGH_BITS}, err)))
            return false;
        exclude_outliers(stats, &span);
    }
    if (!(stats = gf_inspect_histograms(input, span, err)))
        return false;
    if (shape.depth == GF_F32)
        set_span(step, span);
    for (int c = 0; c < gf_colors(shape.layout); c++)
        flatten_histogram((uint8_t *)step->table + c * gf_table_bytes(shape.depth),
                          stats->channels[gf_channel_position(shape.layout, c)].histogram,
                          gf_table_depth(shape.depth));
    return true;
}

static bool plan_equalize(gf_plan *plan, const gf_value *values, gf_error *err)
{
    (void)values;
    gf_step *step = add_lookup(plan, gf_colors(plan->shape.layout), err);
    if (step)
        step->adapt = adapt_equalize;
    plan->fractions = true;
    return step != NULL;
}

const gf_op gf_op_equalize = {
    .name = "equalize",
    .summary = "Spread each colour channel's histogram evenly",
    .details = "The darkest level becomes 0, and each other level the share of the remaining "
               "samples that are no brighter. A flat channel stays as it is. Floats are treated "
               "as 16-bit levels from 0 to 1, or over the image's own range if it leaves that; "
               "far outliers, such as a no-data value, then share the end levels. Alpha is "
               "copied. Within 1 level.",
    .examples = (const char *const[]){"", NULL},
    .plan = plan_equalize,
};

/* A step's arguments start with its program, and kernels read no further. */
typedef struct normalize_args {
    gf_program program;
    double clip; /* a percentage */
} normalize_args;

/* The ranks of the samples that become 0 and 1. */
static void clip_ranks(const gf_step *step, const gf_stats *stats, uint64_t ranks[2])
{
    const uint64_t last = GF_MAX(count_all(stats), 1) - 1;
    const double clipped = (double)(last + 1) * ((const normalize_args *)step->args)->clip / 100;
    ranks[0] = GF_MIN((uint64_t)clipped, last / 2);
    ranks[1] = last - ranks[0];
}

static void stretch_levels(gf_step *step, uint64_t low, uint64_t high)
{
    const gf_depth depth = step->in.depth;
    const uint64_t full = gf_full_sample(depth), width = high - low;
    for (uint64_t level = 0; level <= full; level++)
        gf_store(step->table, (ptrdiff_t)level, depth,
                 width ? ((GF_CLAMP(level, low, high) - low) * full + width / 2) / width : level);
}

static bool normalize_levels(gf_step *step, gf_inspector *input, gf_error *err)
{
    const gf_stats *stats = gf_inspect_stats(input, GF_UNIT_BINNING, err);
    if (!stats)
        return false;
    uint64_t ranks[2];
    clip_ranks(step, stats, ranks);
    if (bin_at(stats, ranks[0]) == bin_at(stats, ranks[1])) {
        ranks[1] += ranks[0];
        ranks[0] = 0;
    }
    stretch_levels(step, bin_at(stats, ranks[0]), bin_at(stats, ranks[1]));
    return true;
}

/* Radix selection: one histogram gives the upper half of a sample's bits, and another the rest. */
static bool normalize_floats(gf_step *step, gf_inspector *input, gf_error *err)
{
    const gf_stats *stats = gf_inspect_stats(input, (gf_binning){.kind = GF_HIGH_BITS}, err);
    if (!stats)
        return false;
    const gf_binning all = gf_colour_range(stats);
    uint64_t ranks[2];
    clip_ranks(step, stats, ranks);
    const int bins[] = {bin_at(stats, ranks[0]), bin_at(stats, ranks[1])};
    float ends[2] = {0};
    for (int i = 0; i < 2 && ranks[0] > 0; i++) {
        const gf_binning within = {GF_LOW_BITS, .low = value_in(bins[i], 0)};
        if (!(stats = gf_inspect_histograms(input, within, err)))
            return false;
        ends[i] = value_in(bins[i], bin_at(stats, ranks[i]));
    }
    const gf_binning clipped = {.low = ends[0], .high = ends[1]};
    set_span(step, ends[0] < ends[1] ? clipped : all.low < all.high ? all : GF_UNIT_BINNING);
    return true;
}

static bool plan_normalize(gf_plan *plan, const gf_value *values, gf_error *err)
{
    gf_step *step = gf_plan_curve(plan, gf_curve_op(GF_STRETCH, 0, 1, 0), err);
    normalize_args *args = step ? gf_realloc(step->args, sizeof *args, err) : NULL;
    if (!args)
        return false;
    args->clip = values[0].number;
    step->args = args;
    step->adapt = step->in.depth == GF_F32 ? normalize_floats : normalize_levels;
    plan->fractions = true;
    plan->scale = GF_UNIT_SCALE;
    return true;
}

const gf_op gf_op_normalize = {
    .name = "normalize",
    .summary = "Stretch the values to fill 0 to 1",
    .details = "Each colour becomes (v - low) / (high - low), kept within 0 to 1. Low and high are "
               "the least and greatest finite samples of all colour channels together, once P "
               "percent of them, rounded down, are left out at each end. If that leaves one "
               "value, none are left out, and a flat image is only kept within 0 to 1. NaN "
               "stays. Alpha is copied. Exact for 8 and 16 bits.",
    .params = (const gf_param[]){{"clip", GF_PARAM_NUMBER, "P",
                                  "The percentage of samples that is clipped at each end.", "0",
                                  .min = 0, .max = 50, .unit = GF_PERCENTAGE},
                                 {0}},
    .examples = (const char *const[]){"--clip 10", "", "--clip 0.5", "--clip 50", NULL},
    .plan = plan_normalize,
};
