/* `gpufilter regress`: compares two directories of images. */
#include "core/clock.h"
#include "core/text.h"
#include "io/fs/globs.h"
#include "io/fs/tree.h"
#include "tools/command.h"
#include "tools/process.h"
#include "tools/suite/accept_command.h"
#include "tools/suite/reports.h"
#include "tools/text.h"
#include "workflows/regress/files.h"

static ssize_t collect(void *text, const char *bytes, size_t size)
{
    return gf_buffer_append(text, bytes, size, &(gf_error){0}) ? (ssize_t)size : 0;
}

/* Not through open_memstream(), which drops text without an error when memory runs out. */
static bool save(const char *path, void (*write)(FILE *, const results *), const results *r,
                 gf_error *err)
{
    if (gf_is_standard(path)) {
        write(stdout, r);
        return true;
    }
    gf_buffer text = {0};
    FILE *file = fopencookie(&text, "w", (cookie_io_functions_t){.write = collect});
    if (!file)
        return gf_fail_errno(err, path);
    write(file, r);
    const bool whole = !ferror(file);
    const bool ok = ((fclose(file) == 0 && whole) || gf_fail(err, "%s: out of memory", path)) &&
                    gf_store_file(path, text.data, text.size, err);
    gf_buffer_free(&text);
    return ok;
}

static bool tell(const invocation *call, results *r, gf_error *err)
{
    const gf_suite *suite = r->suite;
    const char *junit = call->groups[REGRESSING].values[OPT_JUNIT].text;
    const char *markdown = call->groups[REGRESSING].values[OPT_MARKDOWN].text;
    for (int i = 0; i < suite->count && !r->updated; i++)
        if (suite->cases[i].error)
            say("%s", suite->cases[i].error);
    if (wants_json(call))
        print_results_json(r);
    else
        write_listing(gf_is_standard(junit) || gf_is_standard(markdown) ? stderr : stdout, r);
    gf_path page;
    return (!suite->report ||
            (store_page_parts(r, err) &&
             save(gf_join(&page, suite->report, GF_REPORT_PAGE), write_page, r, err))) &&
           (!junit || save(junit, write_junit, r, err)) &&
           (!markdown || save(markdown, write_markdown, r, err));
}

/* An interruption waits for the update, which would otherwise stop half way. */
static bool update(const gf_suite *suite, gf_error *err)
{
    catch_signals();
    return gf_suite_update(suite, err);
}

/* If none matches, that is already an error. */
static void warn_of_unmatched_globs(const gf_suite *suite)
{
    for (const char *const *glob = suite->include; *glob; glob++) {
        int i = 0;
        while (i < suite->count &&
               !gf_globs_match((const char *[]){*glob, NULL}, suite->cases[i].path))
            i++;
        if (i == suite->count)
            say("warning: --include '%s' matches no image", *glob);
    }
}

static bool judge(const invocation *call, gf_suite *suite, gf_error *err)
{
    const double start = gf_now();
    gf_context context = {0};
    bool ok = chosen_device(call->groups, &suite->device, err) &&
              open_context(call->groups, &context, err) &&
              (!suite->report || gf_report_open(suite->report, err)) && gf_suite_pair(suite, err);
    if (ok && !suite->accepted)
        warn_of_unmatched_globs(suite);
    const int threads = ok ? gf_pool_threads(context.pool) : 0;
    suite->reading = input_options(call->groups, threads);
    ok = ok && gf_suite_judge(&context, suite, err);
    gf_context_close(&context);
    if (ok && is_verbose(call)) {
        char pace[64];
        snprintf(pace, sizeof pace, "%d image%s in %.0f ms", suite->count,
                 suite->count == 1 ? "" : "s", (gf_now() - start) * 1000);
        say_device(suite->device_name, threads, pace);
        if (suite->gpu_decoded > 0)
            fprintf(stderr, "gpufilter: files decoded on the GPU: %d\n", suite->gpu_decoded);
    }
    return ok;
}

static int conclude(const invocation *call, results *r, gf_error *err)
{
    const gf_suite *suite = r->suite;
    gf_error refusal = {0};
    r->updated = suite->updating && update(suite, &refusal);
    if (!tell(call, r, err))
        return EXIT_ERROR;
    *err = refusal;
    if (suite->updating)
        return r->updated ? EXIT_DONE : EXIT_ERROR;
    return suite->verdicts[GF_UNJUDGED] > 0 ? EXIT_ERROR
           : gf_count_failed(suite) > 0     ? EXIT_DIFFERENT
                                            : EXIT_DONE;
}

/* Otherwise the pull request would get no summary, or that of an earlier run. */
static int give_up(const invocation *call, const gf_error *cause)
{
    const char *markdown = call->groups[REGRESSING].values[OPT_MARKDOWN].text;
    if (markdown)
        save(markdown, write_markdown, &(results){.failure = cause}, &(gf_error){0});
    return EXIT_ERROR;
}

