#include "workflows/batch/journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "core/hash.h"
#include "core/system.h"
#include "io/fs/input.h"

#define SUFFIX ".records"
#define MAGIC "gpufilter-records "
#define HEADER MAGIC "2\n"
#define TRAILER "end"

enum {
    MAX_LINE = 8 * PATH_MAX, /* two paths with every byte escaped, and the numbers */
    ABANDONED_SECONDS = 24 * 60 * 60,
};

uint64_t gf_mount_identity(const char *path)
{
    char boot[64] = "";
    const int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    const ssize_t size = fd >= 0 ? read(fd, boot, sizeof boot) : 0;
    if (fd >= 0)
        close(fd);
    return (gf_hash(boot, GF_MAX(size, 0)) + (gf_mount_id(path) << 1)) | 1;
}

/* One block holds both paths, and starts with the input's. */
static bool keep_record(gf_journal *j, gf_record record, const char *prefix, gf_error *err)
{
    if (j->count == j->capacity) {
        const size_t capacity = 2 * j->capacity + 4;
        gf_record *records = gf_realloc(j->records, capacity * sizeof *records, err);
        if (!records)
            return false;
        j->records = records;
        j->capacity = capacity;
    }
    gf_path joined;
    const char *output = *prefix ? gf_join(&joined, prefix, record.output) : record.output;
    const size_t input_size = strlen(record.input) + 1, output_size = strlen(output) + 1;
    char *paths = gf_alloc_zero(input_size + output_size, err);
    if (!paths)
        return false;
    record.input = memcpy(paths, record.input, input_size);
    record.output = memcpy(paths + input_size, output, output_size);
    j->records[j->count++] = record;
    return true;
}

/* Version 1 has no trailer, and no run that starts beside version 2 writes it. */
static bool take_line(gf_journal *j, char *line, const char *prefix, gf_error *err)
{
    if (j->size == 0 && strncmp(line, MAGIC, strlen(MAGIC)) == 0) {
        j->finished = strcmp(line, MAGIC "1") == 0;
        return j->finished || strcmp(line, MAGIC "2") == 0 ||
               gf_fail(err, "a newer gpufilter wrote these records; upgrade, or remove the file");
    }
    j->finished |= strcmp(line, TRAILER) == 0;
    gf_record record;
    return !gf_record_parse(&record, line) || keep_record(j, record, prefix, err);
}

/* Damaged lines are passed over, as is a last line that was cut short. */
static bool take_lines(gf_journal *j, gf_input *in, const char *prefix, gf_error *err)
{
    for (;;) {
        char line[MAX_LINE];
        if (!gf_input_fill(in, sizeof line, err))
            return false;
        if (in->available == 0)
            return true;
        const size_t most = GF_MIN(in->available, sizeof line);
        const uint8_t *newline = memchr(in->next, '\n', most);
        const size_t size = newline ? (size_t)(newline + 1 - in->next) : most;
        if (newline) {
            memcpy(line, in->next, size);
            line[size - 1] = '\0';
            if (!take_line(j, line, prefix, err))
                return false;
        }
        gf_input_skip(in, size);
        j->size += size;
    }
}

static bool read_journal(gf_journal *j, const char *path, const char *prefix, gf_error *err)
{
    gf_input in;
    const bool opened = gf_input_open(&in, path, err);
    const bool merged_away = !opened && access(path, F_OK) != 0 && errno == ENOENT;
    const bool ok = merged_away || (opened && take_lines(j, &in, prefix, err));
    gf_input_close(&in);
    return ok || gf_fail_in(err, "%s", path);
}

static bool is_new_journal(const struct dirent *item, const gf_journal *first,
                           const gf_journal *end)
{
    const char *suffix = strrchr(item->d_name, '.');
    if (!suffix || strcmp(suffix, SUFFIX) != 0 || item->d_type == DT_FIFO)
        return false;
    for (const gf_journal *j = first; j != end; j = j->next)
        if (strcmp(j->name, item->d_name) == 0)
            return false;
    return true;
}

