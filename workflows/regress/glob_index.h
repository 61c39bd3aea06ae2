/* Finds which of many globs match a path, without trying those whose literal names it lacks. */
#ifndef GF_WORKFLOWS_REGRESS_GLOB_INDEX_H
#define GF_WORKFLOWS_REGRESS_GLOB_INDEX_H

#include "core/memory.h"

/* All zero is empty. */
typedef struct gf_glob_index {
    gf_buffer entries;
    size_t longest_key;
} gf_glob_index;

/* The glob is borrowed. Several may have one number. */
bool gf_glob_index_add(gf_glob_index *index, const char *glob, int number, gf_error *err);

/* Between the last addition and the first match. */
void gf_glob_index_sort(gf_glob_index *index);

/* Sets `matched[number]` for every glob that matches. Any number of threads may do this at once. */
void gf_glob_index_match(const gf_glob_index *index, const char *path, bool *matched);

void gf_glob_index_free(gf_glob_index *index);

#endif
