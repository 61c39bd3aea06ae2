#include "io/fs/output.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "core/hash.h"
#include "core/system.h"
#include "core/text.h"
#include "io/fs/attributes.h"
#include "io/isal.h"

/* The functions here that take no gf_error leave the cause of a failure in errno. */

enum { MAX_LINKS = 40, MAX_NAME_TRIES = 100 };

static bool fail_with(int code)
{
    errno = code;
    return false;
}

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* Sets the directory and the name from `path`, which is relative to the directory so far. */
static bool walk_to(gf_output *out, char *path)
{
    char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!*name)
        return fail_with(slash ? EISDIR : ENOENT);
    if (strlen(name) > NAME_MAX)
        return fail_with(ENAMETOOLONG);
    memcpy(out->name, name, strlen(name) + 1);

    if (slash)
        slash[1] = '\0';
    const int from = out->directory >= 0 ? out->directory : AT_FDCWD;
    const int directory = openat(from, slash ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return false;
    close_fd(&out->directory);
    out->directory = directory;
    return true;
}

/* /dev/stdout and its kin lead into /proc, and mean an open file rather than a name. */
static bool in_proc(const gf_output *out)
{
    struct statfs system;
    return fstatfs(out->directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* Follows symbolic links to a name that is not one, and may not exist. */
static bool find_target(gf_output *out, const char *path, bool *absent)
{
    char next[PATH_MAX];
    if (snprintf(next, sizeof next, "%s", path) >= PATH_MAX)
        return fail_with(ENAMETOOLONG);
    for (int links = 0; links < MAX_LINKS; links++) {
        if (!walk_to(out, next))
            return false;
        const ssize_t length = readlinkat(out->directory, out->name, next, sizeof next - 1);
        *absent = length < 0 && errno == ENOENT;
        if (length < 0 || in_proc(out))
            return true;
        next[length] = '\0';
    }
    return fail_with(ELOOP);
}

typedef struct fd_path {
    char text[32];
} fd_path;

static fd_path path_of(int fd)
{
    fd_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

static bool link_as(gf_output *out, const char *name)
{
    return linkat(AT_FDCWD, path_of(out->fd).text, out->directory, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool create_as(gf_output *out, const char *name)
{
    out->fd = openat(out->directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, out->mode);
    return out->fd >= 0;
}

bool gf_is_draft_name(const char *name, const char *target)
{
    char pattern[48] = ".gpufilter-*-*.tmp";
    if (target)
        snprintf(pattern, sizeof pattern, ".gpufilter-%016" PRIx64 "-*.tmp", gf_hash_text(target));
    return name[0] == '.' && fnmatch(pattern, name, 0) == 0;
}

/* Offers `claim` hidden names until one is free. They are short, however long the target's is. */
static bool name_draft(gf_output *out, bool (*claim)(gf_output *, const char *))
{
    for (int tries = 0; tries < MAX_NAME_TRIES; tries++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        snprintf(out->draft_name, sizeof out->draft_name, ".gpufilter-%016" PRIx64 "-%x-%x.tmp",
                 gf_hash_text(out->name), gf_thread_id(), (unsigned)now.tv_nsec + tries);
        if (claim(out, out->draft_name))
            return true;
        if (errno != EEXIST)
            break;
    }
    out->draft_name[0] = '\0';
    return false;
}

static bool create_draft(gf_output *out, gf_draft draft, mode_t mode)
{
    out->mode = mode;
    if (draft == GF_DRAFT_UNNAMED) {
        out->fd = openat(out->directory, ".", O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
        if (out->fd >= 0 && access(path_of(out->fd).text, F_OK) == 0)
            return true;
        close_fd(&out->fd);
    }
    return name_draft(out, create_as);
}

/* `old` gets the status of any file that is there. */
static bool open_file(gf_output *out, const char *path, gf_draft draft, struct stat *old)
{
    bool absent;
    if (!find_target(out, path, &absent))
        return false;
    if (absent)
        return create_draft(out, draft, DEFFILEMODE);
    if (fstatat(out->directory, out->name, old, 0) != 0)
        return errno == ENOENT && create_draft(out, draft, DEFFILEMODE);

    if (!S_ISREG(old->st_mode) || in_proc(out)) {
        close_fd(&out->directory);
        out->fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
        return out->fd >= 0;
    }
    /* A rename would replace a read-only file without asking. */
    if (!(old->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return fail_with(EACCES);
    /* Private at first: whoever opened it before it had its permissions could go on reading. */
    return faccessat(out->directory, out->name, W_OK, 0) == 0 &&
           create_draft(out, draft, S_IRUSR | S_IWUSR);
}

bool gf_output_open(gf_output *out, const char *path, gf_draft draft, gf_error *err)
{
    *out = (gf_output){.fd = -1, .directory = -1};
    if (!gf_is_standard(path)) {
        struct stat old = {0};
        if (!open_file(out, path, draft, &old))
            return gf_fail(err, "%m");
        return !old.st_mode || out->directory < 0 ||
               gf_inherit_attributes(out->fd, path, &old, err);
    }
    if (isatty(STDOUT_FILENO))
        return gf_fail(err, "will not write an image to a terminal; redirect it or name a file");
    out->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    return out->fd >= 0 || gf_fail(err, "%m");
}

bool gf_output_open_memory(gf_output *out, gf_buffer *memory)
{
    *out = (gf_output){.fd = -1, .directory = -1, .memory = memory};
    memory->size = 0;
    return true;
}

static bool write_all(int fd, const char *data, size_t size)
{
    while (size > 0) {
        const ssize_t written = write(fd, data, size);
        if (written >= 0) {
            data += written;
            size -= written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

/* A part at a time, so that the system copies it from the cache. */
static bool sum_and_write(gf_output *out, const uint8_t *data, size_t size)
{
    enum { PART_BYTES = 256 << 10 };
    for (size_t part; size > 0; data += part, size -= part) {
        part = GF_MIN(size, PART_BYTES);
        out->checksum = gf_crc64(out->checksum, data, part);
        if (!write_all(out->fd, (const char *)data, part))
            return false;
    }
    return true;
}

/* A closed pipe and a file size limit raise signals, which would end the process: swallow them. */
bool gf_output_write(gf_output *out, const void *data, size_t size, gf_error *err)
{
    if (out->memory)
        return gf_buffer_append(out->memory, data, size, err);
    if (size == 0)
        return true;
    sigset_t fatal, before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    const bool ok =
        (out->summing ? sum_and_write(out, data, size) : write_all(out->fd, data, size)) ||
        gf_fail(err, "%m");
    while (!ok && sigtimedwait(&fatal, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return ok;
}

bool gf_output_can_rewrite(const gf_output *out)
{
    return out->directory >= 0 || out->memory;
}

bool gf_output_rewrite(gf_output *out, const void *data, size_t size, gf_error *err)
{
    if (out->memory) {
        memcpy(out->memory->data, data, size);
        return true;
    }
    out->summing = false;
    if (lseek(out->fd, 0, SEEK_SET) != 0)
        return gf_fail(err, "%m");
    return gf_output_write(out, data, size, err) &&
           (lseek(out->fd, 0, SEEK_END) >= 0 || gf_fail(err, "%m"));
}

static bool put_in_place(gf_output *out)
{
    if (!out->draft_name[0]) {
        if (link_as(out, out->name))
            return true;
        if (errno != EEXIST || !name_draft(out, link_as))
            return false;
    }
    /* Network file systems report a full disk only now. */
    const int closed = close(out->fd);
    out->fd = -1;
    if (closed != 0 || renameat(out->directory, out->draft_name, out->directory, out->name) != 0)
        return false;
    out->draft_name[0] = '\0';
    return true;
}

bool gf_output_commit(gf_output *out, bool replaces_input, gf_error *err)
{
    if (out->directory < 0)
        return true;
    if (!replaces_input)
        gf_mark_output(out->fd, out->origin);
    return ((!replaces_input || fsync(out->fd) == 0) && put_in_place(out)) || gf_fail(err, "%m");
}

void gf_output_close(gf_output *out)
{
    if (out->draft_name[0])
        unlinkat(out->directory, out->draft_name, 0);
    out->draft_name[0] = '\0';
    close_fd(&out->fd);
    close_fd(&out->directory);
}
