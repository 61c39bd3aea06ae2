#include "io/fs/paths.h"

#include <stdio.h>
#include <string.h>

const char *gf_join(gf_path *path, const char *directory, const char *rest)
{
    const size_t length = *rest == '/' ? 0 : strlen(directory);
    const bool slash = length > 0 && directory[length - 1] != '/' && *rest;
    snprintf(path->text, sizeof path->text, "%.*s%s%s", (int)length, directory, slash ? "/" : "",
             rest);
    return path->text;
}

const char *gf_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *gf_below(const char *directory, const char *path)
{
    const size_t length = strlen(directory);
    if (length == 0 || strncmp(directory, path, length) != 0)
        return NULL;
    const char *rest = path + length;
    return *rest == '/' ? rest + 1 : !*rest || directory[length - 1] == '/' ? rest : NULL;
}

void gf_tidy_path(char *path)
{
    char *const start = path + (*path == '/'), *out = start;
    for (const char *at = start; *at;) {
        const size_t length = strcspn(at, "/");
        if (length > 1 || (length == 1 && *at != '.')) {
            if (out > start)
                *out++ = '/';
            memmove(out, at, length);
            out += length;
        }
        at += length + (at[length] == '/');
    }
    *out = '\0';
}

bool gf_has_component(const char *path, const char *name)
{
    while (!gf_below(name, path)) {
        if (!(path = strchr(path, '/')))
            return false;
        path++;
    }
    return true;
}
