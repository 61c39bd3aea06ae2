/* Allocation that reports failure as an error. Everything from here is released with free(). */
#ifndef GF_CORE_MEMORY_H
#define GF_CORE_MEMORY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "core/error.h"

GF_BEGIN_C

enum { GF_CACHE_LINE = 64 };

/* Uninitialised and aligned to a cache line; large blocks ask for huge pages. */
void *gf_alloc(size_t size, gf_error *err);

/* Zeroed, with malloc's alignment. */
void *gf_alloc_zero(size_t size, gf_error *err);

/* As realloc(), so the old block outlives a failure. */
void *gf_realloc(void *block, size_t size, gf_error *err);

char *gf_copy_text(const char *text, gf_error *err);

/* Bytes that grow. All zero is an empty buffer. */
typedef struct gf_buffer {
    uint8_t *data;
    size_t size, capacity;
} gf_buffer;

/* Makes room for `extra` bytes after `size`. */
bool gf_buffer_reserve(gf_buffer *buffer, size_t extra, gf_error *err);
bool gf_buffer_append(gf_buffer *buffer, const void *data, size_t size, gf_error *err);
void gf_buffer_free(gf_buffer *buffer);

GF_END_C

#endif
