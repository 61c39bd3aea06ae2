/* Comes before each of our sources, and declares what they use and WASI's C library lacks. */
#ifndef GF_WASM_POSIX_H
#define GF_WASM_POSIX_H

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#ifndef PATH_MAX
#define PATH_MAX 4096
#endif

/* See lib/wasi.js in the package. Each returns 0 or an errno. */
#define GF_FROM_NODE(name) __attribute__((import_module("node"), import_name(#name)))

/* A descriptor's copy has the same number, which then takes another close(). */
GF_FROM_NODE(retain) int node_retain(int fd);
#define fcntl(fd, command, ...) ((command) == F_DUPFD_CLOEXEC && node_retain(fd) == 0 ? (fd) : -1)
enum { F_DUPFD_CLOEXEC = 100, F_GETPIPE_SZ, F_SETPIPE_SZ };

/* A directory cannot be opened for writing, so callers go on without a nameless file. */
#define O_TMPFILE O_DIRECTORY
#define O_PATH O_DIRECTORY

#define flockfile(stream) ((void)0)
#define funlockfile(stream) ((void)0)

#define strerror_r(code, buffer, size) ((void)(buffer), strerror(code)) /* as GNU has it */

char *realpath(const char *path, char *resolved);

#endif
