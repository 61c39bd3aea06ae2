/*
 * A shell's completions are a table made from ours, and then the code in tools/shells/ that reads
 * it. A row is `WHO WHAT VALUES HELP`, with tabs between:
 *   WHO     a command, or @ for what may come before one; @N for group N, which an `includes` adds
 *   WHAT    --option, `name` for the command itself, `includes`, or `first` for its first argument
 *   VALUES  words to offer, or else :flag, :files, :directories or :nothing
 */
#include <stdio.h>

#include "io/format.h"
#include "tools/topic.h"

extern const char shell_bash[], shell_zsh[], shell_fish[];

typedef struct shell {
    const char *name;
    const char *start, *end; /* around the table, whose rows are each in single quotes */
    const char *after_row;
    const char *code;
} shell;

static const shell shells[] = {
    {"bash", "_gpufilter_table=(\n", ")\n", "\n", shell_bash},
    {"zsh", "#compdef gpufilter\ntypeset -ga _gpufilter_table\n_gpufilter_table=(\n", ")\n", "\n",
     shell_zsh},
    {"fish", "set -g __gpufilter_table \\\n", "\n", " \\\n", shell_fish},
};

static void print_names(bool commands_too)
{
    topic t;
    for (int i = 0; topic_at(i, &t) && (t.in_chains || commands_too); i++)
        printf("%s ", t.name);
}

static void print_formats(void)
{
    const gf_format *format;
    for (int i = 0; (format = gf_format_at(i)); i++)
        if (format->encoder)
            printf("%s ", format->name);
}

static void print_values(const gf_param *param)
{
    const char *placeholder = placeholder_of(param);
    if (param->type == GF_PARAM_FLAG)
        fputs(":flag", stdout);
    else if (param->type == GF_PARAM_CHOICE)
        for (const char *const *choice = param->choices; *choice; choice++)
            printf("%s ", *choice);
    else if (strcmp(param->name, "device") == 0)
        fputs("auto cpu cuda ref", stdout);
    else if (strcmp(param->name, "format") == 0)
        print_formats();
    else if (param->type == GF_PARAM_IMAGE || strcmp(placeholder, "FILE") == 0 ||
             strcmp(placeholder, "LIST") == 0)
        fputs(":files", stdout);
    else
        fputs(strcmp(placeholder, "DIR") == 0 ? ":directories" : ":nothing", stdout);
}

/* With the first sentence of `help`. The shells differ on quotes and backslashes within quotes,
 * but not on what stands between two quoted parts. */
static void end_row(const shell *sh, const char *help)
{
    putchar('\t');
    for (; *help && !(help[0] == '.' && (help[1] == ' ' || !help[1])); help++)
        strchr("'\\", *help) ? printf("'\\%c'", *help) : putchar(*help);
    printf("'%s", sh->after_row);
}

static void print_options(const shell *sh, const char *who, option_list list)
{
    for (const gf_param *const *param = list.items; *param; param++) {
        printf("'%s\t--%s\t", who, (*param)->name);
        print_values(*param);
        end_row(sh, (*param)->help);
    }
}

static void print_first_argument(const topic *t)
{
    if (strncmp(t->arguments, "CHAIN", 5) == 0 || strcmp(t->arguments, "[NAME]") == 0)
        print_names(t->arguments[0] == '[');
    else if (strcmp(t->arguments, "SHELL") == 0)
        for (int i = 0; i < GF_COUNT(shells); i++)
            printf("%s ", shells[i].name);
    else
        fputs(!*t->arguments || (t->op && t->op->generates) ? ":nothing" : ":files", stdout);
}

static void print_includes(const shell *sh, const char *who, unsigned groups)
{
    printf("'%s\tincludes\t", who);
    for (int g = 0; g < GROUP_COUNT; g++)
        if (groups & 1u << g)
            printf("@%d ", g);
    end_row(sh, "");
}

static void print_table(const shell *sh)
{
    print_includes(sh, "@", operation_command.groups | 1u << GENERAL);
    topic t;
    for (int i = 0; topic_at(i, &t); i++) {
        printf("'%s\tname\t:nothing", t.name);
        end_row(sh, t.summary);
        printf("'%s\tfirst\t", t.name);
        print_first_argument(&t);
        end_row(sh, "");
        print_includes(sh, t.name, t.groups);
        print_options(sh, t.name, list_options(t.op, 0));
    }
    for (int g = 0; g < GROUP_COUNT; g++) {
        char who[8];
        snprintf(who, sizeof who, "@%d", g);
        print_options(sh, who, list_options(NULL, 1u << g));
    }
}

static int completions(invocation *call, gf_error *err)
{
    for (const shell *sh = shells; sh < shells + GF_COUNT(shells); sh++) {
        if (strcmp(call->arguments[0], sh->name) == 0) {
            fputs(sh->start, stdout);
            print_table(sh);
            printf("%s\n%s", sh->end, sh->code);
            return EXIT_DONE;
        }
    }
    gf_error_set(err, "completions: SHELL must be bash, zsh or fish, not '%.100s'",
                 call->arguments[0]);
    return EXIT_ERROR;
}

const command completions_command = {
    .name = "completions",
    .arguments = "SHELL",
    .summary = "Print a script that completes commands and options",
    .details = "SHELL is bash, zsh or fish. An installation has all three in place already; "
               "otherwise, source the script when the shell starts.",
    .example = "completions bash > gpufilter.bash",
    .fewest = 1,
    .most = 1,
    .run = completions,
};
