#include "workflows/montage/montage.h"

#include <limits.h>

#include "core/clock.h"
#include "tools/command.h"
#include "tools/hints.h"
#include "tools/process.h"
#include "tools/text.h"

static bool take_options(const invocation *call, gf_montage *m, gf_error *err)
{
    const gf_options *options = &call->groups[ARRANGING];
    const gf_value *values = options->values;
    *m = (gf_montage){
        .job.output = values[OPT_SHEET].text,
        .inputs = (const char *const *)call->arguments,
        .count = call->count,
        .columns = (int)values[OPT_COLUMNS].integer,
        .gap = (int)values[OPT_GAP].integer,
        .gravity = (int)values[OPT_GRAVITY].integer,
        .labels = values[OPT_LABELS].given,
    };
    if (!m->job.output)
        return fail_without_output(call, err);
    return check_format_prefix(call, m->job.output, err) &&
           (!values[OPT_CELL].given ||
            parse_box(options, OPT_CELL, &m->cell_width, &m->cell_height, err));
}

static int run_montage(invocation *call, gf_error *err)
{
    keep_freed_memory();
    const double start = gf_now();
    gf_montage montage;
    gf_context context = {0};
    gf_shape written;
    gf_usage usage;
    const bool ok = take_options(call, &montage, err) &&
                    open_context(call->groups, &context, err) &&
                    configure_job(call->groups, gf_pool_threads(context.pool), &montage.job, err) &&
                    gf_run_montage(&context, &montage, &written, &usage, err);
    if (ok && is_verbose(call)) {
        say_device(usage.device, gf_pool_threads(context.pool), usage.reason);
        say("wrote %s in %.1f ms", describe_shape(written).text, (gf_now() - start) * 1000);
        say_times(&usage.times);
    }
    gf_context_close(&context);
    return ok ? EXIT_DONE : EXIT_ERROR;
}

const command montage_command = {
    .name = "montage",
    .arguments = "IN... -o OUT",
    .summary = "Lay images out in a grid, or append them",
    .details = "Images go in reading order. Without --cell none is resized: a column is as wide as "
               "its widest image, and a row as tall as its tallest. The result has the richest "
               "layout and depth among them, and their colour space if they share one, or else "
               "sRGB. It has no other metadata. --background fills the rest.",
    .example = "montage a.png b.png c.png -o sheet.jpg --cell 200x200 --labels",
    .groups = 1 << ARRANGING | 1 << DEVICE | 1 << THREADING | 1 << READING | 1 << WRITING |
              1 << OVERWRITING,
    .fewest = 1,
    .most = INT_MAX,
    .run = run_montage,
};
