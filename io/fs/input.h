/* Bytes from a file, a pipe or memory, read once from front to back. Errors name no file. */
#ifndef GF_IO_FS_INPUT_H
#define GF_IO_FS_INPUT_H

#include "core/image.h"
#include "core/memory.h"
#include "io/failure.h"

typedef struct gf_input {
    const uint8_t *next; /* the bytes that have arrived and are not yet consumed */
    size_t available;
    bool ended; /* no more will arrive */
    int fd;     /* -1 for memory */
    gf_buffer buffer;
} gf_input;

/* "-" is standard input. An input must be closed even if this fails. */
bool gf_input_open(gf_input *in, const char *path, gf_error *err);
void gf_input_close(gf_input *in);

/* An input over bytes that outlive it. */
gf_input gf_input_borrow(const void *data, size_t size);

/* Makes `size` bytes available, or all that are left. It may move them. */
bool gf_input_fill(gf_input *in, size_t size, gf_error *err);

/* The same, but it is an error if fewer are left. */
bool gf_input_need(gf_input *in, size_t size, gf_error *err);

/* Consumes `size` bytes, copying them unless `to` is NULL. */
bool gf_input_read(gf_input *in, void *to, size_t size, gf_error *err);

/* Fills a view from packed rows of samples in the given byte order. */
bool gf_input_read_rows(gf_input *in, const gf_view *rows, bool big_endian, gf_error *err);

/* Gives a pipe room for more bytes, so that its two ends wait less for each other. */
void gf_widen_pipe(int fd);

/* Consumes bytes that are available. */
GF_INLINE void gf_input_skip(gf_input *in, size_t size)
{
    in->next += size;
    in->available -= size;
}

#endif
