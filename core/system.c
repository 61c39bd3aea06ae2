#include "core/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static ssize_t read_start(const char *path, void *to, size_t size)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    const ssize_t got = read(fd, to, size);
    close(fd);
    return got;
}

unsigned gf_thread_id(void)
{
    return (unsigned)syscall(SYS_gettid);
}

bool gf_random_id(uint64_t *id)
{
    return getrandom(id, sizeof *id, 0) == sizeof *id ||
           read_start("/dev/urandom", id, sizeof *id) == sizeof *id;
}

static uint64_t mount_id_in_proc(const char *path)
{
    static const char key[] = "\nmnt_id:";
    const int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return 0;
    char name[40], info[256] = "";
    snprintf(name, sizeof name, "/proc/self/fdinfo/%d", fd);
    read_start(name, info, sizeof info - 1);
    close(fd);
    const char *line = strstr(info, key);
    return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

uint64_t gf_mount_id(const char *path)
{
    /* Older headers have neither this mask nor stx_mnt_id, which stays 0 before Linux 5.8. */
    enum { UNIQUE_MOUNT_ID = 0x4000, MOUNT_ID_OFFSET = 0x90 };
    struct statx status = {0};
    statx(AT_FDCWD, path, 0, UNIQUE_MOUNT_ID, &status);
    uint64_t id;
    memcpy(&id, (const char *)&status + MOUNT_ID_OFFSET, sizeof id);
    return id ? id : mount_id_in_proc(path);
}
