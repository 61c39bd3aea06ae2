/* Help, made from the tables of commands, operations and options. */
#include <stdio.h>

#include "tools/topic.h"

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

static void print_options(const char *title, const gf_op *op, unsigned groups)
{
    const option_list list = list_options(op, groups);
    if (list.items[0])
        printf("\n%s:\n", title);
    for (const gf_param *const *param = list.items; *param; param++) {
        const char *placeholder = placeholder_of(*param);
        char text[1024];
        explain_option(*param, text, sizeof text);
        print_wrapped(text,
                      printf("  --%s%s%s", (*param)->name, *placeholder ? " " : "", placeholder),
                      OPTION_INDENT);
    }
}

static void print_topics(const char *title, bool operations, bool in_chains)
{
    printf("\n%s:\n", title);
    topic t;
    for (int i = 0; topic_at(i, &t); i++)
        if ((t.op != NULL) == operations && t.in_chains == in_chains)
            printf("  %-11s %s\n", t.name, t.summary);
}

void print_overview(void)
{
    puts("Usage: gpufilter OPERATION [OPTIONS] IN OUT\n"
         "       gpufilter OPERATION [OPTIONS] IN... -o DIR\n"
         "       gpufilter COMMAND [OPTIONS] ARGUMENTS...\n\n"
         "Filters images on the CPU or a GPU, with the same pixels on both.");
    print_topics("Operations", true, true);
    print_topics("Commands", false, false);
    print_topics("Only in a chain", false, true);
    print_options("Options of every operation", NULL, 1u << GENERAL | operation_command.groups);
    puts("\nIN or OUT may be - for a pipe. The exit status is 0 when done, 1 when images\n"
         "differ, and 2 on an error. 'gpufilter help NAME' tells more.");
}

void print_help(const invocation *call)
{
    const topic t = topic_of(call->command, call->op);
    printf("Usage: gpufilter %s\n\n%s.\n", t.usage, t.summary);
    print_wrapped(t.details, 0, 0);
    print_options("Options", t.op, t.op ? 0 : t.groups);
    printf("\nExample:\n  gpufilter %s\n", t.example);
    if (t.op)
        puts("\n'gpufilter help' lists the options for devices and files.");
}

static int help(invocation *call, gf_error *err)
{
    invocation asked = {0};
    if (call->count == 0)
        print_overview();
    else if (find_command(&asked, call->arguments[0], err))
        print_help(&asked);
    else
        return EXIT_ERROR;
    return EXIT_DONE;
}

const command help_command = {
    .name = "help",
    .arguments = "[NAME]",
    .summary = "Explain a command or an operation",
    .details = "Without a name, lists them all.",
    .example = "help sobel",
    .most = 1,
    .run = help,
};
