#include <inttypes.h>

#include "engine/measure.h"
#include "filters/point/point.h"
#include "tools/command.h"
#include "tools/text.h"

enum { BINS = 256, BARS = 32 };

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

static void print_object(const char *name, const gf_channel_stats *channel, gf_depth depth)
{
    printf("{\"name\": \"%s\", \"count\": %" PRId64
           ", \"min\": %.9g, \"max\": %.9g, \"mean\": %.15g, "
           "\"deviation\": %.15g, \"histogram\": [",
           name, channel->count, channel->min, channel->max, channel->mean, channel->deviation);
    for (int bin = 0; bin < BINS; bin++)
        printf("%s%" PRIu64, bin ? ", " : "", count_in(channel, depth, bin, BINS));
    printf("]}");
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

static void print_stats(const char *path, const gf_stats *stats, bool json)
{
    /* Red comes first, whatever the storage order. */
    const gf_shape shape = stats->shape;
    const gf_layout shown =
        gf_layout_of(gf_colors(shape.layout), gf_has_alpha(shape.layout), false);
    if (json) {
        printf("{\"file\": ");
        print_json(path);
        printf(", \"depth\": %s, \"channels\": [", gf_depth_names[shape.depth]);
    } else {
        printf("%15s %9s %9s %9s  histogram\n", "min", "max", "mean", "deviation");
    }
    for (int i = 0; i < gf_channels(shown); i++) {
        const int channel = gf_stored_channel(shown, i);
        printf("%s", json && i > 0 ? ", " : "");
        (json ? print_object : print_line)(
            channel_name(shown, channel),
            &stats->channels[gf_channel_position(shape.layout, channel)], shape.depth);
    }
    printf("%s", json ? "]}\n" : "");
}

static void say_how(const gf_device *device, int threads, bool chosen, const gf_times *times)
{
    char name[128];
    snprintf(name, sizeof name, "%s (%s)", device->name, device->model);
    say_device(name, threads, chosen ? "it was asked for" : "counting is quicker than decoding");
    say_times(times);
}

static bool measure_file(const invocation *call, gf_context *context, gf_stats *stats,
                         gf_error *err)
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
    const bool ok =
        device && gf_measure(context, device, (gf_source){.reader = reader}, stats, &times, err);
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
    gf_stats result = {0};
    const bool ok =
        open_context(call->groups, &context, err) && measure_file(call, &context, &result, err);
    if (ok)
        print_stats(call->arguments[0], &result, wants_json(call));
    gf_stats_free(&result);
    gf_context_close(&context);
    return ok ? EXIT_DONE : EXIT_ERROR;
}

const command stats_command = {
    .name = "stats",
    .arguments = "FILE",
    .summary = "Show each channel's range, mean, deviation and histogram",
    .details = "Values are on the image's own scale: up to 255, up to 65535, or floats as stored. "
               "The deviation is that of the whole population. Floats that are not finite are "
               "left out. In JSON, a histogram has 256 equal bins from black to white; floats "
               "beyond those fall in the end bins.",
    .example = "stats in.png",
    .groups = 1 << REPORTING | 1 << DEVICE | 1 << THREADING | 1 << READING | 1 << HEADERLESS,
    .fewest = 1,
    .most = 1,
    .run = stats,
};
