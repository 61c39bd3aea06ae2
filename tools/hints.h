/* Recognises habits from other tools, and shows the command that was meant. Nothing is guessed at
 * silently: each of these ends in an error. */
#ifndef GF_TOOLS_HINTS_H
#define GF_TOOLS_HINTS_H

#include "tools/command.h"

/* Fails for `resize 50% a b`, where an option's name is left out. */
bool check_bare_value(const invocation *call, gf_error *err);

/* Fails for an output such as `png8:out.png`. */
bool check_format_prefix(const invocation *call, const char *output, gf_error *err);

/* Fails for `batch gray *.png`, where files stand for the source. */
bool check_batch_of_tree(const invocation *call, gf_error *err);

/* For `montage a b out`. Sets an error, and returns false. */
bool fail_without_output(const invocation *call, gf_error *err);

/* These replace an error if they know its cause: `gray *.png`, and a command's option in a chain.
 */
void explain_several_inputs(const invocation *call, gf_error *err);
void explain_options_in_chain(const invocation *call, gf_error *err);

#endif
