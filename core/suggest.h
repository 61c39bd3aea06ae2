/* Finds the name that a mistyped word most likely meant. */
#ifndef GF_CORE_SUGGEST_H
#define GF_CORE_SUGGEST_H

#include "core/error.h"

/* Set `word` and leave the rest zero, offer every known name, then read `best`: it may be NULL. */
typedef struct gf_suggestion {
    const char *word;
    const char *best;
    int distance;
} gf_suggestion;

void gf_suggestion_offer(gf_suggestion *suggestion, const char *name);

/* Sets "unknown KIND 'PREFIXword'", with the suggestion if there is one. */
void gf_error_unknown(gf_error *err, const char *kind, const char *prefix,
                      const gf_suggestion *suggestion);

#endif
