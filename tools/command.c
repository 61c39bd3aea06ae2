#include "tools/command.h"

#include <ctype.h>
#include <limits.h>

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

/* Such as "-resize", which other tools take for an option. */
static const char *option_with_one_minus(const invocation *call)
{
    for (int i = 0; i < call->count; i++) {
        const char *word = call->arguments[i];
        if (word[0] == '-' && isalpha((uint8_t)word[1]) && !strpbrk(word, "./^*("))
            return word;
    }
    return NULL;
}

bool fail_usage(const invocation *call, gf_error *err)
{
    const topic t = topic_of(call->command, call->op);
    const char *stray = option_with_one_minus(call);
    if (stray)
        return gf_fail(err,
                       "%s: '%.100s' is not an option: those start with --; usage: gpufilter %s",
                       t.name, stray, t.usage);
    return gf_fail(err, "%s: wrong number of arguments (%d); usage: gpufilter %s", t.name,
                   call->count, t.usage);
}

bool check_arguments(const invocation *call, gf_error *err)
{
    if (call->count < call->command->fewest || call->count > call->command->most)
        return fail_usage(call, err);
    const bool goes_on = call->command->most == INT_MAX; /* past a file that fails */
    for (int i = 0; !goes_on && i < call->count; i++) {
        if (!*call->arguments[i]) { /* as from a shell's variable that is not set */
            const topic t = topic_of(call->command, call->op);
            return gf_fail(err, "%s: argument %d cannot be empty; usage: gpufilter %s", t.name,
                           i + 1, t.usage);
        }
    }
    return true;
}

bool take_chain(const invocation *call, gf_chain *chain, int others, gf_error *err)
{
    if (!gf_chain_parse(chain, call->arguments[0], err))
        return false;
    const bool generates = gf_chain_generates(chain);
    if (generates && call->count == 1 + others)
        return gf_fail(err, "%s: %s reads no image, so leave out IN", call->command->name,
                       chain->operations->op->name);
    return call->count == 1 + others - generates || fail_usage(call, err);
}
