#include "io/fs/span.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/bytes.h"
#include "io/fs/output.h"

bool gf_span_of_file(const gf_input *in, gf_span *span)
{
    struct stat file;
    *span = (gf_span){.size = in->available, .data = in->next};
    if (in->fd < 0)
        return true;
    if (fstat(in->fd, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    const off_t start = lseek(in->fd, 0, SEEK_CUR) - (off_t)in->available;
    *span = (gf_span){.size = file.st_size - start, .fd = in->fd, .start = start};
    return start >= 0 && start <= file.st_size;
}

/* Makes the input a file with the same bytes to come. Without a place for one, it stays a pipe. */
static bool spool(gf_input *in, gf_error *err)
{
    const char *directory = getenv("TMPDIR");
    directory = directory && *directory ? directory : "/tmp";
    gf_output file = {.fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), .directory = -1};
    if (file.fd < 0)
        return true;
    bool ok = true;
    while (ok && (ok = gf_input_fill(in, 1, err)) && in->available > 0) {
        ok = gf_output_write(&file, in->next, in->available, err) ||
             gf_fail_in(err, "its copy in %s", directory);
        gf_input_skip(in, in->available);
    }
    gf_input_close(in);
    *in = (gf_input){.fd = file.fd};
    return ok && (lseek(in->fd, 0, SEEK_SET) == 0 || gf_fail(err, "%m"));
}

bool gf_span_of_input(gf_input *in, gf_span *span, gf_error *err)
{
    enum { HELD_BYTES = 32 << 20 };
    if (gf_span_of_file(in, span))
        return true;
    if (!gf_input_fill(in, HELD_BYTES, err) || (!in->ended && !spool(in, err)))
        return false;
    if (gf_span_of_file(in, span))
        return true;
    if (!gf_input_fill(in, SIZE_MAX, err))
        return false;
    *span = (gf_span){.size = in->available, .data = in->next};
    return true;
}

bool gf_span_read(const gf_span *span, uint64_t offset, void *to, size_t size, gf_error *err)
{
    if (!gf_span_holds(span, offset, size))
        return gf_fail_cut_off(err);
    if (span->data && size > 0) {
        memcpy(to, span->data + offset, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(span->fd, (uint8_t *)to + done, size - done, span->start + offset + done);
        if (got == 0)
            return gf_fail_cut_off(err);
        if (got < 0 && errno != EINTR)
            return gf_fail(err, "%m");
        done += GF_MAX(got, 0);
    }
    return true;
}

uint64_t gf_span_number(const gf_span *span, uint64_t offset, int size, bool big_endian)
{
    uint8_t bytes[8];
    gf_error ignored;
    return gf_span_read(span, offset, bytes, size, &ignored)
               ? gf_load_ordered(bytes, size, big_endian)
               : 0;
}

bool gf_span_load(const gf_span *span, uint64_t offset, size_t size, gf_buffer *to, gf_error *err)
{
    to->size = 0;
    if (!gf_span_holds(span, offset, size))
        return gf_fail_cut_off(err);
    if (!gf_buffer_reserve(to, size, err) || !gf_span_read(span, offset, to->data, size, err))
        return false;
    to->size = size;
    return true;
}
