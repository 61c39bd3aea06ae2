#include "workflows/split/split.h"

#include "core/clock.h"
#include "tools/command.h"
#include "tools/hints.h"
#include "tools/process.h"
#include "tools/text.h"

static bool take_options(const invocation *call, gf_split *split, gf_error *err)
{
    const gf_options *options = &call->groups[SPLITTING];
    split->overlap = (int)options->values[OPT_OVERLAP].integer;
    split->overwrite = may_overwrite(call);
    return gf_options_complete(options, err) &&
           parse_box(options, OPT_TILE_SIZE, &split->width, &split->height, err) &&
           (split->overlap < GF_MIN(split->width, split->height) ||
            gf_fail(err, "--overlap must be less than both sides of --size"));
}

static int run_split(invocation *call, gf_error *err)
{
    keep_freed_memory();
    const double start = gf_now();
    gf_split split = {.job = {&(gf_chain){0}, call->arguments[0], .output = call->arguments[1]}};
    gf_context context = {0};
    gf_usage usage;
    int tiles;
    const bool ok = take_options(call, &split, err) &&
                    check_format_prefix(call, split.job.output, err) &&
                    open_context(call->groups, &context, err) &&
                    configure_job(call->groups, gf_pool_threads(context.pool), &split.job, err) &&
                    gf_run_split(&context, &split, &tiles, &usage, err);
    if (ok && is_verbose(call)) {
        say_device(usage.device, gf_pool_threads(context.pool), usage.reason);
        say("wrote %d tile%s in %.1f ms", tiles, tiles == 1 ? "" : "s", (gf_now() - start) * 1000);
        say_times(&usage.times);
    }
    gf_context_close(&context);
    return ok ? EXIT_DONE : EXIT_ERROR;
}

const command split_command = {
    .name = "split",
    .arguments = "IN TEMPLATE",
    .summary = "Cut an image into tiles",
    .details = "TEMPLATE names each tile: {x} and {y} are its offsets in pixels, and {dir}, {name} "
               "and {ext} are the input's. Directories are made as needed. Each tile is what crop "
               "would write, and those at the right and the bottom may be smaller. Files that "
               "gpufilter did not write are not replaced without --overwrite.",
    .example = "split --size 256x256 --overlap 16 in.png 'tiles/{x}-{y}.png'",
    .groups = 1 << SPLITTING | 1 << DEVICE | 1 << THREADING | 1 << READING | 1 << HEADERLESS |
              1 << WRITING | 1 << OVERWRITING,
    .fewest = 2,
    .most = 2,
    .run = run_split,
};
