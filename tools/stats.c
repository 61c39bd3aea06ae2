#include <inttypes.h>
#include <sys/stat.h>

#include "core/text.h"
#include "engine/chain/input.h"
#include "engine/exec/render.h"
#include "filters/point/point.h"
#include "filters/stats/stats.h"
#include "tools/command.h"
#include "tools/json.h"
#include "tools/text.h"

enum { BINS = 256, BARS = 32 };

typedef struct measurement {
    gf_stats stats;
    gf_binning colours; /* what their histograms span, if they are floats */
} measurement;

static const char *channel_name(gf_layout layout, int channel)
{
    static const char *const names[] = {"red", "green", "blue", "alpha"};
    return gf_colors(layout) == 1 && channel != GF_ALPHA ? "gray" : names[channel];
}

/* The count in one of `parts` equal ranges. */
static uint64_t count_in(const gf_channel_stats *channel, gf_depth depth, int part, int parts)
{
    const int width = gf_bin_count(depth) / parts;
    uint64_t count = 0;
    for (int bin = part * width; bin < (part + 1) * width; bin++)
        count += channel->histogram[bin];
    return count;
}

static void print_object(json *out, const char *name, const gf_channel_stats *channel,
                         gf_depth depth, gf_binning span)
{
    enum { FLOAT_DIGITS = 9, DOUBLE_DIGITS = 15 };
    json_object(out, NULL);
    json_string(out, "name", name);
    json_integer(out, "count", channel->count);
    json_number(out, "min", channel->min, FLOAT_DIGITS);
    json_number(out, "max", channel->max, FLOAT_DIGITS);
    json_number(out, "mean", channel->mean, DOUBLE_DIGITS);
    json_number(out, "deviation", channel->deviation, DOUBLE_DIGITS);
    json_array(out, "range");
    json_number(out, NULL, span.low, FLOAT_DIGITS);
    json_number(out, NULL, span.high, FLOAT_DIGITS);
    json_end_array(out);
    json_array(out, "histogram");
    for (int bin = 0; bin < BINS; bin++)
        json_integer(out, NULL, (int64_t)count_in(channel, depth, bin, BINS));
    json_end_array(out);
    json_end_object(out);
}

static void print_line(const char *name, const gf_channel_stats *channel, gf_depth depth)
{
    static const char heights[] = " .:-=+*#@";
    uint64_t counts[BARS], tallest = 1;
    for (int bar = 0; bar < BARS; bar++) {
        counts[bar] = count_in(channel, depth, bar, BARS);
        tallest = GF_MAX(tallest, counts[bar]);
    }
    printf("%-5s %9.6g %9.6g %9.6g %9.6g |", name, channel->min, channel->max, channel->mean,
           channel->deviation);
    for (int bar = 0; bar < BARS; bar++)
        putchar(heights[GF_DIV_UP(counts[bar] * (sizeof heights - 2), tallest)]);
    puts("|");
}

static void print_stats(const char *path, const measurement *m, bool as_json)
{
    /* Red comes first, whatever the storage order. */
    const gf_shape shape = m->stats.shape;
    const gf_layout shown =
        gf_layout_of(gf_colors(shape.layout), gf_has_alpha(shape.layout), false);
    json out = {.file = stdout};
    if (as_json) {
        json_object(&out, NULL);
        json_string(&out, "file", path);
        json_integer(&out, "depth", 8 * gf_sample_bytes(shape.depth));
        json_array(&out, "channels");
    } else {
        printf("%15s %9s %9s %9s  histogram\n", "min", "max", "mean", "deviation");
    }
    for (int i = 0; i < gf_channels(shown); i++) {
        const int channel = gf_stored_channel(shown, i);
        const gf_channel_stats *stats =
            &m->stats.channels[gf_channel_position(shape.layout, channel)];
        const gf_binning full = {.high = gf_full_value(shape.depth)};
        if (as_json)
            print_object(&out, channel_name(shown, channel), stats, shape.depth,
                         shape.depth == GF_F32 && channel != GF_ALPHA ? m->colours : full);
        else
            print_line(channel_name(shown, channel), stats, shape.depth);
    }
    if (as_json) {
        json_end_array(&out);
        json_end_object(&out);
    }
}

