#include <limits.h>

#include "tools/command.h"
#include "tools/text.h"

static void print_info(const char *path, const gf_file_info *info, gf_shape shape, bool json)
{
    if (json) {
        printf("{\"file\": ");
        print_json(path);
        printf(", \"format\": \"%s\", \"width\": %d, \"height\": %d, \"layout\": \"%s\", "
               "\"depth\": %s, \"orientation\": %d}\n",
               info->format, shape.width, shape.height, gf_layout_names[shape.layout],
               gf_depth_names[shape.depth], info->orientation);
        return;
    }
    print_plain(stdout, path);
    printf(": %s %s", info->format, describe_shape(shape).text);
    if (info->orientation > 1)
        printf(", orientation %d", info->orientation);
    putchar('\n');
}

static bool describe_file(const invocation *call, const char *path, gf_error *err)
{
    const gf_input_options options = input_options(call->groups, 1);
    gf_reader *reader = gf_reader_open(path, &options.read, err);
    gf_plan upright = gf_plan_start((gf_shape){0});
    const bool ok = reader && gf_plan_file(&upright, reader, &(gf_chain){0}, &options, err);
    if (ok)
        print_info(path, gf_reader_info(reader), upright.shape,
                   call->groups[REPORTING].values[OPT_JSON].given);
    gf_plan_free(&upright);
    gf_reader_close(reader);
    return ok;
}

static int info(invocation *call, gf_error *err)
{
    (void)err;
    int status = EXIT_DONE;
    for (int i = 0; i < call->count; i++) {
        gf_error failure;
        if (!describe_file(call, call->arguments[i], &failure)) {
            say("%s", failure.text);
            status = EXIT_ERROR;
        }
    }
    return status;
}

const command info_command = {
    .name = "info",
    .arguments = "FILE...",
    .summary = "Show format, size, layout and depth",
    .details = "Prints a line, or a JSON object, for each file. The size is that of the upright "
               "image. A file that cannot be read does not stop the rest.",
    .groups = 1 << REPORTING | 1 << READING,
    .fewest = 1,
    .most = INT_MAX,
    .run = info,
};
