#include "engine/chain/words.h"

#include <string.h>

#include "core/text.h"

enum { MAX_TEXT = 1 << 20 };

/* The length of a backslash and the line end that it hides, or 0. */
static int continuation(const char *text)
{
    return strncmp(text, "\\\n", 2) == 0 ? 2 : strncmp(text, "\\\r\n", 3) == 0 ? 3 : 0;
}

static const char *skip_blanks(const char *text)
{
    for (;; text += continuation(text)) {
        text += strspn(text, " \t\r\n");
        if (!continuation(text))
            return text;
    }
}

/* Copies one word without its quotes. Returns its end, or the quote that is never closed. */
static const char *copy_word(const char *text, char **out, bool *closed)
{
    const char *quote = NULL;
    for (; *text && (quote || !strchr(" \t\r\n|", *text)); text++) {
        const bool literal = quote && *quote == '\'';
        if (!literal && continuation(text)) {
            text += continuation(text) - 1;
            continue;
        }
        const bool escapes =
            *text == '\\' && text[1] && !literal && (!quote || strchr("\"\\$`", text[1]));
        text += escapes;
        if (!escapes && quote && *text == *quote)
            quote = NULL;
        else if (!escapes && !quote && (*text == '\'' || *text == '"'))
            quote = text;
        else
            *(*out)++ = *text;
    }
    *(*out)++ = '\0';
    *closed = !quote;
    return quote ? quote : text;
}

bool gf_split_words(gf_words *words, const char *text, gf_error *err)
{
    const size_t length = strlen(text);
    *words = (gf_words){0};
    if (length > MAX_TEXT)
        return gf_fail(err, "the chain is longer than 1 MiB");
    if (!(words->list = gf_alloc_zero((length + 1) * sizeof *words->list, err)) ||
        !(words->letters = gf_alloc_zero(length + 1, err)))
        return false;

    char *out = words->letters;
    for (const char *at = skip_blanks(gf_after_bom(text)); *at; at = skip_blanks(at)) {
        bool closed = true;
        words->list[words->count++] = *at == '|' ? NULL : out;
        at = *at == '|' ? at + 1 : copy_word(at, &out, &closed);
        if (!closed)
            return gf_fail(err, "the %c at column %td of the chain is never closed", *at,
                           at - text + 1);
    }
    return true;
}

void gf_words_free(gf_words *words)
{
    free(words->list);
    free(words->letters);
    *words = (gf_words){0};
}