static void say_how(const gf_device *device, int threads, bool chosen, const gf_times *times)
{
    char name[128];
    snprintf(name, sizeof name, "%s (%s)", device->name, device->model);
    say_device(name, threads, chosen ? "it was asked for" : "counting is quicker than decoding");
    say_times(times);
}

static bool can_reopen(const char *path)
{
    struct stat file;
    return !gf_is_standard(path) && stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

/* Counts the colours again over their own range, from `image` or else from the file. */
static bool recount(gf_context *context, gf_device *device, const char *path,
                    gf_read_options options, gf_view image, measurement *m, gf_times *times,
                    gf_error *err)
{
    options.warn = NULL; /* the first reading did */
    const gf_source source = {image.data ? NULL : gf_reader_open(path, &options, err), image,
                              false};
    gf_stats again = {0};
    const bool ok = (image.data || source.reader) &&
                    gf_measure(context, device, source, m->colours, &again, times, err) &&
                    (gf_same_shape(again.shape, m->stats.shape) ||
                     gf_fail(err, "%s: it changed while it was read", path));
    for (int c = 0; ok && c < gf_colors(again.shape.layout); c++) {
        const gf_channel_stats first = m->stats.channels[c];
        m->stats.channels[c] = again.channels[c];
        again.channels[c] = first;
    }
    gf_stats_free(&again);
    gf_reader_close(source.reader);
    return ok;
}

/* Floats may need a second reading, so those from a pipe are held. */
static bool measure(gf_context *context, gf_device *device, const char *path,
                    const gf_read_options *options, gf_reader *reader, measurement *m,
                    gf_times *times, gf_error *err)
{
    const bool holds = gf_reader_info(reader)->shape.depth == GF_F32 && !can_reopen(path);
    gf_source source = {.reader = holds ? NULL : reader};
    m->colours = GF_UNIT_BINNING;
    bool ok = (!holds || gf_decode_whole(context, reader, &source.image, times, err)) &&
              gf_measure(context, device, source, m->colours, &m->stats, times, err);
    if (ok && gf_own_range(&m->stats, &m->colours)) {
        m->colours.kind = GF_EQUAL_BINS;
        ok = recount(context, device, path, *options, source.image, m, times, err);
    }
    gf_image_free(&source.image);
    return ok;
}

static bool measure_file(const invocation *call, gf_context *context, measurement *m, gf_error *err)
{
    gf_choice choice;
    if (!chosen_device(call->groups, &choice, err))
        return false;
    const bool chosen = choice.kind != GF_AUTO;
    if (!chosen)
        choice.kind = GF_CPU;
    const int threads = gf_pool_threads(context->pool);
    const gf_input_options options = input_options(call->groups, threads);
    gf_reader *reader = gf_reader_open(call->arguments[0], &options.read, err);
    gf_device *device = reader ? gf_open_choice(context, choice, err) : NULL;
    gf_times times = {0};
    const bool ok = device && measure(context, device, call->arguments[0], &options.read, reader, m,
                                      &times, err);
    if (ok)
        gf_warn_of_later_frames(reader, &options.read);
    if (ok && is_verbose(call))
        say_how(device, threads, chosen, &times);
    gf_device_close(device);
    gf_reader_close(reader);
    return ok;
}

static int stats(invocation *call, gf_error *err)
{
    gf_context context;
    measurement result = {0};
    const bool ok =
        open_context(call->groups, &context, err) && measure_file(call, &context, &result, err);
    if (ok)
        print_stats(call->arguments[0], &result, wants_json(call));
    gf_stats_free(&result.stats);
    gf_context_close(&context);
    return ok ? EXIT_DONE : EXIT_ERROR;
}

const command stats_command = {
    .name = "stats",
    .arguments = "FILE",
    .summary = "Show each channel's range, mean, deviation and histogram",
    .details = "Values are on the image's own scale: up to 255, up to 65535, or floats as stored. "
               "The deviation is that of the whole population. Floats that are not finite are "
               "left out. Histograms go from black to white, or over the range of all colour "
               "channels if floats leave 0 to 1. In JSON they have 256 equal bins, and \"range\" "
               "gives their ends.",
    .example = "stats in.png",
    .groups = 1 << REPORTING | 1 << DEVICE | 1 << THREADING | 1 << READING | 1 << HEADERLESS,
    .fewest = 1,
    .most = 1,
    .run = stats,
};
