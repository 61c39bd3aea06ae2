/* io/fs/output.h without Linux: a draft always has a name, and passes on only the permissions. */
#include "io/fs/output.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/hash.h"
#include "core/text.h"
#include "io/fs/paths.h"
#include "io/isal.h"

/* It fails for a file that is read-only, which a rename would replace without asking. */
GF_FROM_NODE(inherit_mode) int node_inherit_mode(int fd, const char *path);

bool gf_is_draft_name(const char *name, const char *target)
{
    char pattern[48] = ".gpufilter-*-*.tmp";
    if (target)
        snprintf(pattern, sizeof pattern, ".gpufilter-%016" PRIx64 "-*.tmp", gf_hash_text(target));
    return fnmatch(pattern, name, 0) == 0;
}

/* Sets the directory and the name. A link stays, and what it leads to is replaced. */
static bool find_target(gf_output *out, const char *path)
{
    gf_path target;
    if (!realpath(path, target.text))
        gf_join(&target, path, "");
    char *name = (char *)gf_base_name(target.text);
    if (snprintf(out->name, sizeof out->name, "%s", name) > NAME_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    *name = '\0';
    out->directory = open(*target.text ? target.text : ".", O_RDONLY | O_DIRECTORY);
    return out->directory >= 0;
}

static bool create_draft(gf_output *out)
{
    char name[sizeof out->draft_name];
    snprintf(name, sizeof name, ".gpufilter-%016" PRIx64 "-%x.tmp", gf_hash_text(out->name),
             arc4random());
    if ((out->fd = openat(out->directory, name, O_RDWR | O_CREAT | O_EXCL)) >= 0)
        memcpy(out->draft_name, name, sizeof name);
    return out->fd >= 0;
}

static bool open_file(gf_output *out, const char *path)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return (out->fd = open(path, O_WRONLY)) >= 0;
    return find_target(out, path) && create_draft(out) &&
           (!exists || (errno = node_inherit_mode(out->fd, path)) == 0);
}

bool gf_output_open(gf_output *out, const char *path, gf_draft draft, gf_error *err)
{
    (void)draft;
    *out = (gf_output){.fd = -1, .directory = -1};
    if (!gf_is_standard(path))
        return open_file(out, path) || gf_fail(err, "%m");
    if (isatty(STDOUT_FILENO))
        return gf_fail(err, "will not write an image to a terminal; redirect it or name a file");
    out->fd = STDOUT_FILENO;
    return true;
}

bool gf_output_open_memory(gf_output *out, gf_buffer *memory)
{
    *out = (gf_output){.fd = -1, .directory = -1, .memory = memory};
    memory->size = 0;
    return true;
}

bool gf_output_write(gf_output *out, const void *data, size_t size, gf_error *err)
{
    if (out->memory)
        return gf_buffer_append(out->memory, data, size, err);
    if (out->summing)
        out->checksum = gf_crc64(out->checksum, data, size);
    /* Node writes all of it, or fails. */
    return size == 0 || write(out->fd, data, size) >= 0 || gf_fail(err, "%m");
}

bool gf_output_can_rewrite(const gf_output *out)
{
    (void)out;
    return false;
}

bool gf_output_commit(gf_output *out, bool replaces_input, gf_error *err)
{
    if (out->directory < 0)
        return true;
    if (replaces_input && fsync(out->fd) != 0)
        return gf_fail(err, "%m");
    const int closed = close(out->fd); /* Windows renames no file that is open */
    out->fd = -1;
    if (closed != 0 || renameat(out->directory, out->draft_name, out->directory, out->name) != 0)
        return gf_fail(err, "%m");
    out->draft_name[0] = '\0';
    return true;
}

void gf_output_close(gf_output *out)
{
    close(out->fd);
    if (out->draft_name[0])
        unlinkat(out->directory, out->draft_name, 0);
    close(out->directory);
    out->draft_name[0] = '\0';
    out->fd = out->directory = -1;
}
