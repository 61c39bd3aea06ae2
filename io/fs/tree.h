/* Trees of files: finding them, walking them, telling their images, and making directories. */
#ifndef GF_IO_FS_TREE_H
#define GF_IO_FS_TREE_H

#include <sys/stat.h>

#include "io/format.h"
#include "io/fs/paths.h"

/*
 * Finds the real path that a directory has, or will have once it is made. `status` is left as it
 * was if the directory does not exist.
 */
bool gf_find_directory(const char *path, gf_path *real, struct stat *status, gf_error *err);

/* Whether writing `output` would replace `input`, which may be "-", or NULL for none. */
bool gf_same_file(const char *input, const char *output);

/* Makes each directory whose name ends at a slash after `from`, which points into `path`. */
bool gf_make_directories(char *path, char *from, bool may_be_links, gf_error *err);

/* Whether a relative path leads into version control's data, or to one of macOS's `._` files. */
bool gf_is_reserved_path(const char *path);

/* The callbacks get paths that are relative to the root. */
typedef struct gf_walk {
    const char *root;
    const char *const *include, *const *exclude; /* globs, ended by NULL; or NULL for none */
    bool (*hides)(void *arg, const char *path);

    /* Takes anything but a directory; or, with a `cause`, a directory that cannot be read. */
    bool (*found)(void *arg, const char *path, const gf_error *cause, gf_error *err);
    void *arg;
} gf_walk;

/* Passes over reserved paths and links to directories. Fails if the root itself cannot be read. */
bool gf_walk_tree(const gf_walk *walk, gf_error *err);

/* By a regular file's first bytes; NULL if they are of no format, or cannot be read. */
const gf_format *gf_format_of_file(const char *path);

/* The format that a file's extension announces, or else its content; NULL if it is no image. */
const gf_format *gf_image_format(const char *path);

#endif
