/*
 * An entry is a file of a checksum, the whole key and the value. The key's hash picks one of a
 * fixed number of names and a newcomer replaces what had that name, so the cache needs no cleaning.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/hash.h"
#include "filters/expr/compile.h"

enum { SLOTS = 251 /* a prime, so that all of the hash counts */, LARGEST_ENTRY = 16 << 20 };

static uint64_t hash_of(const gf_buffer *bytes)
{
    return gf_hash_add(GF_HASH_START, bytes->data, bytes->size);
}

/* It covers where the key ends, or a key could pass for a longer one. */
static uint64_t checksum_of(const gf_buffer *key, const gf_buffer *value)
{
    return gf_hash_add(hash_of(key) + key->size, value->data, value->size);
}

/* False if there is nowhere to keep a cache. */
static bool entry_path(const gf_buffer *key, char *path)
{
    const char *xdg = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    const bool has_xdg = xdg && xdg[0] == '/';
    if (!has_xdg && !(home && home[0] == '/'))
        return false;
    return snprintf(path, PATH_MAX, "%s%s/gpufilter/kernel-%02x", has_xdg ? xdg : home,
                    has_xdg ? "" : "/.cache", (unsigned)(hash_of(key) % SLOTS)) < PATH_MAX;
}

/* Entries are code, so only the user's own are trusted. */
static bool read_entry(const char *path, gf_buffer *entry)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    gf_error err;
    struct stat status;
    const bool ok = fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                    status.st_uid == geteuid() && status.st_size <= LARGEST_ENTRY &&
                    gf_buffer_reserve(entry, status.st_size, &err) &&
                    read(file, entry->data, status.st_size) == status.st_size;
    entry->size = ok ? status.st_size : 0;
    close(file);
    return ok;
}

bool gf_cache_fetch(const gf_buffer *key, gf_buffer *value)
{
    char path[PATH_MAX];
    uint64_t checksum;
    const size_t start = sizeof checksum + key->size;
    if (!entry_path(key, path) || !read_entry(path, value) || value->size <= start ||
        memcmp(value->data + sizeof checksum, key->data, key->size) != 0)
        return false;
    memcpy(&checksum, value->data, sizeof checksum);
    value->size -= start;
    memmove(value->data, value->data + start, value->size);
    return checksum == checksum_of(key, value);
}

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

static bool write_whole(int file, const void *data, size_t size)
{
    return write(file, data, size) == (ssize_t)size;
}

void gf_cache_store(const gf_buffer *key, const gf_buffer *value)
{
    char path[PATH_MAX], draft[PATH_MAX + 8];
    if (!entry_path(key, path))
        return;
    make_parents(path);
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    const int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return;
    const uint64_t checksum = checksum_of(key, value);
    const bool written = write_whole(file, &checksum, sizeof checksum) &&
                         write_whole(file, key->data, key->size) &&
                         write_whole(file, value->data, value->size);
    if (close(file) != 0 || !written || rename(draft, path) != 0)
        unlink(draft);
}