/* `--junit *.png`, or a forgotten FILE before a glob, must not cost a baseline. */
static bool check_output(const gf_value *values, int index, gf_error *err)
{
    const char *path = values[index].text, *name = group_params[REGRESSING][index].name;
    struct stat file;
    if (!path || gf_is_standard(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    const char *victim = gf_same_file(values[OPT_CONFIG].text, path)   ? "the settings"
                         : gf_same_file(values[OPT_ACCEPT].text, path) ? "the list"
                         : gf_image_format(path)                       ? "an image"
                                                                       : NULL;
    return !victim || gf_fail(err, "%s: --%s would replace %s", path, name, victim);
}

static bool check_outputs(const invocation *call, gf_error *err)
{
    const gf_value *values = call->groups[REGRESSING].values;
    const char *junit = values[OPT_JUNIT].text, *markdown = values[OPT_MARKDOWN].text;
    if (markdown && junit && strcmp(markdown, junit) == 0)
        return gf_fail(err, "--markdown and --junit cannot both write to '%s'", markdown);
    if (gf_is_standard(markdown) && wants_json(call))
        return gf_fail(err, "--markdown and --json cannot both write to standard output");
    return check_output(values, OPT_JUNIT, err) && check_output(values, OPT_MARKDOWN, err);
}

static bool check_options(const gf_value *values, gf_error *err)
{
    if (values[OPT_PRUNE].given && !values[OPT_UPDATE].given)
        return gf_fail(err, "--prune needs --update");
    if (values[OPT_PRUNE].given && values[OPT_ALLOW_MISSING].given)
        return gf_fail(err, "--prune would remove the baselines that --allow-missing passes over");
    if (values[OPT_ACCEPT].given && !values[OPT_UPDATE].given)
        return gf_fail(err, "--accept needs --update");
    if (gf_is_standard(values[OPT_ACCEPT].text) && gf_is_standard(values[OPT_CONFIG].text))
        return gf_fail(err, "--accept and --config cannot both read standard input");
    return true;
}

static int run_suite(const invocation *call, const gf_settings *settings,
                     const gf_accept_list *accepted, gf_error *err)
{
    const gf_options *options = &call->groups[REGRESSING];
    const gf_value *values = options->values;
    const char *include[GF_MAX_REPEATS + 1], *exclude[GF_MAX_REPEATS + 1];
    gf_options_list(options, OPT_SUITE_INCLUDE, include);
    gf_options_list(options, OPT_SUITE_EXCLUDE, exclude);
    gf_suite suite = {
        .trees = {call->arguments[0], call->arguments[1]},
        .include = include,
        .exclude = exclude,
        .settings = settings,
        .report = values[OPT_REPORT].text,
        .updating = values[OPT_UPDATE].given,
        .skip_missing = values[OPT_ALLOW_MISSING].given ||
                        (values[OPT_UPDATE].given && !values[OPT_PRUNE].given),
        .fingerprinting =
            accepted || values[OPT_REPORT].given || values[OPT_MARKDOWN].given || wants_json(call),
        .accepted = accepted,
    };
    results r = {.suite = &suite};
    const bool judged = (r.commands[false] = make_accept_command(call, false, err)) &&
                        (r.commands[true] = make_accept_command(call, true, err)) &&
                        judge(call, &suite, err);
    const int status = judged ? conclude(call, &r, err) : give_up(call, err);
    free(r.commands[false]);
    free(r.commands[true]);
    gf_suite_free(&suite);
    return status;
}

static int run_regress(invocation *call, gf_error *err)
{
    keep_freed_memory();
    allow_many_open_files();
    ask_for_queues(16); /* one for each thread's group, since a decoding kernel keeps it for long */
    const gf_value *values = call->groups[REGRESSING].values;
    if (!check_options(values, err) || !check_outputs(call, err))
        return EXIT_ERROR;
    const char *list = values[OPT_ACCEPT].text;
    gf_accept_list accepted = {0};
    gf_settings *settings =
        gf_settings_open(values[OPT_CONFIG].text, &call->groups[COMPARING], err);
    const int status = settings && (!list || gf_accept_list_read(&accepted, list, err))
                           ? run_suite(call, settings, list ? &accepted : NULL, err)
                           : give_up(call, err);
    gf_accept_list_free(&accepted);
    gf_settings_close(settings);
    die_if_interrupted();
    return status;
}

const command regress_command = {
    .name = "regress",
    .arguments = "BASELINE ACTUAL",
    .summary = "Compare two directories of images",
    .details = "Compares images that have the same path in both trees, as diff does. The status is "
               "1 if any is changed, added or missing, and 2 if any cannot be read or there are "
               "none. --update removes no baseline without --prune. The report gives the command "
               "that accepts the images marked in it.",
    .example = "regress baseline actual --report report",
    .groups = 1 << REGRESSING | 1 << COMPARING | 1 << REPORTING | 1 << DEVICE | 1 << THREADING |
              1 << READING,
    .fewest = 2,
    .most = 2,
    .run = run_regress,
};
