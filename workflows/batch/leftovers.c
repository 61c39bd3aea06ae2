/*
 * A killed run leaves drafts where the file system has no unnamed files. A draft's name tells
 * whose it is, so a shard clears its own and leaves those that other shards are writing.
 */
#include <dirent.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "io/fs/output.h"
#include "workflows/batch/state.h"

enum { ABANDONED_SECONDS = 24 * 60 * 60 }; /* a draft this old is cleared whoever owns it */

static bool is_leftover(int directory, const char *name, const gf_entry *first, const gf_entry *end)
{
    if (!gf_is_draft_name(name, NULL))
        return false;
    for (const gf_entry *entry = first; entry < end; entry++)
        if (entry->output && gf_is_draft_name(name, gf_base_name(entry->output)))
            return true;
    struct stat status;
    return fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           time(NULL) - status.st_mtime > ABANDONED_SECONDS;
}

/* The entries' outputs are all in one directory. */
static void clear_directory(const gf_batch_state *s, const gf_entry *first, const gf_entry *end)
{
    gf_path path;
    gf_join(&path, s->roots.destination, first->output);
    path.text[gf_base_name(path.text) - path.text] = '\0';
    DIR *directory = opendir(path.text);
    if (!directory)
        return;
    for (const struct dirent *item; (item = readdir(directory));)
        if (is_leftover(dirfd(directory), item->d_name, first, end))
            unlinkat(dirfd(directory), item->d_name, 0);
    closedir(directory);
}

static bool side_by_side(const char *a, const char *b)
{
    const ptrdiff_t length = gf_base_name(a) - a;
    return gf_base_name(b) - b == length && memcmp(a, b, length) == 0;
}

void gf_clear_leftovers(const gf_batch_state *s)
{
    for (int first = 0, end; first < s->count; first = end) {
        const gf_entry *entries = s->entries;
        end = first + 1;
        if (!entries[first].output)
            continue;
        while (end < s->count &&
               (!entries[end].output || side_by_side(entries[first].output, entries[end].output)))
            end++;
        clear_directory(s, entries + first, entries + end);
    }
}
