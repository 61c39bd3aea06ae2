/* Help, made from the tables of commands, operations and options. */
#include "tools/command.h"
#include "tools/text.h"

enum { WIDTH = 80, OPTION_INDENT = 24 };

/* Continues a line that has reached `column`, and indents those that follow. */
static void print_wrapped(const char *text, int column, int indent)
{
    if (column > indent - 2 && column > 0) {
        putchar('\n');
        column = 0;
    }
    while (*text) {
        const int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column > indent ? 1 : indent - column, "", length, text);
        text += length + strspn(text + length, " ");
    }
    putchar('\n');
}

static void print_param(const gf_param *param)
{
    const bool flag = param->type == GF_PARAM_FLAG;
    const bool plain = flag || param->type == GF_PARAM_TEXT || param->type == GF_PARAM_IMAGE;
    const char *placeholder = flag ? "" : param->placeholder ? param->placeholder : "NAME";
    char allowed[256], text[1024];
    gf_param_describe(param, allowed, sizeof allowed);

    int used = snprintf(text, sizeof text, "%s", param->help);
    if (!plain)
        used += snprintf(text + used, sizeof text - used, " Takes %s.", allowed);
    if (param->fallback)
        snprintf(text + used, sizeof text - used, " Default: %s.", param->fallback);
    else if (param->required)
        snprintf(text + used, sizeof text - used, " Required.");
    print_wrapped(text, printf("  --%s%s%s", param->name, flag ? "" : " ", placeholder),
                  OPTION_INDENT);
}

static void print_groups(const char *title, unsigned groups)
{
    printf("\n%s:\n", title);
    for (int g = 0; g < GROUP_COUNT; g++)
        for (const gf_param *param = group_params[g]; groups & 1u << g && param->name; param++)
            print_param(param);
}

void print_overview(void)
{
    puts("Usage: gpufilter OPERATION [OPTIONS] IN OUT\n"
         "       gpufilter COMMAND [OPTIONS] ARGUMENTS...\n\n"
         "Filters images on the CPU or a GPU, with the same pixels on both.\n\nOperations:");
    for (const gf_op *const *op = gf_ops; *op; op++)
        printf("  %-11s %s\n", (*op)->name, (*op)->summary);
    puts("\nCommands:");
    for (const command *const *known = commands; *known; known++)
        printf("  %-11s %s\n", (*known)->name, (*known)->summary);
    print_groups("Options of every operation", 1u << GENERAL | operation_command.groups);
    puts("\nIN or OUT may be - for a pipe. The exit status is 0 when done, 1 when images\n"
         "differ, and 2 on an error. 'gpufilter help NAME' tells more.");
}

static void print_operation(const gf_op *op)
{
    const int second = gf_second_input_param(op);
    if (op->params) {
        puts("\nOptions:");
        for (const gf_param *param = op->params + op->generates; param->name; param++)
            print_param(param);
    }
    printf("\nExample:\n  gpufilter %s %s%s%s%sout.png\n", op->name, op->examples[0],
           *op->examples[0] ? " " : "", op->generates ? "" : "in.png ",
           op->params && second >= 0 && op->params[second].required ? "other.png " : "");
    puts("\n'gpufilter help' lists the options for devices and files.");
}

void print_help(const invocation *call)
{
    const gf_op *op = call->op;
    char text[64];
    printf("Usage: gpufilter %s [OPTIONS] %s\n\n%s.\n", op ? op->name : call->command->name,
           usage_arguments(call, text, sizeof text), op ? op->summary : call->command->summary);
    print_wrapped(op ? op->details : call->command->details, 0, 0);
    if (op)
        print_operation(op);
    else if (call->command->groups)
        print_groups("Options", call->command->groups);
}

static int help(invocation *call, gf_error *err)
{
    invocation topic = {0};
    if (call->count == 0)
        print_overview();
    else if (find_command(&topic, call->arguments[0], err))
        print_help(&topic);
    else
        return EXIT_ERROR;
    return EXIT_DONE;
}

const command help_command = {
    .name = "help",
    .arguments = "[NAME]",
    .summary = "Explain a command or an operation",
    .details = "Without a name, lists them all.",
    .most = 1,
    .run = help,
};
