/*
 * A glob's key is its longest run of literal components, which may be empty. A path that it matches
 * has the same run, so only the path's runs need be looked up.
 */
#include "workflows/regress/glob_index.h"

#include "core/hash.h"
#include "io/fs/globs.h"

typedef struct entry {
    uint64_t key; /* hashed */
    const char *glob;
    int number;
} entry;

static bool is_literal(const char *component, size_t length)
{
    const bool dot = length == 1 && *component == '.';
    return length > 0 && !dot && strcspn(component, "/*?[\\") == length;
}

bool gf_glob_index_add(gf_glob_index *index, const char *glob, int number, gf_error *err)
{
    const char *key = glob, *run = glob;
    size_t length = 0;
    for (const char *at = glob, *end; *at; at = end + (*end == '/')) {
        end = strchrnul(at, '/');
        if (!is_literal(at, end - at)) {
            run = end + 1;
        } else if ((size_t)(end - run) > length) {
            key = run;
            length = end - run;
        }
    }
    index->longest_key = GF_MAX(index->longest_key, length);
    const entry e = {gf_hash_add(GF_HASH_START, key, length), glob, number};
    return gf_buffer_append(&index->entries, &e, sizeof e, err);
}

static int by_key(const void *p, const void *q)
{
    const uint64_t a = ((const entry *)p)->key, b = ((const entry *)q)->key;
    return (a > b) - (a < b);
}

void gf_glob_index_sort(gf_glob_index *index)
{
    if (index->entries.size > 0)
        qsort(index->entries.data, index->entries.size / sizeof(entry), sizeof(entry), by_key);
}

static void try_key(const gf_glob_index *index, uint64_t key, const char *path, bool *matched)
{
    const entry *entries = (const entry *)index->entries.data;
    const size_t count = index->entries.size / sizeof *entries;
    size_t first = 0;
    for (size_t end = count; first < end;) {
        const size_t middle = (first + end) / 2;
        if (entries[middle].key < key)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < count && entries[i].key == key; i++)
        matched[entries[i].number] |= gf_globs_match((const char *[]){entries[i].glob, NULL}, path);
}

void gf_glob_index_match(const gf_glob_index *index, const char *path, bool *matched)
{
    try_key(index, GF_HASH_START, path, matched);
    for (const char *run = path; *run; run++) {
        if (run > path && run[-1] != '/')
            continue;
        uint64_t key = GF_HASH_START;
        for (size_t i = 0; run[i] && i < index->longest_key; i++) {
            key = gf_hash_add(key, run + i, 1);
            if (run[i + 1] == '/' || !run[i + 1])
                try_key(index, key, path, matched);
        }
    }
}

void gf_glob_index_free(gf_glob_index *index)
{
    gf_buffer_free(&index->entries);
}
