/* Splits the text of a chain as a shell would: quotes, backslashes and |, but no expansions. */
#ifndef GF_ENGINE_CHAIN_WORDS_H
#define GF_ENGINE_CHAIN_WORDS_H

#include "core/error.h"

typedef struct gf_words {
    char **list; /* NULL where there was an unquoted | */
    int count;
    char *letters;
} gf_words;

/* Errors point at the column. Free the words even after one. */
bool gf_split_words(gf_words *words, const char *text, gf_error *err);
void gf_words_free(gf_words *words);

#endif
