#include "io/fs/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/memory.h"
#include "core/text.h"
#include "io/fs/globs.h"

static bool resolve(const char *path, gf_path *real)
{
    gf_path rest, next;
    gf_join(&rest, path, "");
    if (!realpath(*path == '/' ? "/" : ".", real->text))
        return false;
    char *position = NULL;
    for (const char *name = strtok_r(rest.text, "/", &position); name;
         name = strtok_r(NULL, "/", &position)) {
        if (realpath(gf_join(&next, real->text, name), real->text))
            continue;
        if (errno != ENOENT || strcmp(name, "..") == 0)
            return false;
        *real = next;
        gf_tidy_path(real->text);
    }
    return true;
}

bool gf_find_directory(const char *path, gf_path *real, struct stat *status, gf_error *err)
{
    if (!*path)
        return gf_fail(err, "the name of a directory cannot be empty");
    if (!resolve(path, real) || (stat(path, status) != 0 && errno != ENOENT))
        return gf_fail_errno(err, path);
    return !status->st_mode || S_ISDIR(status->st_mode) ||
           gf_fail(err, "%s: Not a directory", path);
}

bool gf_same_file(const char *input, const char *output)
{
    struct stat a, b;
    return input && (gf_is_standard(input) ? fstat(STDIN_FILENO, &a) : stat(input, &a)) == 0 &&
           stat(output, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Other threads and processes may be making the same one. */
static bool make_directory(const char *path, bool may_be_link, gf_error *err)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return mkdir(path, 0777) == 0 || errno == EEXIST || gf_fail_errno(err, path);
    return may_be_link || !S_ISLNK(status.st_mode) ||
           gf_fail(err, "%s is a symbolic link, and nothing is written through one", path);
}

bool gf_make_directories(char *path, char *from, bool may_be_links, gf_error *err)
{
    for (char *slash = strchr(from, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const bool ok = make_directory(path, may_be_links, err);
        *slash = '/';
        if (!ok)
            return false;
    }
    return true;
}

static bool is_directory(DIR *directory, const struct dirent *item)
{
    struct stat status;
    if (item->d_type != DT_UNKNOWN)
        return item->d_type == DT_DIR;
    return fstatat(dirfd(directory), item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode);
}

bool gf_is_reserved_path(const char *path)
{
    static const char *const names[] = {".git", ".hg", ".svn", ".dvc"};
    for (int i = 0; i < GF_COUNT(names); i++)
        if (gf_has_component(path, names[i]))
            return true;
    return strncmp(path, "._", 2) == 0 || strstr(path, "/._");
}

/* `waiting` holds the paths of the directories still to read, each ended by a slash and a NUL. */
static bool take(const gf_walk *walk, const char *input, bool directory, gf_buffer *waiting,
                 gf_error *err)
{
    if (gf_is_reserved_path(input) || walk->hides(walk->arg, input))
        return true;
    if (!directory)
        return !gf_globs_select(walk->include, walk->exclude, input) ||
               walk->found(walk->arg, input, NULL, err);

    const size_t start = waiting->size;
    if (!gf_buffer_append(waiting, input, strlen(input), err) ||
        !gf_buffer_append(waiting, "/", 2, err))
        return false;
    if (gf_globs_match(walk->exclude, (const char *)waiting->data + start))
        waiting->size = start;
    return true;
}

static bool unreadable(const gf_walk *walk, const char *name, const char *path, gf_error *err)
{
    gf_error cause;
    gf_error_errno(*name ? &cause : err, path);
    return *name && walk->found(walk->arg, name, &cause, err);
}

static bool read_directory(const gf_walk *walk, const char *name, gf_buffer *waiting, gf_error *err)
{
    gf_path path, input;
    DIR *directory = opendir(gf_join(&path, walk->root, name));
    if (!directory)
        return unreadable(walk, name, path.text, err);
    bool ok = true;
    while (ok) {
        errno = 0;
        const struct dirent *item = readdir(directory);
        if (!item) {
            ok = errno == 0 || unreadable(walk, name, path.text, err);
            break;
        }
        if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0)
            ok = take(walk, gf_join(&input, name, item->d_name), is_directory(directory, item),
                      waiting, err);
    }
    closedir(directory);
    return ok;
}

bool gf_walk_tree(const gf_walk *walk, gf_error *err)
{
    gf_buffer waiting = {0};
    bool ok = read_directory(walk, "", &waiting, err);
    for (size_t next = 0; ok && next < waiting.size;) {
        gf_path name; /* a copy, since the buffer moves as it grows */
        const char *text = (const char *)waiting.data + next;
        next += strlen(text) + 1;
        ok = read_directory(walk, gf_join(&name, text, ""), &waiting, err);
    }
    gf_buffer_free(&waiting);
    return ok;
}

static bool is_called(const gf_format *format, const char *name)
{
    return format && strcmp(format->name, name) == 0;
}

const gf_format *gf_format_of_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    uint8_t head[GF_SIGNATURE_BYTES];
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    const ssize_t size = read(fd, head, sizeof head);
    close(fd);
    return size > 0 ? gf_format_of_content(head, size) : NULL;
}

/* For a file without an image's extension. Cameras' raw files begin as TIFF files do. */
static const gf_format *unannounced_format(const char *path)
{
    const gf_format *format = gf_format_of_file(path);
    const bool maybe_raw = is_called(format, "tiff") && strchr(gf_base_name(path), '.');
    return format && format->decoder && !maybe_raw ? format : NULL;
}

const gf_format *gf_image_format(const char *path)
{
    const gf_format *announced = gf_format_of_extension(path);
    const gf_format *format = announced ? announced : unannounced_format(path);
    return is_called(format, "pdf") || is_called(format, "svg") ? NULL : format;
}
