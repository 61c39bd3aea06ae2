/* The manual page, made from the same tables as help. */
#include <stdio.h>

#include "tools/topic.h"

/* A line that roff shows as it is, so that it can be pasted into a shell. */
static void print_line(const char *text)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['^'] = "\\(ha", ['~'] = "\\(ti", ['`'] = "\\(ga"};
    fputs("\\&", stdout);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        *at < GF_COUNT(escapes) && escapes[*at] ? fputs(escapes[*at], stdout) : putchar(*at);
    putchar('\n');
}

static void print_entry(const char *term, const char *meaning)
{
    puts(".TP\n.B");
    print_line(term);
    print_line(meaning);
}

static void print_options(const gf_op *op, unsigned groups)
{
    const option_list list = list_options(op, groups);
    for (const gf_param *const *param = list.items; *param; param++) {
        char term[80], text[1024];
        snprintf(term, sizeof term, "--%s %s", (*param)->name, placeholder_of(*param));
        explain_option(*param, text, sizeof text);
        print_entry(term, text);
    }
}

static void print_references(unsigned groups)
{
    const option_list list = list_options(NULL, groups);
    char text[1024] = "From OPTIONS, it also takes";
    for (const gf_param *const *param = list.items; *param; param++) {
        const size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, " --%s%s", (*param)->name, param[1] ? "," : ".");
    }
    puts(".PP");
    print_line(text);
}

static void print_topic(const topic *t)
{
    const unsigned shared = operation_command.groups | 1u << GENERAL;
    char text[300];
    puts(".SS");
    print_line(t->usage);
    snprintf(text, sizeof text, "%s.", t->summary);
    print_line(text);
    print_line(t->details);
    print_options(t->op, t->groups & ~shared);
    if (!t->op)
        print_references(t->groups & shared);
    snprintf(text, sizeof text, "Example: gpufilter %s", t->example);
    puts(".PP");
    print_line(text);
}

static void print_topics(const char *heading, bool operations)
{
    printf(".SH %s\n", heading);
    topic t;
    for (int i = 0; topic_at(i, &t); i++)
        if (t.in_chains == operations)
            print_topic(&t);
}

static int manual(invocation *call, gf_error *err)
{
    (void)call, (void)err;
    puts(".TH GPUFILTER 1 \"\" \"gpufilter " GF_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\ngpufilter \\- filter and compare images on the CPU or a GPU\n"
         ".SH SYNOPSIS\n.B gpufilter\nOPERATION [OPTIONS] IN OUT\n.br\n"
         ".B gpufilter\nOPERATION [OPTIONS] IN... \\-o DIR\n.br\n"
         ".B gpufilter\nCOMMAND [OPTIONS] ARGUMENTS...\n.SH DESCRIPTION");
    print_line("The same input and options give the same pixels on every device. An input's format "
               "comes from its content, and an output's from its extension. IN or OUT may be - for "
               "a pipe. A file appears whole or not at all. Options go anywhere, as --name value "
               "or --name=value, until --.");
    print_topics("OPERATIONS", true);
    print_topics("COMMANDS", false);
    puts(".SH OPTIONS\nEvery operation takes these.");
    print_options(NULL, operation_command.groups | 1u << GENERAL);

    puts(".SH EXIT STATUS");
    print_entry("0", "Done, or the images are the same.");
    print_entry("1", "The images differ.");
    print_entry("2", "An error, which one line on standard error explains.");
    puts(".SH ENVIRONMENT");
    print_entry("GPUFILTER_DEVICE", "The default for --device.");
    puts(".SH SEE ALSO\nThe pages that are installed in share/doc/gpufilter, and\n.I gpufilter.h\n"
         "for the C library.");
    return EXIT_DONE;
}

const command manual_command = {
    .name = "manual",
    .arguments = "",
    .summary = "Print the manual page",
    .details = "It is written for man, and has all that help has.",
    .example = "manual | man -l -",
    .run = manual,
};
