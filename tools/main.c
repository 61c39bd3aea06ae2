#include "engine/chain/arguments.h"
#include "tools/process.h"
#include "tools/text.h"
#include "tools/topic.h"

/* The option of this name that any command or operation has, or NULL. */
static const gf_param *find_anywhere(const char *name)
{
    topic t;
    for (int i = 0; topic_at(i, &t); i++) {
        const option_list list = list_options(t.op, t.groups);
        for (const gf_param *const *param = list.items; *param; param++)
            if (strcmp((*param)->name, name) == 0)
                return *param;
    }
    return NULL;
}

/* An unknown option leaves a command's name alone, so that the option is what gets blamed. */
static bool takes_as_value(const char *option, const char *next)
{
    if (strchr(option, '='))
        return false;
    const gf_param *param = find_anywhere(option + 2);
    return param ? param->type != GF_PARAM_FLAG
                 : !find_command(&(invocation){0}, next, &(gf_error){0});
}

/* The first word that is neither an option nor an option's value, or NULL. */
static const char *command_word(char **words, int count)
{
    for (int i = 0; i < count; i++) {
        const char *word = words[i];
        const bool last = i + 1 == count;
        if (strcmp(word, "--") == 0)
            return last ? NULL : words[i + 1];
        if (gf_is_option(word))
            i += !last && takes_as_value(word, words[i + 1]);
        else if (gf_short_option(word))
            i += find_anywhere(gf_short_option(word))->type != GF_PARAM_FLAG;
        else
            return word;
    }
    return NULL;
}

static bool parse(invocation *call, char **words, int count, gf_error *err)
{
    const char *name = command_word(words, count);
    if (name && !find_command(call, name, err))
        return false;

    gf_options *tables[GROUP_COUNT + 2] = {&call->op_options};
    gf_options_init(&call->op_options, call->op ? call->op->params : NULL);
    for (int g = 0, used = 1; g < GROUP_COUNT; g++) {
        gf_options_init(&call->groups[g], group_params[g]);
        if (g == GENERAL || !name || call->command->groups & 1u << g)
            tables[used++] = &call->groups[g];
    }
    const int arguments = gf_parse_arguments(words, count, tables, err);
    if (arguments < 0 && name)
        gf_blame_options(name, err);
    call->arguments = words + 1;
    call->count = arguments - 1;
    return arguments >= 0;
}

static int dispatch(char *const *typed, char **words, int count, gf_error *err)
{
    invocation call = {.typed = typed};
    if (!parse(&call, words, count, err))
        return EXIT_ERROR;

    const gf_value *general = call.groups[GENERAL].values;
    if (general[OPT_VERSION].given) {
        puts("gpufilter " GF_VERSION);
    } else if (general[OPT_HELP].given) {
        call.command ? print_help(&call) : print_overview();
    } else if (!call.command) {
        gf_error_set(err, "no command was given; see 'gpufilter help'");
        return EXIT_ERROR;
    } else if (!check_arguments(&call, err)) {
        return EXIT_ERROR;
    } else {
        const int status = call.command->run(&call, err);
        if (status == EXIT_ERROR && gf_is_option(err->text)) /* one that the command parses */
            gf_blame_options(call.op ? call.op->name : call.command->name, err);
        return status;
    }
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    prepare_streams();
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
