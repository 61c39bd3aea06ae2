/* `gpufilter OP` and `gpufilter run`: from file to file. */
#include "core/clock.h"
#include "engine/session/run_job.h"
#include "tools/command.h"
#include "tools/confirm.h"
#include "tools/process.h"
#include "tools/text.h"

static void print_report(const gf_report *report, int threads, double seconds)
{
    if (report->format)
        say("read %s as %s with %s", report->format, describe_shape(report->read).text,
            report->codec);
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
    if (!generates && !call->groups[OVERWRITING].values[OPT_OVERWRITE].given &&
        !confirm_output(call->arguments + first, call->count - first, err))
        return false;
    ask_for_few_queues();
    const double start = gf_now();
    gf_job job = {.chain = chain,
                  .input = generates ? NULL : call->arguments[first],
                  .output = call->arguments[call->count - 1]};
    gf_context context;
    gf_report report;
    const bool ok = open_context(call->groups, &context, err) &&
                    configure_job(call->groups, gf_pool_threads(context.pool), &job, err) &&
                    gf_run_job(&context, &job, &report, err);
    if (ok)
        warn_of_fallback(&report.warning, "the work");
    if (ok && is_verbose(call))
        print_report(&report, gf_pool_threads(context.pool), gf_now() - start);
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
    if (index < 0 || (op->generates && call->count != 2))
        return fail_usage(call, err);
    if (call->op_options.values[index].given)
        return gf_fail(err, "%s: %s is given twice, as an argument and as --%s", op->name,
                       op->params[index].placeholder, op->params[index].name);
    return gf_options_set(&call->op_options, index, call->arguments[call->count - 2], err);
}

static int run_operation(invocation *call, gf_error *err)
{
    gf_chain chain = {0};
    const bool ok = take_parameter(call, err) &&
                    gf_chain_append(&chain, call->op, &call->op_options, err) &&
                    filter_file(call, &chain, 0, err);
    gf_chain_free(&chain);
    return ok ? EXIT_DONE : EXIT_ERROR;
}

static int run_chain(invocation *call, gf_error *err)
{
    gf_chain chain;
    const bool ok = take_chain(call, &chain, 2, err) && filter_file(call, &chain, 1, err);
    gf_chain_free(&chain);
    return ok ? EXIT_DONE : EXIT_ERROR;
}

enum {
    FILTER_GROUPS = 1 << DEVICE | 1 << THREADING | 1 << READING | 1 << HEADERLESS | 1 << WRITING |
                    1 << OVERWRITING
};

const command operation_command = {
    .arguments = "IN OUT",
    .groups = FILTER_GROUPS,
    .fewest = 2,
    .most = 3,
    .run = run_operation,
};

const command run_command = {
    .name = "run",
    .arguments = "CHAIN IN OUT",
    .summary = "Apply several operations in one go",
    .details = "CHAIN is a shell pipeline without the program and file names, such as 'gray | box "
               "--radius 2 | sobel'. It gives the pixels of that pipeline, with one decode, "
               "upload, download and encode. IN is left out if the chain starts with field.",
    .example = "run 'gray | box --radius 2 | sobel' in.png out.png",
    .groups = FILTER_GROUPS,
    .fewest = 2,
    .most = 3,
    .run = run_chain,
};
