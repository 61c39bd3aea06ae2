#include "io/fs/globs.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "io/fs/paths.h"

static const char *after_component(const char *path)
{
    const char *end = strchrnul(path, '/');
    return end + (*end == '/');
}

static const char *first_component(gf_path *copy, const char *path)
{
    snprintf(copy->text, sizeof copy->text, "%.*s", (int)strcspn(path, "/"), path);
    return copy->text;
}

/* A glob's component that a slash follows matches only a directory. */
static bool components_match(const char *glob, const char *path)
{
    gf_path pattern, name;
    return (!strchr(glob, '/') || strchr(path, '/')) &&
           fnmatch(first_component(&pattern, glob), first_component(&name, path), 0) == 0;
}

static bool matches(const char *glob, const char *path)
{
    /* After a mismatch, the latest ** takes one more component. Earlier ones never need to. */
    const char *slash = strchr(glob, '/');
    const char *retry_glob = slash && slash[1] ? NULL : glob, *retry_path = path;
    if (*glob == '/' || gf_below(".", glob))
        glob = after_component(glob);
    while (*glob) {
        if (gf_below("**", glob)) {
            retry_glob = glob = after_component(glob);
            retry_path = path;
        } else if (*path && components_match(glob, path)) {
            glob = after_component(glob);
            path = after_component(path);
        } else if (retry_glob && *retry_path) {
            glob = retry_glob;
            path = retry_path = after_component(retry_path);
        } else {
            return false;
        }
    }
    return true;
}

bool gf_globs_match(const char *const *globs, const char *path)
{
    for (; globs && *globs; globs++)
        if (matches(*globs, path))
            return true;
    return false;
}

bool gf_globs_select(const char *const *include, const char *const *exclude, const char *path)
{
    return (!include || !*include || gf_globs_match(include, path)) &&
           !gf_globs_match(exclude, path);
}
