/* A command takes parsed arguments, calls the library and prints. Each has a file of its own. */
#ifndef GF_TOOLS_COMMAND_H
#define GF_TOOLS_COMMAND_H

#include "tools/options.h"

enum { EXIT_DONE = 0, EXIT_DIFFERENT = 1, EXIT_ERROR = 2 };

typedef struct command command;

typedef struct invocation {
    const command *command;
    const gf_op *op; /* if the command is an operation */
    gf_options op_options;
    gf_options groups[GROUP_COUNT];
    char **arguments;
    int count;
    char *const *typed; /* all words in their first order, ended by NULL */
} invocation;

GF_INLINE bool is_verbose(const invocation *call)
{
    return call->groups[GENERAL].values[OPT_VERBOSE].given;
}

GF_INLINE bool wants_json(const invocation *call)
{
    return call->groups[REPORTING].values[OPT_JSON].given;
}

GF_INLINE bool may_overwrite(const invocation *call)
{
    return call->groups[OVERWRITING].values[OPT_OVERWRITE].given;
}

struct command {
    const char *name, *arguments, *summary, *details;
    const char *example; /* without the program's name */
    unsigned groups;     /* a bit for each group of options that it takes */
    int fewest, most;    /* arguments */
    bool is_stage;       /* of a chain, and listed only for its help */
    bool goes_on;        /* past an argument that names no file, even an empty one */

    /* Returns the exit status. With EXIT_ERROR, any message in `err` is printed. */
    int (*run)(invocation *call, gf_error *err);
};

/* Ended by NULL. Operations share `operation_command`, which is not listed. */
extern const command *const commands[];
extern const command operation_command, run_command, batch_command, split_command, montage_command,
    join_command, diff_command, regress_command, verify_command, info_command, stats_command,
    devices_command, help_command, manual_command, completions_command, tee_command;

/* Sets `call`'s command and operation from a name. */
bool find_command(invocation *call, const char *name, gf_error *err);

/* Fails unless the arguments are as many as the command can take, and none is empty. */
bool check_arguments(const invocation *call, gf_error *err);

/* An argument such as "-resize", which other tools take for an option; or NULL. */
const char *option_with_one_minus(const invocation *call);

/* Sets an error for a wrong number of arguments, and returns false. */
bool fail_usage(const invocation *call, gf_error *err);

/* Parses the first argument as a chain. Free that even after an error. */
bool parse_chain(const invocation *call, gf_chain *chain, gf_error *err);

/* The same, where `others` must follow, less one if the chain reads no image. */
bool take_chain(const invocation *call, gf_chain *chain, int others, gf_error *err);

void print_overview(void);
void print_help(const invocation *call);

#endif
