#include "engine/batch/roots.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/output.h"

/* The real path that a directory has, or will have once it is made. */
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

static bool find_directory(const char *path, gf_path *real, struct stat *status, gf_error *err)
{
    if (!*path)
        return gf_fail(err, "the name of a directory cannot be empty");
    if (!resolve(path, real) || (stat(path, status) != 0 && errno != ENOENT))
        return gf_fail_errno(err, path);
    return !status->st_mode || S_ISDIR(status->st_mode) ||
           gf_fail(err, "%s: Not a directory", path);
}

bool gf_roots_find(gf_roots *roots, const char *source, const char *destination, gf_error *err)
{
    *roots = (gf_roots){.source = source, .destination = destination};
    struct stat from = {0}, to = {0};
    if (!find_directory(source, &roots->real_source, &from, err) ||
        !find_directory(destination, &roots->real_destination, &to, err))
        return false;
    if (!from.st_mode)
        return gf_fail(err, "%s: No such file or directory", source);
    roots->same = from.st_dev == to.st_dev && from.st_ino == to.st_ino;
    if (!roots->same) {
        roots->inner_source = gf_below(roots->real_destination.text, roots->real_source.text);
        roots->inner_destination = gf_below(roots->real_source.text, roots->real_destination.text);
    }
    return true;
}

bool gf_roots_hide(const gf_roots *roots, const char *input)
{
    return (roots->inner_destination && gf_below(roots->inner_destination, input)) ||
           gf_has_component(input, GF_RECORDS_DIRECTORY) ||
           gf_is_draft_name(gf_base_name(input), NULL);
}

/* Other shards may be making the same one. */
static bool make_directory(const char *path, bool may_be_link, gf_error *err)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return mkdir(path, 0777) == 0 || errno == EEXIST || gf_fail_errno(err, path);
    return may_be_link || !S_ISLNK(status.st_mode) ||
           gf_fail(err, "%s is a symbolic link, and a batch writes through none", path);
}

/* Makes each directory whose name ends at a slash after `from`. */
static bool make_directories(char *path, char *from, bool may_be_links, gf_error *err)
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

bool gf_make_destination(const gf_roots *roots, gf_error *err)
{
    gf_path path;
    gf_join(&path, roots->destination, GF_RECORDS_DIRECTORY "/");
    return make_directories(path.text, path.text + 1, true, err);
}

bool gf_make_way(const gf_roots *roots, const char *output, gf_error *err)
{
    gf_path path;
    const size_t length = strlen(gf_join(&path, roots->destination, output));
    if (length >= PATH_MAX)
        return gf_fail(err, "its output's path would be too long");
    if (roots->inner_source && gf_below(roots->inner_source, output))
        return gf_fail(err, "%s would be inside the source", path.text);
    if (!make_directories(path.text, path.text + length - strlen(output), false, err))
        return false;

    struct stat status;
    if (lstat(path.text, &status) != 0 || S_ISREG(status.st_mode))
        return true;
    return gf_fail(err, "%s is in the way: it is %s", path.text,
                   S_ISLNK(status.st_mode) ? "a symbolic link" : "not a regular file");
}
