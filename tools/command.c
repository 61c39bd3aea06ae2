#include "tools/command.h"

#include <ctype.h>

#include "core/suggest.h"
#include "engine/chain/synonyms.h"
#include "tools/hints.h"
#include "tools/topic.h"

const command *const commands[] = {
    &tee_command,     &run_command,    &batch_command,       &split_command,
    &montage_command, &join_command,   &diff_command,        &regress_command,
    &verify_command,  &info_command,   &stats_command,       &devices_command,
    &help_command,    &manual_command, &completions_command, NULL,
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
    if (call->command)
        return true;
    gf_suggest_synonym(&suggestion, true);
    gf_error_unknown(err, "command", "", &suggestion);
    return false;
}

const char *option_with_one_minus(const invocation *call)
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
    gf_error_set(err, "%s: wrong number of arguments (%d); usage: gpufilter %s", t.name,
                 call->count, t.usage);
    explain_several_inputs(call, err);
    return false;
}

bool check_arguments(const invocation *call, gf_error *err)
{
    if (call->count < call->command->fewest || call->count > call->command->most)
        return fail_usage(call, err);
    for (int i = 0; !call->command->goes_on && i < call->count; i++) {
        if (!*call->arguments[i]) { /* as from a shell's variable that is not set */
            const topic t = topic_of(call->command, call->op);
            return gf_fail(err, "%s: argument %d cannot be empty; usage: gpufilter %s", t.name,
                           i + 1, t.usage);
        }
    }
    return true;
}

bool parse_chain(const invocation *call, gf_chain *chain, gf_error *err)
{
    if (gf_chain_parse_with_tees(chain, call->arguments[0], err))
        return true;
    explain_options_in_chain(call, err);
    return false;
}

bool take_chain(const invocation *call, gf_chain *chain, int others, gf_error *err)
{
    if (!parse_chain(call, chain, err))
        return false;
    const bool generates = gf_chain_generates(chain);
    if (generates && call->count == 1 + others)
        return gf_fail(err, "%s: %s reads no image, so leave out IN", call->command->name,
                       chain->operations->op->name);
    return call->count == 1 + others - generates || fail_usage(call, err);
}
