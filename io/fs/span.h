/* A file's bytes, for formats that are not read from front to back. Any thread may read them. */
#ifndef GF_IO_FS_SPAN_H
#define GF_IO_FS_SPAN_H

#include "io/fs/input.h"

typedef struct gf_span {
    uint64_t size;
    const uint8_t *data; /* NULL if they are on disk: in `fd`, from `start` */
    int fd;
    uint64_t start;
} gf_span;

/*
 * What is left of an input, which must stay open. A file stays on disk; a pipe is read to its end,
 * and if it is long it is kept in a nameless file in TMPDIR.
 */
bool gf_span_of_input(gf_input *in, gf_span *span, gf_error *err);

/* The same, but false for a pipe, which is left alone. */
bool gf_span_of_file(const gf_input *in, gf_span *span);

GF_INLINE bool gf_span_holds(const gf_span *span, uint64_t offset, uint64_t size)
{
    return offset <= span->size && size <= span->size - offset;
}

bool gf_span_read(const gf_span *span, uint64_t offset, void *to, size_t size, gf_error *err);

/* An integer of up to 8 bytes. It is 0 if it cannot be read, as beyond the end. */
uint64_t gf_span_number(const gf_span *span, uint64_t offset, int size, bool big_endian);

/* Replaces the buffer's content. It grows only if the bytes exist. */
bool gf_span_load(const gf_span *span, uint64_t offset, size_t size, gf_buffer *to, gf_error *err);

#endif
