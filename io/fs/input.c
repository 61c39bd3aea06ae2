#include "io/fs/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "core/text.h"
#include "io/bytes.h"

enum { READ_SIZE = 64 << 10 };

bool gf_input_open(gf_input *in, const char *path, gf_error *err)
{
    const int fd = gf_is_standard(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                        : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    *in = (gf_input){.fd = fd};
    return fd >= 0 || gf_fail(err, "%m");
}

void gf_input_close(gf_input *in)
{
    if (in->fd >= 0)
        close(in->fd);
    gf_buffer_free(&in->buffer);
    *in = gf_input_borrow(NULL, 0);
}

gf_input gf_input_borrow(const void *data, size_t size)
{
    return (gf_input){.next = data, .available = size, .ended = true, .fd = -1};
}

/* Moves the available bytes to the front of the buffer, and reads once after them. */
static bool read_more(gf_input *in, gf_error *err)
{
    gf_buffer *buffer = &in->buffer;
    if (in->available && in->next != buffer->data)
        memmove(buffer->data, in->next, in->available);
    buffer->size = in->available;
    const bool reserved = gf_buffer_reserve(buffer, READ_SIZE, err);
    in->next = buffer->data;
    if (!reserved)
        return false;

    /* A pipe is locked while it is copied from, so short reads into the cache suit both ends. */
    const size_t room = GF_MIN(buffer->capacity - buffer->size, GF_MAX(buffer->size, READ_SIZE));
    const ssize_t got = read(in->fd, buffer->data + buffer->size, room);
    if (got >= 0) {
        in->available += got;
        in->ended = got == 0;
    } else if (errno == EAGAIN) {
        poll(&(struct pollfd){.fd = in->fd, .events = POLLIN}, 1, -1);
    } else if (errno != EINTR) {
        return gf_fail(err, "%m");
    }
    return true;
}

bool gf_input_fill(gf_input *in, size_t size, gf_error *err)
{
    while (in->available < size && !in->ended)
        if (!read_more(in, err))
            return false;
    return true;
}

bool gf_input_need(gf_input *in, size_t size, gf_error *err)
{
    return gf_input_fill(in, size, err) && (in->available >= size || gf_fail_cut_off(err));
}

bool gf_input_read(gf_input *in, void *to, size_t size, gf_error *err)
{
    for (size_t done = 0; done < size;) {
        if (!gf_input_need(in, 1, err))
            return false;
        const size_t part = GF_MIN(size - done, in->available);
        if (to)
            memcpy((uint8_t *)to + done, in->next, part);
        gf_input_skip(in, part);
        done += part;
    }
    return true;
}

bool gf_input_read_rows(gf_input *in, const gf_view *rows, bool big_endian, gf_error *err)
{
    const size_t size = gf_row_bytes(rows->shape);
    for (int y = rows->top; y < rows->bottom; y++) {
        if (!gf_input_read(in, gf_row(rows, y), size, err))
            return false;
        gf_reorder_samples(gf_row(rows, y), size, gf_sample_bytes(rows->shape.depth), big_endian);
    }
    return true;
}

void gf_widen_pipe(int fd)
{
    enum { PIPE_BYTES = 1 << 20 }; /* the most that Linux grants without privileges */
    const int size = fcntl(fd, F_GETPIPE_SZ);
    if (size > 0 && size < PIPE_BYTES)
        fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
}
