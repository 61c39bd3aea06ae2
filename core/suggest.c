#include "core/suggest.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST = 32 };

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours, whatever the case. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[LONGEST + 1][LONGEST + 1];
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = GF_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = GF_MIN(best, cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                best = GF_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void gf_suggestion_offer(gf_suggestion *suggestion, const char *name)
{
    const int typed = (int)strnlen(suggestion->word, LONGEST), known = (int)strnlen(name, LONGEST);
    const bool abbreviated = typed >= 3 && strncasecmp(suggestion->word, name, typed) == 0;
    const int distance = abbreviated ? 1 : edit_distance(suggestion->word, typed, name, known);
    if (distance <= (known + 2) / 3 && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}

void gf_error_unknown(gf_error *err, const char *kind, const char *prefix,
                      const gf_suggestion *suggestion)
{
    if (suggestion->best)
        gf_error_set(err, "unknown %s '%s%.100s'; did you mean '%s%s'?", kind, prefix,
                     suggestion->word, prefix, suggestion->best);
    else
        gf_error_set(err, "unknown %s '%s%.100s'; see 'gpufilter help'", kind, prefix,
                     suggestion->word);
}
