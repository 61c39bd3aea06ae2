/* A file's owner, permissions and extended attributes. */
#ifndef GF_IO_FS_ATTRIBUTES_H
#define GF_IO_FS_ATTRIBUTES_H

#include <stdint.h>
#include <sys/stat.h>

#include "core/error.h"

/*
 * Gives `fd`, which must be private so far, those of the file at `path`, whose status is `old`.
 * Nobody gains access if the owner or the group cannot be kept. Errors do not name the file.
 */
bool gf_inherit_attributes(int fd, const char *path, const struct stat *old, gf_error *err);

/*
 * Marks a finished file as written by gpufilter, where the file system allows it. `origin` is the
 * caller's to choose. The mark lapses when the file's size or modification time changes.
 */
void gf_mark_output(int fd, uint64_t origin);

/* `origin` may be NULL for any. */
bool gf_is_marked_output(const char *path, const uint64_t *origin);

#endif
