#include "tools/batch.h"

#include <limits.h>
#include <unistd.h>

#include "core/clock.h"
#include "io/fs/paths.h"
#include "tools/hints.h"
#include "tools/json.h"
#include "tools/process.h"
#include "tools/progress.h"
#include "tools/text.h"

typedef struct printer {
    bool json, shares_terminal;
    progress bar;
} printer;

static void print_object(const gf_outcome *outcome)
{
    static const char *const names[GF_STATUS_COUNT] = {"planned", "done", "skipped", "ignored",
                                                       "failed"};
    json out = {.file = stdout};
    json_object(&out, NULL);
    json_string(&out, "input", outcome->input);
    json_string(&out, "output", outcome->output);
    if (outcome->tee_count > 0) {
        gf_path path;
        json_array(&out, "tees");
        for (int i = 0; i < outcome->tee_count; i++)
            json_string(&out, NULL, gf_join(&path, outcome->destination, outcome->tees[i]));
        json_end_array(&out);
    }
    json_string(&out, "status", names[outcome->status]);
    json_string(&out, "error", outcome->error);
    json_end_object(&out);
}

static void print_plan(const gf_outcome *outcome)
{
    for (int i = 0; i <= outcome->tee_count; i++) {
        gf_path path;
        print_plain(stdout, outcome->input);
        fputs(" -> ", stdout);
        print_plain(stdout, i < outcome->tee_count
                                ? gf_join(&path, outcome->destination, outcome->tees[i])
                                : outcome->output);
        putchar('\n');
    }
}

static void print_outcome(void *arg, const gf_outcome *outcome, const gf_batch_totals *totals)
{
    printer *p = arg;
    if (outcome->error || (p->json && p->shares_terminal))
        progress_clear(&p->bar);
    if (outcome->error)
        say("%s", outcome->error);
    if (p->json) {
        print_object(outcome);
        flush_output(); /* for readers that follow along, and shards that share a pipe */
    } else if (outcome->status == GF_PLANNED) {
        print_plan(outcome);
    }
    progress_update(&p->bar, totals);
}

static void print_codecs(const gf_batch_totals *totals)
{
    const int done = totals->files[GF_DONE];
    say("files decoded: %d on the GPU, %d on the CPU", totals->gpu_decoded,
        done - totals->gpu_decoded);
    say("files encoded: %d on the GPU, %d on the CPU", totals->gpu_encoded,
        done - totals->gpu_encoded);
}

static void print_ending(const gf_batch *batch, const gf_batch_totals *totals, int threads,
                         bool verbose, double seconds)
{
    warn_of_fallback(&totals->warning, "some of the work");
    if (verbose && batch->shard.count > 0)
        say("shard %jd/%jd", (intmax_t)batch->shard.index, (intmax_t)batch->shard.count);
    if (verbose && totals->reason) {
        say_device(totals->devices, threads, totals->reason);
        if (totals->has_gpu)
            print_codecs(totals);
        say_times(&totals->times);
    }
    if (verbose || isatty(STDERR_FILENO))
        print_summary(totals, batch->dry_run, seconds);
}

static bool run_on(const invocation *call, gf_context *context, gf_batch batch,
                   gf_batch_totals *totals, gf_error *err)
{
    const double start = gf_now();
    const gf_value *values = call->groups[BATCHING].values;
    printer p = {wants_json(call), isatty(STDOUT_FILENO), progress_start()};
    batch.file_hash = hash_file_options(call->groups);
    batch.force = values[OPT_FORCE].given;
    batch.in_place = values[OPT_IN_PLACE].given;
    batch.dry_run = values[OPT_DRY_RUN].given;
    batch.overwrite = may_overwrite(call);
    batch.last_act = true;
    batch.ask_for_queues = ask_for_queues;
    batch.on_start = catch_signals;
    batch.report = print_outcome;
    batch.report_arg = &p;
    const int threads = gf_pool_threads(context->pool);
    const bool ok =
        (!values[OPT_SHARD].given || gf_parse_shard(values[OPT_SHARD].text, &batch.shard, err)) &&
        configure_job(call->groups, threads, &batch.job, err) &&
        gf_run_batch(context, &batch, totals, err);
    progress_clear(&p.bar);
    if (ok)
        print_ending(&batch, totals, threads, is_verbose(call), gf_now() - start);
    return ok;
}

static bool signal_came(void *arg)
{
    (void)arg;
    return interrupted();
}

bool run_batch(const invocation *call, const gf_batch *batch, gf_error *err)
{
    keep_freed_memory();
    allow_many_open_files();
    gf_context context;
    gf_batch_totals totals;
    bool ok = open_context(call->groups, &context, err);
    context.interrupted = signal_came;
    ok = ok && run_on(call, &context, *batch, &totals, err);
    gf_context_close(&context);
    die_if_interrupted();
    if (ok)
        err->text[0] = '\0';
    return ok && !interrupted() && totals.files[GF_FAILED] == 0;
}

static bool run_on_tree(const invocation *call, gf_chain *chain, gf_error *err)
{
    const gf_options *options = &call->groups[SELECTING];
    const char *include[GF_MAX_REPEATS + 1], *exclude[GF_MAX_REPEATS + 1];
    gf_options_list(options, OPT_INCLUDE, include);
    gf_options_list(options, OPT_EXCLUDE, exclude);
    const gf_batch batch = {
        .job.chain = chain,
        .source = call->arguments[1],
        .destination = call->arguments[2],
        .list = options->values[OPT_FILES].text,
        .separator = options->values[OPT_NULL].given ? '\0' : '\n',
        .include = include,
        .exclude = exclude,
    };
    if (options->values[OPT_NULL].given && !batch.list)
        return gf_fail(err, "batch: -0 describes a list, so it needs --files");
    return run_batch(call, &batch, err);
}

static int batch(invocation *call, gf_error *err)
{
    gf_chain chain = {0};
    const bool ok = check_batch_of_tree(call, err) && (call->count == 3 || fail_usage(call, err)) &&
                    parse_chain(call, &chain, err) && run_on_tree(call, &chain, err);
    gf_chain_free(&chain);
    return ok ? EXIT_DONE : EXIT_ERROR;
}

const command batch_command = {
    .name = "batch",
    .arguments = "CHAIN SRC DST",
    .summary = "Apply a chain to every image in a directory",
    .details = "Mirrors the tree under SRC in DST. Files keep their format unless --format is "
               "given, and those that are not images are ignored. One failure does not stop the "
               "rest. A rerun skips what is up to date for the same input, chain and options; the "
               "records are in DST/.gpufilter. Other files in DST are not replaced without "
               "--overwrite. --device cuda:0,1 shares the work among GPUs.",
    .example = "batch 'thumbnail --size 512' photos thumbs --format jpg",
    .groups = 1 << SELECTING | 1 << BATCHING | 1 << REPORTING | 1 << DEVICE | 1 << THREADING |
              1 << READING | 1 << WRITING | 1 << OVERWRITING,
    .fewest = 2,
    .most = INT_MAX,
    .run = batch,
};
