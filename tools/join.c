#include "workflows/join/join.h"

#include <limits.h>

#include "core/clock.h"
#include "tools/command.h"
#include "tools/hints.h"
#include "tools/process.h"
#include "tools/text.h"

static int run_join(invocation *call, gf_error *err)
{
    keep_freed_memory();
    const double start = gf_now();
    const gf_value *values = call->groups[JOINING].values;
    gf_job job = {.output = values[OPT_JOINED].text,
                  .joined = {(const char *const *)call->arguments, call->count,
                             values[OPT_DELAY].given ? (int)values[OPT_DELAY].integer : -1}};
    gf_context context = {0};
    gf_report report;
    const bool ok = (job.output || fail_without_output(call, err)) &&
                    check_format_prefix(call, job.output, err) &&
                    open_context(call->groups, &context, err) &&
                    configure_job(call->groups, gf_pool_threads(context.pool), &job, err) &&
                    gf_run_join(&context, &job, &report, err);
    if (ok && is_verbose(call)) {
        say_device(report.usage.device, gf_pool_threads(context.pool), report.usage.reason);
        say("wrote %s in %.1f ms", describe_shape(report.written).text, (gf_now() - start) * 1000);
        say_times(&report.usage.times);
    }
    gf_context_close(&context);
    return ok ? EXIT_DONE : EXIT_ERROR;
}

const command join_command = {
    .name = "join",
    .arguments = "IN... -o OUT",
    .summary = "Make an animation, or a TIFF of pages",
    .details =
        "All frames of the inputs follow one another. A GIF, WebP or PNG plays for ever, unless "
        "the first input says otherwise; "
        "its frames must be of one size, and it has the first one's colour space and metadata. "
        "A TIFF's pages each keep their own.",
    .example = "join in.png in.png -o blink.gif --delay 500",
    .groups = 1 << JOINING | 1 << DEVICE | 1 << THREADING | 1 << READING | 1 << WRITING |
              1 << OVERWRITING,
    .fewest = 1,
    .most = INT_MAX,
    .run = run_join,
};