/* `end` is the first journal in the list that is from another directory. */
static bool read_new_journals(gf_journal **list, const gf_journal *end, const char *directory,
                              const char *prefix, gf_error *err)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return errno == ENOENT || gf_fail_errno(err, directory);
    const gf_journal *known = *list;
    bool ok = true;
    for (const struct dirent *item; ok && (item = readdir(listing));) {
        if (!is_new_journal(item, known, end))
            continue;
        gf_journal *j = gf_alloc_zero(sizeof *j, err);
        if (!(ok = j != NULL))
            break;
        snprintf(j->name, sizeof j->name, "%s", item->d_name);
        j->next = *list;
        *list = j;
        gf_path path;
        ok = read_journal(j, gf_join(&path, directory, j->name), prefix, err);
    }
    closedir(listing);
    return ok;
}

/* Another run may be moving records into a new journal, so look until there is none. */
bool gf_journals_read(gf_journal **list, const char *directory, const char *prefix, gf_error *err)
{
    const gf_journal *const end = *list, *before;
    do {
        before = *list;
        if (!read_new_journals(list, end, directory, prefix, err))
            return false;
    } while (*list != before);
    return true;
}

void gf_journals_free(gf_journal *list)
{
    for (gf_journal *j; (j = list); free(j)) {
        list = j->next;
        for (size_t i = 0; i < j->count; i++)
            free((char *)j->records[i].input);
        free(j->records);
    }
}

/* A writer holds a lock that nobody waits for. It proves nothing to other machines. */
bool gf_journal_is_abandoned(const gf_journal *journal, const char *directory)
{
    gf_path path;
    const int fd = open(gf_join(&path, directory, journal->name), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status;
    const bool local = strtoull(journal->name, NULL, 16) == gf_mount_identity(directory);
    const bool unlocked = flock(fd, LOCK_SH | LOCK_NB) == 0;
    const bool held = !unlocked && errno == EWOULDBLOCK;
    const bool old = fstat(fd, &status) == 0 && time(NULL) - status.st_mtime > ABANDONED_SECONDS;
    close(fd);
    return (local && unlocked && journal->size > 0) || (old && !held);
}

static bool choose_name(char name[NAME_MAX + 1], const char *directory)
{
    uint64_t id;
    return gf_random_id(&id) && snprintf(name, NAME_MAX + 1, "%016" PRIx64 "-%016" PRIx64 SUFFIX,
                                         gf_mount_identity(directory), id) > 0;
}

bool gf_journal_claim(gf_journal *journal, const char *directory)
{
    char name[NAME_MAX + 1];
    gf_path from, to;
    struct stat status;
    if (stat(gf_join(&from, directory, journal->name), &status) != 0 ||
        (size_t)status.st_size != journal->size || !choose_name(name, directory) ||
        rename(from.text, gf_join(&to, directory, name)) != 0)
        return false;
    memcpy(journal->name, name, sizeof name);
    return true;
}

/* What a full disk cut short is overwritten by the next line. */
static bool append(gf_journal_writer *writer, const void *text, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written =
            pwrite(writer->fd, (const char *)text + done, size - done, writer->size + done);
        if (written < 0 && errno != EINTR)
            return false;
        done += GF_MAX(written, 0);
    }
    writer->size += size;
    return true;
}

bool gf_journal_create(gf_journal_writer *writer, const char *directory, gf_error *err)
{
    *writer = (gf_journal_writer){.fd = -1};
    char name[NAME_MAX + 1];
    if (!choose_name(name, directory))
        return gf_fail_errno(err, "/dev/urandom");
    const char *path = gf_join(&writer->path, directory, name);
    if ((writer->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0)
        return gf_fail_errno(err, path);
    flock(writer->fd, LOCK_EX | LOCK_NB);
    return append(writer, HEADER, strlen(HEADER)) || gf_fail_errno(err, path);
}

bool gf_journal_append(gf_journal_writer *writer, const gf_record *record, gf_error *err)
{
    gf_buffer line = {0};
    const bool ok = gf_record_print(record, &line, err) &&
                    (append(writer, line.data, line.size) || gf_fail_errno(err, writer->path.text));
    gf_buffer_free(&line);
    writer->count += ok;
    return ok;
}

bool gf_journal_sync(const gf_journal_writer *writer, gf_error *err)
{
    return fdatasync(writer->fd) == 0 || gf_fail_errno(err, writer->path.text);
}

void gf_journal_close(gf_journal_writer *writer)
{
    if (writer->fd < 0)
        return;
    if (writer->count > 0)
        append(writer, TRAILER "\n", strlen(TRAILER) + 1);
    close(writer->fd);
    writer->fd = -1;
    if (writer->count == 0)
        unlink(writer->path.text);
}
