#include "io/fs/attributes.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/hash.h"
#include "core/memory.h"

#define MARK_NAME "user.gpufilter"
#define ACL_NAME "system.posix_acl_access"

typedef struct posix_acl_xattr_entry acl_entry;

/* As the kernel stores it, little-endian, with room for one more entry. */
typedef struct acl {
    struct posix_acl_xattr_header header;
    acl_entry entries[XATTR_SIZE_MAX / sizeof(acl_entry) + 1];
} acl;

typedef struct transfer {
    const char *from;
    int to;
    bool same_owner, same_group;
    ssize_t names_size;
    char names[XATTR_LIST_MAX];
    char value[XATTR_SIZE_MAX], present[XATTR_SIZE_MAX];
    acl acl;
} transfer;

static bool in_namespace(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* These would be false, or dangerous, on other bytes. */
static bool describes_content(const char *name)
{
    static const char *const names[] = {MARK_NAME, "security.capability", "security.ima",
                                        "security.evm"};
    for (int i = 0; i < GF_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* A security label that is right already needs no permission to set it. */
static bool copy_attribute(transfer *t, const char *name)
{
    const ssize_t size = getxattr(t->from, name, t->value, sizeof t->value);
    if (size < 0)
        return errno == ENODATA;
    return (fgetxattr(t->to, name, t->present, sizeof t->present) == size &&
            memcmp(t->value, t->present, size) == 0) ||
           fsetxattr(t->to, name, t->value, size, 0) == 0;
}

/* "system." holds other kinds of ACL, such as NFSv4's, which a later chmod would rewrite. */
static bool copy_attributes(transfer *t, bool system, gf_error *err)
{
    for (const char *name = t->names; name < t->names + t->names_size; name += strlen(name) + 1) {
        if (in_namespace(name, "system.") != system || describes_content(name) ||
            strcmp(name, ACL_NAME) == 0)
            continue;
        if (system && !t->same_group)
            return gf_fail(err, "its group cannot be kept, and so neither can %s", name);
        /* The remaining namespaces hold file systems' own bookkeeping. */
        const bool needed =
            system || in_namespace(name, "user.") || in_namespace(name, "security.");
        if (!copy_attribute(t, name) && needed)
            return gf_fail(err, "its extended attribute %s cannot be kept: %m", name);
    }
    return true;
}

/*
 * Members of the new group may have had the rights of any group or of others, and members of the
 * old one become others.
 */
static void narrow_for_new_group(acl_entry *entries, int count)
{
    unsigned group = 7, other = 7;
    for (const acl_entry *e = entries; e < entries + count; e++) {
        const unsigned tag = le16toh(e->e_tag), rights = le16toh(e->e_perm);
        if (tag & (ACL_GROUP_OBJ | ACL_GROUP | ACL_OTHER))
            group &= rights;
        if (tag & (ACL_GROUP_OBJ | ACL_MASK | ACL_OTHER))
            other &= rights;
    }
    for (acl_entry *e = entries; e < entries + count; e++)
        if (le16toh(e->e_tag) & (ACL_GROUP_OBJ | ACL_OTHER))
            e->e_perm = htole16(le16toh(e->e_tag) == ACL_OTHER ? other : group);
}

/* The owner's entry is first, and named users follow in order. Returns the new count. */
static int name_former_owner(acl_entry *entries, int count, uid_t owner)
{
    int at = 1;
    while (at < count && le16toh(entries[at].e_tag) == ACL_USER &&
           le32toh(entries[at].e_id) < owner)
        at++;
    const acl_entry named = {htole16(ACL_USER), entries[0].e_perm, htole32(owner)};
    if (at == count || entries[at].e_tag != named.e_tag || entries[at].e_id != named.e_id)
        memmove(entries + at + 1, entries + at, (count++ - at) * sizeof *entries);
    entries[at] = named;
    return count;
}

static bool copy_mode(const transfer *t, mode_t mode)
{
    /* The directory's default ACL gave the new file entries that the old one lacks. */
    if (fgetxattr(t->to, ACL_NAME, NULL, 0) > 0 && fremovexattr(t->to, ACL_NAME) != 0)
        return false;
    const mode_t shared = mode & mode >> 3 & S_IRWXO;
    /* Some file systems have no permissions. */
    fchmod(t->to, t->same_group ? mode & ACCESSPERMS : (mode & S_IRWXU) | shared << 3 | shared);
    return true;
}

static bool copy_permissions(transfer *t, const struct stat *old)
{
    const ssize_t size = getxattr(t->from, ACL_NAME, &t->acl, XATTR_SIZE_MAX);
    if (size <= 0)
        return (size == 0 || errno == ENODATA || errno == ENOTSUP) && copy_mode(t, old->st_mode);
    int count = (int)(size / sizeof(acl_entry));
    if (!t->same_group)
        narrow_for_new_group(t->acl.entries, count);
    if (!t->same_owner && count > 3) /* so there is a mask, as named entries need */
        count = name_former_owner(t->acl.entries, count, old->st_uid);
    return fsetxattr(t->to, ACL_NAME, &t->acl, sizeof t->acl.header + count * sizeof(acl_entry),
                     0) == 0;
}

/* Only root gives files away, and some file systems have one owner for all. */
static void copy_ownership(transfer *t, const struct stat *old)
{
    struct stat now;
    const bool known = fstat(t->to, &now) == 0;
    t->same_group = (known && now.st_gid == old->st_gid) || fchown(t->to, -1, old->st_gid) == 0;
    t->same_owner = (known && now.st_uid == old->st_uid) || fchown(t->to, old->st_uid, -1) == 0;
}

static bool copy_all(transfer *t, const struct stat *old, gf_error *err)
{
    t->names_size = listxattr(t->from, t->names, sizeof t->names);
    if (t->names_size < 0 && errno != ENOTSUP)
        return gf_fail(err, "its extended attributes cannot be read: %m");
    t->names_size = GF_MAX(t->names_size, 0);
    if (!copy_attributes(t, false, err))
        return false;
    copy_ownership(t, old);
    return (copy_permissions(t, old) || gf_fail(err, "its ACL cannot be kept: %m")) &&
           copy_attributes(t, true, err);
}

bool gf_inherit_attributes(int fd, const char *path, const struct stat *old, gf_error *err)
{
    transfer *t = gf_alloc(sizeof *t, err);
    if (!t)
        return false;
    t->from = path;
    t->to = fd;
    const bool ok = copy_all(t, old, err);
    free(t);
    return ok;
}

enum { DIGITS = 16 };

/* Short enough to fit in the inode, so that it costs no block. */
typedef struct mark {
    char text[2 * DIGITS + 1];
} mark;

static mark mark_for(const struct stat *file, uint64_t origin)
{
    char state[64];
    snprintf(state, sizeof state, "%jd %jd %ld", (intmax_t)file->st_size,
             (intmax_t)file->st_mtim.tv_sec, file->st_mtim.tv_nsec);
    mark m;
    snprintf(m.text, sizeof m.text, "%016" PRIx64 "%016" PRIx64, gf_hash_text(state), origin);
    return m;
}

void gf_mark_output(int fd, uint64_t origin)
{
    struct stat file;
    if (fstat(fd, &file) == 0)
        fsetxattr(fd, MARK_NAME, mark_for(&file, origin).text, sizeof(mark) - 1, 0);
}

bool gf_is_marked_output(const char *path, const uint64_t *origin)
{
    struct stat file;
    mark found;
    return stat(path, &file) == 0 &&
           getxattr(path, MARK_NAME, found.text, sizeof found) == sizeof found - 1 &&
           memcmp(found.text, mark_for(&file, origin ? *origin : 0).text,
                  origin ? sizeof found - 1 : DIGITS) == 0;
}
