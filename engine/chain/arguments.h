/* The grammar that a command line and a stage of a chain share. */
#ifndef GF_ENGINE_CHAIN_ARGUMENTS_H
#define GF_ENGINE_CHAIN_ARGUMENTS_H

#include "core/param.h"

/* "--NAME" or "--NAME=VALUE". A word with a single minus is an argument or a value. */
bool gf_is_option(const char *word);

/* The name of the option that "-v", "-h", "-0" or "-o" is short for; NULL for any other word. */
const char *gf_short_option(const char *word);

/*
 * Gives each option among `words` to every table that has it, and moves the other words, the
 * arguments, to the front. Options go anywhere, and "--" ends them. `tables` ends with NULL.
 * Returns the number of arguments, or -1.
 */
int gf_parse_arguments(char **words, int count, gf_options *const *tables, gf_error *err);

/* The option, not yet given, whose name was most likely left out before this value; or NULL. */
const gf_param *gf_param_for_value(const gf_options *options, const char *word);

/* Tells a mistake in options under a command's name, and points to its help. Returns false. */
bool gf_blame_options(const char *name, gf_error *err);

#endif
