#include "engine/batch/records.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "core/hash.h"
#include "engine/paths.h"
#include "io/input.h"

#define SUFFIX ".records"

typedef struct journal {
    struct journal *next;
    char name[NAME_MAX + 1];
    gf_buffer text; /* which its records' paths point into */
    size_t size;    /* of the file when it was read */
    size_t records, superseded;
} journal;

typedef struct filed {
    uint64_t key; /* the hash of the output's path */
    gf_record record;
    journal *journal;
} filed;

struct gf_records {
    gf_path directory;
    journal *journals;
    gf_buffer index; /* of `filed`, sorted by key */

    pthread_mutex_t lock; /* guards the rest, and the journals' counts */
    gf_path own;
    int fd;
    size_t size;
};

static bool read_journal(journal *j, const char *path, gf_error *err)
{
    gf_input in;
    const bool opened = gf_input_open(&in, path, err);
    const bool tidied_away = !opened && access(path, F_OK) != 0 && errno == ENOENT;
    const bool ok = (tidied_away || (opened && gf_input_fill(&in, SIZE_MAX, err))) &&
                    gf_buffer_append(&j->text, in.next, in.available, err) &&
                    gf_buffer_append(&j->text, "", 1, err);
    j->size = in.available;
    gf_input_close(&in);
    return ok;
}

/* Damaged lines are passed over, as is a last line that was cut short. Their files are redone. */
static bool index_journal(gf_records *records, journal *j, gf_error *err)
{
    char *line = (char *)j->text.data, *const end = line + j->size;
    if (strncmp(line, GF_RECORDS_MAGIC, strlen(GF_RECORDS_MAGIC)) == 0 && strchr(line, '\n') &&
        strncmp(line, GF_RECORDS_HEADER, strlen(GF_RECORDS_HEADER)) != 0)
        return gf_fail(err, "a newer gpufilter wrote these records; upgrade, or remove the file");
    for (char *newline; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
        *newline = '\0';
        filed entry = {.journal = j};
        if (!gf_record_parse(&entry.record, line))
            continue;
        entry.key = gf_hash_text(entry.record.output);
        if (!gf_buffer_append(&records->index, &entry, sizeof entry, err))
            return false;
        j->records++;
    }
    return true;
}

static bool load_journal(gf_records *records, const char *name, gf_error *err)
{
    const char *suffix = strrchr(name, '.');
    if (!suffix || strcmp(suffix, SUFFIX) != 0)
        return true;
    journal *j = gf_alloc_zero(sizeof *j, err);
    if (!j)
        return false;
    snprintf(j->name, sizeof j->name, "%s", name);
    j->next = records->journals;
    records->journals = j;
    gf_path path;
    gf_join(&path, records->directory.text, name);
    return (read_journal(j, path.text, err) && index_journal(records, j, err)) ||
           gf_fail_in(err, "%s", path.text);
}

static int by_key(const void *first, const void *second)
{
    const filed *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

static bool load(gf_records *records, gf_error *err)
{
    DIR *directory = opendir(records->directory.text);
    if (!directory)
        return errno == ENOENT || gf_fail_errno(err, records->directory.text);
    bool ok = true;
    for (const struct dirent *item; ok && (item = readdir(directory));)
        ok = load_journal(records, item->d_name, err);
    closedir(directory);
    if (records->index.size > 0)
        qsort(records->index.data, records->index.size / sizeof(filed), sizeof(filed), by_key);
    return ok;
}

gf_records *gf_records_open(const char *directory, gf_error *err)
{
    gf_records *records = gf_alloc_zero(sizeof *records, err);
    if (!records)
        return NULL;
    gf_join(&records->directory, directory, "");
    pthread_mutex_init(&records->lock, NULL);
    records->fd = -1;
    if (load(records, err))
        return records;
    gf_records_close(records);
    return NULL;
}

/* A journal that has grown since it was read belongs to a run that may still be going. */
static void remove_if_useless(const gf_records *records, const journal *j)
{
    gf_path path;
    struct stat status;
    if (j->records > 0 && j->superseded == j->records &&
        stat(gf_join(&path, records->directory.text, j->name), &status) == 0 &&
        (size_t)status.st_size == j->size)
        unlink(path.text);
}

void gf_records_close(gf_records *records)
{
    if (!records)
        return;
    if (records->fd >= 0) {
        close(records->fd);
        if (records->size <= strlen(GF_RECORDS_HEADER))
            unlink(records->own.text);
    }
    for (journal *j; (j = records->journals); free(j)) {
        records->journals = j->next;
        remove_if_useless(records, j);
        gf_buffer_free(&j->text);
    }
    gf_buffer_free(&records->index);
    pthread_mutex_destroy(&records->lock);
    free(records);
}

/* An output's next record after `previous`, or its first if that is NULL. */
static const filed *next_of(const gf_records *records, const char *output, const filed *previous)
{
    const filed *all = (const filed *)records->index.data;
    const size_t count = records->index.size / sizeof *all;
    const uint64_t key = gf_hash_text(output);
    size_t low = previous ? previous - all + 1 : 0;
    for (size_t high = previous ? low : count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (all[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && all[low].key == key; low++)
        if (strcmp(all[low].record.output, output) == 0)
            return &all[low];
    return NULL;
}

/* Where a file system's times are coarse, several may fit. The latest then wins. */
const gf_record *gf_records_find(const gf_records *records, const char *output, gf_stamp stamp)
{
    const gf_record *latest = NULL;
    for (const filed *at = NULL; (at = next_of(records, output, at));)
        if (gf_same_output_stamp(at->record.output_stamp, stamp) &&
            (!latest || at->record.written > latest->written))
            latest = &at->record;
    return latest;
}

void gf_records_supersede(gf_records *records, const char *output)
{
    pthread_mutex_lock(&records->lock);
    for (const filed *at = NULL; (at = next_of(records, output, at));)
        at->journal->superseded++;
    pthread_mutex_unlock(&records->lock);
}

/* What a full disk cut short is overwritten by the next line. */
static bool append(gf_records *records, const void *text, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written =
            pwrite(records->fd, (const char *)text + done, size - done, records->size + done);
        if (written < 0 && errno != EINTR)
            return false;
        done += GF_MAX(written, 0);
    }
    records->size += size;
    return true;
}

bool gf_records_begin(gf_records *records, gf_error *err)
{
    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        return gf_fail_errno(err, "getrandom");
    char name[32];
    snprintf(name, sizeof name, "%016" PRIx64 SUFFIX, id);
    const char *path = gf_join(&records->own, records->directory.text, name);
    records->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return (records->fd >= 0 && append(records, GF_RECORDS_HEADER, strlen(GF_RECORDS_HEADER))) ||
           gf_fail_errno(err, path);
}

bool gf_records_add(gf_records *records, gf_record *record, bool sync, gf_error *err)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    record->written = gf_nanoseconds(now);
    gf_buffer line = {0};
    if (!gf_record_print(record, &line, err))
        return false;
    pthread_mutex_lock(&records->lock);
    const bool ok = append(records, line.data, line.size) || gf_fail_errno(err, records->own.text);
    pthread_mutex_unlock(&records->lock);
    gf_buffer_free(&line);
    return ok && (!sync || fdatasync(records->fd) == 0 || gf_fail_errno(err, records->own.text));
}
