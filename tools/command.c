#include "tools/command.h"

#include "core/suggest.h"
#include "tools/topic.h"

const command *const commands[] = {
    &run_command,    &batch_command,  &diff_command,        &regress_command,
    &verify_command, &info_command,   &stats_command,       &devices_command,
    &help_command,   &manual_command, &completions_command, NULL,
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

int fail_usage(const invocation *call, gf_error *err)
{
    const topic t = topic_of(call->command, call->op);
    gf_error_set(err, "%s: wrong number of arguments (%d); usage: gpufilter %s", t.name,
                 call->count, t.usage);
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
