#include "workflows/stats/stats.h"

#include <limits.h>

#include "core/text.h"
#include "tools/command.h"
#include "tools/json.h"
#include "tools/process.h"
#include "tools/text.h"

enum { BARS = 32, ALPHA = 3 };

/* NULL for one that is not shown. */
static const char *channel_name(const gf_summary *s, int channel)
{
    static const char *const names[] = {"red", "green", "blue"};
    if (channel == ALPHA)
        return s->alpha ? "alpha" : NULL;
    return s->colour ? names[channel] : channel == 0 ? "gray" : NULL;
}

static void print_channel(json *out, const gf_summary *s, int c)
{
    enum { FLOAT_DIGITS = 9, DOUBLE_DIGITS = 15 };
    const gf_channel_summary *channel = &s->channels[c];
    const gf_binning span =
        s->depth == GF_F32 && c != ALPHA ? s->span : (gf_binning){.high = gf_full_value(s->depth)};
    json_object(out, NULL);
    json_string(out, "name", channel_name(s, c));
    json_integer(out, "count", channel->count);
    json_number(out, "min", channel->min, FLOAT_DIGITS);
    json_number(out, "max", channel->max, FLOAT_DIGITS);
    json_number(out, "mean", channel->mean, DOUBLE_DIGITS);
    json_number(out, "deviation", channel->deviation, DOUBLE_DIGITS);
    if (!s->no_histograms) {
        json_array(out, "range");
        json_number(out, NULL, span.low, FLOAT_DIGITS);
        json_number(out, NULL, span.high, FLOAT_DIGITS);
        json_end_array(out);
        json_array(out, "histogram");
        for (int bin = 0; bin < GF_SUMMARY_BINS; bin++)
            json_integer(out, NULL, (int64_t)channel->histogram[bin]);
        json_end_array(out);
    }
    json_end_object(out);
}

/* `path` is NULL for all files together. */
static void print_object(const char *path, const gf_summary *s)
{
    json out = {.file = stdout};
    json_object(&out, NULL);
    json_string(&out, "file", path);
    if (!path)
        json_integer(&out, "files", s->images);
    json_integer(&out, "depth", 8 * gf_sample_bytes(s->depth));
    json_array(&out, "channels");
    for (int c = 0; c <= ALPHA; c++)
        if (channel_name(s, c))
            print_channel(&out, s, c);
    json_end_array(&out);
    json_end_object(&out);
}

static void print_histogram(const uint64_t *histogram)
{
    static const char heights[] = " .:-=+*#@";
    uint64_t counts[BARS] = {0}, tallest = 1;
    for (int bin = 0; bin < GF_SUMMARY_BINS; bin++)
        counts[bin * BARS / GF_SUMMARY_BINS] += histogram[bin];
    for (int bar = 0; bar < BARS; bar++)
        tallest = GF_MAX(tallest, counts[bar]);
    fputs(" |", stdout);
    for (int bar = 0; bar < BARS; bar++)
        putchar(heights[GF_DIV_UP(counts[bar] * (sizeof heights - 2), tallest)]);
    putchar('|');
}

static void print_table(const gf_summary *s)
{
    printf("%15s %9s %9s %9s%s\n", "min", "max", "mean", "deviation",
           s->no_histograms ? "" : "  histogram");
    for (int c = 0; c <= ALPHA; c++) {
        const gf_channel_summary *channel = &s->channels[c];
        if (!channel_name(s, c))
            continue;
        printf("%-5s %9.6g %9.6g %9.6g %9.6g", channel_name(s, c), channel->min, channel->max,
               channel->mean, channel->deviation);
        if (!s->no_histograms)
            print_histogram(channel->histogram);
        putchar('\n');
    }
}

static void print_file(void *arg, const char *path, const gf_summary *summary,
                       const gf_error *cause)
{
    const invocation *call = arg;
    if (cause) {
        say("%s", cause->text);
    } else if (wants_json(call)) {
        print_object(path, summary);
    } else if (call->count == 1) {
        print_table(summary);
    } else {
        print_plain(stdout, path);
        puts(":");
        print_table(summary);
        putchar('\n');
    }
}

static void print_total(const invocation *call, const gf_summary *total)
{
    if (wants_json(call)) {
        print_object(NULL, total);
        return;
    }
    if (total->images == call->count)
        printf("all %d files:\n", total->images);
    else
        printf("%d of %d files:\n", total->images, call->count);
    print_table(total);
}

static bool measure(invocation *call, gf_context *context, gf_summary *total, gf_error *err)
{
    const int threads = gf_pool_threads(context->pool);
    gf_stats_request request = {(const char *const *)call->arguments, call->count,
                                input_options(call->groups, threads).read, .report = print_file,
                                .report_arg = call};
    int pipes = 0;
    for (int i = 0; i < call->count; i++)
        pipes += gf_is_standard(call->arguments[i]);
    gf_usage usage;
    if (!gf_check_standard_input(&(gf_chain){0}, pipes, err) ||
        !chosen_device(call->groups, &request.device, err) ||
        !gf_measure_files(context, &request, total, &usage, err))
        return false;
    if (call->count > 1 && total->images > 0)
        print_total(call, total);
    if (is_verbose(call) && total->images > 0) {
        say_device(usage.device, threads, usage.reason);
        say_times(&usage.times);
    }
    return true;
}

static int stats(invocation *call, gf_error *err)
{
    if (call->count > 1)
        keep_freed_memory();
    gf_context context;
    gf_summary total;
    const bool ok =
        open_context(call->groups, &context, err) && measure(call, &context, &total, err);
    gf_context_close(&context);
    if (ok)
        err->text[0] = '\0';
    return ok && total.images == call->count ? EXIT_DONE : EXIT_ERROR;
}

const command stats_command = {
    .name = "stats",
    .arguments = "FILE...",
    .summary = "Show each channel's range, mean, deviation and histogram",
    .details = "Values are on the image's own scale: up to 255, up to 65535, or floats as stored. "
               "The deviation is that of the whole population. Floats that are not finite are "
               "left out. Histograms go from black to white, or over the range of all colour "
               "channels if floats leave 0 to 1. In JSON they have 256 equal bins, and \"range\" "
               "gives their ends. Several files are then shown together, at the greatest of their "
               "depths, where grey counts as red, green and blue. A file that cannot be read does "
               "not stop the rest.",
    .example = "stats in.png other.png",
    .groups = 1 << REPORTING | 1 << DEVICE | 1 << THREADING | 1 << READING | 1 << HEADERLESS,
    .fewest = 1,
    .most = INT_MAX,
    .run = stats,
};
