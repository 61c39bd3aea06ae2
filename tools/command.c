#include "tools/command.h"

#include <stdio.h>

#include "core/suggest.h"

const command *const commands[] = {
    &run_command,  &batch_command, &diff_command,    &regress_command, &verify_command,
    &info_command, &stats_command, &devices_command, &help_command,    NULL,
};

bool find_command(invocation *call, const char *name, gf_error *err)
{
    gf_suggestion suggestion = {.word = name};
    call->op = gf_find_op(name);
    call->command = call->op ? &operation_command : NULL;
    for (const gf_op *const *op = gf_ops; *op; op++)
        gf_suggestion_offer(&suggestion, (*op)->name);
    for (const command *const *known = commands; *known; known++) {
        gf_suggestion_offer(&suggestion, (*known)->name);
        if (strcmp((*known)->name, name) == 0)
            call->command = *known;
    }
    if (!call->command)
        gf_error_unknown(err, "command", "", &suggestion);
    return call->command != NULL;
}

const char *usage_arguments(const invocation *call, char *text, size_t size)
{
    const gf_op *op = call->op;
    const int second = op ? gf_second_input_param(op) : -1;
    if (op && op->generates)
        snprintf(text, size, "%s OUT", op->params[0].placeholder);
    else if (second >= 0)
        snprintf(text, size, "IN [%s] OUT", op->params[second].placeholder);
    else
        snprintf(text, size, "%s", call->command->arguments);
    return text;
}

int fail_usage(const invocation *call, gf_error *err)
{
    char text[64];
    const char *name = call->op ? call->op->name : call->command->name;
    gf_error_set(err, "%s: wrong number of arguments (%d); usage: gpufilter %s [OPTIONS] %s", name,
                 call->count, name, usage_arguments(call, text, sizeof text));
    return EXIT_ERROR;
}

bool take_chain(const invocation *call, gf_chain *chain, int others, gf_error *err)
{
    if (!gf_chain_parse(chain, call->arguments[0], err))
        return false;
    if (call->count == 1 + others - gf_chain_generates(chain))
        return true;
    fail_usage(call, err);
    return false;
}
