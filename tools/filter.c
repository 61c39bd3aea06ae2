/* `gpufilter OP` and `gpufilter run`: from file to file, or from several into a directory. */
#include <limits.h>

#include "core/clock.h"
#include "core/text.h"
#include "engine/chain/template.h"
#include "engine/session/run_job.h"
#include "io/format.h"
#include "tools/batch.h"
#include "tools/confirm.h"
#include "tools/hints.h"
#include "tools/process.h"
#include "tools/tee.h"
#include "tools/text.h"

static void print_report(const gf_report *report, int threads, double seconds)
{
    if (report->format)
        say("read %s as %s with %s", report->format, describe_shape(report->read).text,
            report->codec);
    if (*report->finding)
        say("%s", report->finding);
    say_device(report->usage.device, threads, report->usage.reason);
    if (report->usage.gpu_decoded)
        say("decoded on the GPU");
    else if (report->usage.uploaded.height > 0)
        say("uploaded %s", describe_shape(report->usage.uploaded).text);
    if (report->usage.gpu_encoded)
        say("encoded on the GPU");
    say("wrote %s in %.1f ms, of which device start-up %.1f", describe_shape(report->written).text,
        seconds * 1000, report->usage.start_up * 1000);
    say_times(&report->usage.times);
}

/* The input is the argument at `first`, unless the chain needs none. The output is the last. */
static bool filter_file(const invocation *call, gf_chain *chain, int first, gf_error *err)
{
    const bool generates = gf_chain_generates(chain);
    if (!check_format_prefix(call, call->arguments[call->count - 1], err) ||
        (!generates && !may_overwrite(call) &&
         !call->groups[DESTINATION].values[OPT_OUTPUT].given &&
         !confirm_output(call->arguments + first, call->count - first, err)))
        return false;
    ask_for_few_queues();
    const double start = gf_now();
    gf_job job = {.chain = chain,
                  .input = generates ? NULL : call->arguments[first],
                  .output = call->arguments[call->count - 1]};
    job.numbered = gf_template_has(job.output, "frame");
    gf_context context;
    gf_report report;
    tee_files tees = {0};
    const bool ok = open_context(call->groups, &context, err) &&
                    configure_job(call->groups, gf_pool_threads(context.pool), &job, err) &&
                    name_tees(&tees, &job, err) && gf_run_job(&context, &job, &report, err);
    if (ok)
        warn_of_fallback(&report.warning, "the work");
    if (ok && is_verbose(call))
        print_report(&report, gf_pool_threads(context.pool), gf_now() - start);
    free_tees(&tees);
    gf_context_close(&context);
    return ok;
}

/* An argument may stand for a parameter: EXPR in "field EXPR OUT", TOP in "blend IN TOP OUT". */
static bool take_parameter(invocation *call, gf_error *err)
{
    const gf_op *op = call->op;
    if (!op->generates && call->count == 2)
        return true;
    const int index = op->generates ? 0 : gf_second_input_param(op);
    if (index < 0 || call->count != 3 - op->generates)
        return fail_usage(call, err);
    if (call->op_options.values[index].given)
        return gf_fail(err, "%s: %s is given twice, as an argument and as --%s", op->name,
                       op->params[index].placeholder, op->params[index].name);
    return gf_options_set(&call->op_options, index, call->arguments[call->count - 2], err);
}

static bool filter_files(const invocation *call, gf_chain *chain, int first, gf_error *err)
{
    const gf_batch batch = {
        .job.chain = chain,
        .names = (const char *const *)call->arguments + first,
        .name_count = call->count - first,
        .destination = call->groups[DESTINATION].values[OPT_OUTPUT].text,
    };
    if (call->groups[HEADERLESS].values[0].given)
        return gf_fail(err, "--raw reads one stream, so it needs IN OUT rather than -o DIR");
    if (batch.name_count == 0 && !gf_chain_generates(chain))
        return fail_usage(call, err);
    return run_batch(call, &batch, err);
}

static bool names_file(const char *path)
{
    struct stat status;
    return gf_is_standard(path) ||
           (gf_format_of_extension(path) && (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)));
}

/* Many tools take `-o OUT` for a single file. It then becomes the last argument. */
static bool find_destination(invocation *call, bool *is_batch, gf_error *err)
{
    const char *output = call->groups[DESTINATION].values[OPT_OUTPUT].text;
    if ((*is_batch = output && !names_file(output)))
        return true;
    const int second = call->op ? gf_second_input_param(call->op) : -1;
    const bool two_inputs =
        second >= 0 && call->op->params[second].required && !call->op_options.values[second].given;
    if (output && call->count > (call->op && !two_inputs ? 1 : 2))
        return gf_fail(err,
                       "--output must be a directory for several inputs, not '%.200s'; "
                       "--format chooses their format, and montage makes one image",
                       output);
    if (output)
        call->arguments[call->count++] = (char *)output; /* where the option stood */
    const gf_param *stray = first_given(&call->groups[BATCHING]);
    stray = stray ? stray : first_given(&call->groups[REPORTING]);
    return !stray || gf_fail(err, "--%s is for a batch, which needs -o DIR", stray->name);
}

static int run_operation(invocation *call, gf_error *err)
{
    gf_chain chain = {0};
    bool is_batch;
    const bool ok = check_bare_value(call, err) && find_destination(call, &is_batch, err) &&
                    (is_batch || take_parameter(call, err)) &&
                    gf_chain_append(&chain, call->op, &call->op_options, err) &&
                    (is_batch ? filter_files : filter_file)(call, &chain, 0, err);
    gf_chain_free(&chain);
    return ok ? EXIT_DONE : EXIT_ERROR;
}

static int run_chain(invocation *call, gf_error *err)
{
    gf_chain chain = {0};
    bool is_batch;
    const bool ok =
        find_destination(call, &is_batch, err) &&
        (is_batch ? parse_chain(call, &chain, err) && filter_files(call, &chain, 1, err)
                  : take_chain(call, &chain, 2, err) && filter_file(call, &chain, 1, err));
    gf_chain_free(&chain);
    return ok ? EXIT_DONE : EXIT_ERROR;
}

enum {
    FILTER_GROUPS = 1 << DESTINATION | 1 << BATCHING | 1 << REPORTING | 1 << DEVICE |
                    1 << THREADING | 1 << READING | 1 << HEADERLESS | 1 << WRITING |
                    1 << OVERWRITING
};

const command operation_command = {
    .arguments = "IN OUT",
    .groups = FILTER_GROUPS,
    .fewest = 1,
    .most = INT_MAX,
    .run = run_operation,
};

const command run_command = {
    .name = "run",
    .arguments = "CHAIN IN OUT",
    .summary = "Apply several operations in one go",
    .details = "CHAIN is a shell pipeline without the program and file names, such as 'gray | box "
               "--radius 2 | sobel'. It gives the pixels of that pipeline, with one decode, "
               "upload, download and encode. IN is left out if the chain starts with field. "
               "A stage tee PATH writes the image so far. With -o DIR in place of OUT, any number "
               "of inputs make a batch.",
    .example = "run 'gray | box --radius 2 | sobel' in.png out.png",
    .groups = FILTER_GROUPS,
    .fewest = 1,
    .most = INT_MAX,
    .run = run_chain,
};
