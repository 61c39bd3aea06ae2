/* tools/main.c for the commands that are in the module. */
#include <stdio.h>

#include "engine/chain/arguments.h"
#include "tools/command.h"
#include "tools/process.h"
#include "tools/text.h"

static const command *const offered[] = {&diff_command, &regress_command};

static bool find_offered(invocation *call, const char *name, gf_error *err)
{
    for (int i = 0; i < GF_COUNT(offered); i++)
        if (strcmp(offered[i]->name, name) == 0)
            call->command = offered[i];
    return call->command || gf_fail(err, "this machine has the WebAssembly build, where the first "
                                         "word must be diff or regress");
}

static bool parse(invocation *call, char **words, int count, gf_error *err)
{
    if (!find_offered(call, count > 0 ? words[0] : "", err))
        return false;
    gf_options *tables[GROUP_COUNT + 1] = {0};
    for (int g = 0, used = 0; g < GROUP_COUNT; g++) {
        gf_options_init(&call->groups[g], group_params[g]);
        if (g == GENERAL || call->command->groups & 1u << g)
            tables[used++] = &call->groups[g];
    }
    call->arguments = words + 1;
    call->count = gf_parse_arguments(words + 1, count - 1, tables, err);
    if (call->count < 0)
        gf_blame_options(call->command->name, err);
    return call->count >= 0;
}

static int dispatch(char *const *typed, char **words, int count, gf_error *err)
{
    if (count == 1 && strcmp(words[0], "--version") == 0) {
        puts("gpufilter " GF_VERSION " (WebAssembly)");
        return EXIT_DONE;
    }
    invocation call = {.typed = typed};
    if (!parse(&call, words, count, err))
        return EXIT_ERROR;
    if (call.groups[GENERAL].values[OPT_HELP].given) {
        print_help(&call);
        return EXIT_DONE;
    }
    const int status = check_arguments(&call, err) ? call.command->run(&call, err) : EXIT_ERROR;
    if (status == EXIT_ERROR && gf_is_option(err->text))
        gf_blame_options(call.command->name, err);
    return status;
}

int main(int argc, char **argv)
{
    gf_error err = {0};
    char **words = gf_alloc_zero(argc * sizeof *words, &err); /* parsing reorders them */
    int status =
        words ? dispatch(argv + 1, memcpy(words, argv + 1, argc * sizeof *words), argc - 1, &err)
              : EXIT_ERROR;
    free(words);
    if (!flush_output() && status != EXIT_ERROR) {
        gf_error_errno(&err, "standard output");
        status = EXIT_ERROR;
    }
    if (status == EXIT_ERROR && err.text[0])
        say("%s", err.text);
    return status;
}
