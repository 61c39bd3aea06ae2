/* What ImageMagick, libvips and others call our operations and commands. */
#ifndef GF_ENGINE_CHAIN_SYNONYMS_H
#define GF_ENGINE_CHAIN_SYNONYMS_H

#include "core/suggest.h"

/* If the word is one of their names, ours replaces any suggestion that is only spelt alike. */
void gf_suggest_synonym(gf_suggestion *suggestion, bool commands_too);

#endif
