/*
 * Globs over relative paths, much as in a .gitignore. One without a slash matches a name at any
 * depth, ** stands for any number of directories, and what matches a directory matches all in it.
 */
#ifndef GF_IO_FS_GLOBS_H
#define GF_IO_FS_GLOBS_H

#include <stdbool.h>

/* `globs` ends with NULL, or is NULL. A directory's path ends with a slash. */
bool gf_globs_match(const char *const *globs, const char *path);

/* Whether a file is included, as all are if nothing is said, and not excluded. */
bool gf_globs_select(const char *const *include, const char *const *exclude, const char *path);

#endif
