/* The command that accepts what a reviewer has marked. It reads the list from standard input. */
#ifndef GF_TOOLS_SUITE_ACCEPT_COMMAND_H
#define GF_TOOLS_SUITE_ACCEPT_COMMAND_H

#include "tools/command.h"

/*
 * One line of printable text for sh, bash, zsh or fish, with those of the call's options that
 * choose images or judge them. The caller frees it.
 */
char *make_accept_command(const invocation *call, bool pruning, gf_error *err);

#endif
