/* Finds a batch's files by walking the source. Links to directories are not followed. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#include "core/memory.h"
#include "engine/batch/globs.h"
#include "engine/batch/state.h"

static bool is_directory(DIR *directory, const struct dirent *item)
{
    struct stat status;
    if (item->d_type != DT_UNKNOWN)
        return item->d_type == DT_DIR;
    return fstatat(dirfd(directory), item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode);
}

/* `waiting` holds the paths of the directories still to read, each ended by a slash and a NUL. */
static bool take(gf_batch_state *s, const char *input, bool directory, gf_buffer *waiting,
                 gf_error *err)
{
    const gf_batch *batch = s->batch;
    if (gf_roots_hide(&s->roots, input))
        return true;
    if (!directory)
        return !gf_globs_select(batch->include, batch->exclude, input) ||
               gf_entry_add(s, input, err);

    const size_t start = waiting->size;
    if (!gf_buffer_append(waiting, input, strlen(input), err) ||
        !gf_buffer_append(waiting, "/", 2, err))
        return false;
    if (gf_globs_match(batch->exclude, (const char *)waiting->data + start))
        waiting->size = start;
    return true;
}

/* A directory that cannot be read is a failure like a file's, unless it is the source itself. */
static bool unreadable(gf_batch_state *s, const char *name, const char *path, gf_error *err)
{
    gf_error_errno(err, path);
    gf_entry *entry = *name ? gf_entry_add(s, name, err) : NULL;
    if (entry)
        gf_entry_fail(entry, err);
    return entry != NULL;
}

static bool read_directory(gf_batch_state *s, const char *name, gf_buffer *waiting, gf_error *err)
{
    gf_path path, input;
    DIR *directory = opendir(gf_join(&path, s->roots.source, name));
    if (!directory)
        return unreadable(s, name, path.text, err);
    bool ok = true;
    while (ok) {
        errno = 0;
        const struct dirent *item = readdir(directory);
        if (!item) {
            ok = errno == 0 || unreadable(s, name, path.text, err);
            break;
        }
        if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0)
            ok = take(s, gf_join(&input, name, item->d_name), is_directory(directory, item),
                      waiting, err);
    }
    closedir(directory);
    return ok;
}

bool gf_walk_source(gf_batch_state *s, gf_error *err)
{
    gf_buffer waiting = {0};
    bool ok = read_directory(s, "", &waiting, err);
    for (size_t next = 0; ok && next < waiting.size;) {
        gf_path name; /* a copy, since the buffer moves as it grows */
        const char *text = (const char *)waiting.data + next;
        next += strlen(text) + 1;
        ok = read_directory(s, gf_join(&name, text, ""), &waiting, err);
    }
    gf_buffer_free(&waiting);
    return ok;
}
