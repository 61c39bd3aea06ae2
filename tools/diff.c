/* `gpufilter diff`: compares two images. */
#include <inttypes.h>

#include "core/clock.h"
#include "core/text.h"
#include "tools/command.h"
#include "tools/comparison.h"
#include "tools/process.h"
#include "tools/text.h"

static void print_object(const gf_comparison *r)
{
    json out = {.file = stdout};
    json_object(&out, NULL);
    write_comparison(&out, r);
    json_end_object(&out);
}

static void print_measures(FILE *out, const gf_comparison *r, const gf_compare_options *options)
{
    fprintf(out, "largest difference %.4g of 255", r->max_delta);
    if (isfinite(r->psnr))
        fprintf(out, ", PSNR %.2f dB", r->psnr);
    if (r->psnr < options->min_psnr)
        fprintf(out, " (under %g)", options->min_psnr);
    if (options->ssim)
        fprintf(out, ", SSIM %.6f", r->ssim);
    if (r->ssim < options->min_ssim)
        fprintf(out, " (under %g)", options->min_ssim);
    fputs(gf_sizes_differ(r) ? ", where they overlap\n" : "\n", out);
}

/* In the form that --ignore takes. */
static void print_regions(FILE *out, const gf_comparison *r)
{
    enum { SHOWN = 6 };
    fprintf(out, "%d region%s:", r->region_count, r->region_count == 1 ? "" : "s");
    for (int i = 0; i < GF_MIN(r->region_count, SHOWN); i++) {
        const gf_area *area = &r->regions[i].area;
        fprintf(out, " %dx%d+%d+%d", area->width, area->height, area->x, area->y);
    }
    fputs(r->region_count > SHOWN ? " ...\n" : "\n", out);
}

static void print_frames_and_bands(FILE *out, const gf_compare_job *job, const gf_comparison *r)
{
    const int64_t *counts = r->frames.counts;
    if (counts[0] != counts[1])
        fprintf(out, "the numbers of frames differ: %" PRId64 " and %" PRId64 "\n", counts[0],
                counts[1]);
    if (gf_has_frames(r))
        fprintf(out, "%s\n", describe_frames(r).text);
    if (r->band_count > 0) {
        print_plain(out, describe_bands(r, (const char *[]){job->a, job->b}).text);
        fputc('\n', out);
    }
}

static void print_failure(FILE *out, const gf_compare_job *job, const gf_comparison *r)
{
    print_plain(out, job->a);
    fputs(" and ", out);
    print_plain(out, job->b);
    fprintf(out, " differ in %" PRId64 " of %" PRId64 " pixels (%.3g%%, %s)\n", r->diff_pixels,
            r->compared_pixels, 100.0 * r->diff_pixels / GF_MAX(r->compared_pixels, 1), r->metric);
    print_frames_and_bands(out, job, r);
    if (gf_sizes_differ(r) && gf_both_shown(r))
        fprintf(out, "the sizes differ: %dx%d and %dx%d%s\n", r->a.width, r->a.height, r->b.width,
                r->b.height, r->overlap_only ? ", which is allowed" : "");
    for (int i = 0; i < r->move_count; i++) {
        char text[80];
        gf_describe_move(&r->moves[i], text, sizeof text);
        fprintf(out, "%s\n", text);
    }
    if (r->region_count > 0)
        print_regions(out, r);
    print_measures(out, r, job->options);
}

static bool draws_to_standard_output(const invocation *call)
{
    return call->count == 3 && gf_is_standard(call->arguments[2]);
}

static void print_result(const invocation *call, const gf_compare_job *job, const gf_comparison *r)
{
    FILE *out = draws_to_standard_output(call) ? stderr : stdout;
    if (wants_json(call))
        print_object(r);
    else if (!r->same)
        print_failure(out, job, r);
    else if (gf_compare_asks_for_ssim(&call->groups[COMPARING]))
        print_measures(out, r, job->options);
}

static void say_how(const gf_comparison *r, int threads, double seconds)
{
    say_device(r->usage.device, threads, r->usage.reason);
    say("compared %s with %s by %s in %.1f ms", describe_shape(r->a).text,
        describe_shape(r->b).text, r->metric, seconds * 1000);
    say_times(&r->usage.times);
}

static bool configure(const invocation *call, int threads, gf_compare_options *options,
                      gf_compare_job *job, gf_error *err)
{
    gf_job files = {0};
    if (!configure_job(call->groups, threads, &files, err))
        return false;
    *job = (gf_compare_job){.a = call->arguments[0],
                            .b = call->arguments[1],
                            .options = options,
                            .reading = files.reading,
                            .picture = call->count == 3 ? call->arguments[2] : NULL,
                            .overwrite = call->groups[OVERWRITING].values[OPT_OVERWRITE].given,
                            .format = files.format,
                            .writing = files.writing,
                            .device = files.device};
    if (draws_to_standard_output(call) && wants_json(call))
        return gf_fail(err, "standard output: it cannot take both the diff image and --json");
    return gf_compare_check_unused(&call->groups[COMPARING], err) &&
           gf_compare_configure(&call->groups[COMPARING], options, err);
}

static int diff(invocation *call, gf_error *err)
{
    keep_freed_memory();
    ask_for_few_queues();
    const double start = gf_now();
    gf_context context;
    gf_compare_options options;
    gf_compare_job job;
    gf_comparison result;
    const bool ok = open_context(call->groups, &context, err) &&
                    configure(call, gf_pool_threads(context.pool), &options, &job, err) &&
                    gf_compare_files(&context, &job, &result, err);
    if (ok)
        warn_of_fallback(&result.warning, "the work");
    if (ok && is_verbose(call))
        say_how(&result, gf_pool_threads(context.pool), gf_now() - start);
    if (ok)
        print_result(call, &job, &result);
    gf_context_close(&context);
    return !ok ? EXIT_ERROR : result.same ? EXIT_DONE : EXIT_DIFFERENT;
}

const command diff_command = {
    .name = "diff",
    .arguments = "A B [DIFF_IMAGE]",
    .summary = "Compare two images",
    .details = "All frames and bands are compared. Layout, depth and colour under zero alpha do "
               "not count; alpha and size do. If they "
               "differ, the status is 1, and DIFF_IMAGE shows where, in red. If they pass, a diff "
               "image left there by an earlier run is removed. Any other file of that name is "
               "refused without --overwrite.",
    .example = "diff before.png after.png diff.png --metric screen",
    .groups = 1 << COMPARING | 1 << REPORTING | 1 << DEVICE | 1 << THREADING | 1 << READING |
              1 << HEADERLESS | 1 << WRITING | 1 << OVERWRITING,
    .fewest = 2,
    .most = 3,
    .run = diff,
};
