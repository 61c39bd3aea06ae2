#include "workflows/batch/roots.h"

#include <string.h>
#include <sys/stat.h>

#include "io/fs/output.h"
#include "io/fs/tree.h"

bool gf_roots_find(gf_roots *roots, const char *source, const char *destination, gf_error *err)
{
    *roots = (gf_roots){.source = source, .destination = destination};
    struct stat from = {0}, to = {0};
    if (!gf_find_directory(source, &roots->real_source, &from, err) ||
        !gf_find_directory(destination, &roots->real_destination, &to, err))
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

bool gf_make_destination(const gf_roots *roots, gf_error *err)
{
    gf_path path;
    gf_join(&path, roots->destination, GF_RECORDS_DIRECTORY "/");
    return gf_make_directories(path.text, path.text + 1, true, err);
}

static bool prepare_way(const gf_roots *roots, const char *output, bool make, gf_error *err)
{
    gf_path path;
    const size_t length = strlen(gf_join(&path, roots->destination, output));
    if (length >= PATH_MAX)
        return gf_fail(err, "its output's path would be too long");
    if (roots->inner_source && gf_below(roots->inner_source, output))
        return gf_fail(err, "%s would be inside the source", path.text);
    if (make && !gf_make_directories(path.text, path.text + length - strlen(output), false, err))
        return false;

    struct stat status;
    if (lstat(path.text, &status) != 0 || S_ISREG(status.st_mode))
        return true;
    return gf_fail(err, "%s is in the way: it is %s", path.text,
                   S_ISLNK(status.st_mode) ? "a symbolic link" : "not a regular file");
}

bool gf_check_way(const gf_roots *roots, const char *output, gf_error *err)
{
    return prepare_way(roots, output, false, err);
}

bool gf_make_way(const gf_roots *roots, const char *output, gf_error *err)
{
    return prepare_way(roots, output, true, err);
}
