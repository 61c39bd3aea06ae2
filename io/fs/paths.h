/* Paths as text. */
#ifndef GF_IO_FS_PATHS_H
#define GF_IO_FS_PATHS_H

#include <limits.h>
#include <stdbool.h>

/* What does not fit is cut off, and is then still too long for the system to take. */
typedef struct gf_path {
    char text[PATH_MAX + 1];
} gf_path;

/* Returns the text of `path`. Either part may be empty, and an absolute `rest` stands alone. */
const char *gf_join(gf_path *path, const char *directory, const char *rest);

const char *gf_base_name(const char *path);

/* What follows `directory` in `path`: empty if they are equal, NULL if `path` is not within it. */
const char *gf_below(const char *directory, const char *path);

/* Removes "." components, and slashes that are doubled or last. */
void gf_tidy_path(char *path);

bool gf_has_component(const char *path, const char *name);

#endif
