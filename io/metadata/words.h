/* The text of metadata: lists of names, and markup. */
#ifndef GF_IO_METADATA_WORDS_H
#define GF_IO_METADATA_WORDS_H

#include <string.h>

#include "core/memory.h"

/* Whether `word` is one of those in `list`, which have a blank between them. */
static inline bool gf_has_word(const char *list, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = list; length > 0 && (at = strstr(at, word)); at += length)
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static inline bool gf_append_text(gf_buffer *out, const char *text, gf_error *err)
{
    return gf_buffer_append(out, text, strlen(text), err);
}

#endif
