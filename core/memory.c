#include "core/memory.h"

#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static void *checked(void *block, size_t size, gf_error *err)
{
    if (!block) {
        gf_error_set(err, "out of memory (%zu bytes wanted)", size);
        err->kind = GF_NO_MEMORY;
    }
    return block;
}

void *gf_alloc(size_t size, gf_error *err)
{
    /* Faulting in 4 KiB pages costs more than most filters do, so a nearly huge end is made one. */
    if (size % HUGE_PAGE >= HUGE_PAGE * 3 / 4 && size < SIZE_MAX / 2)
        size = GF_ROUND_UP(size, HUGE_PAGE);
    const bool huge = size >= HUGE_PAGE;
    void *block = NULL;
    if (posix_memalign(&block, huge ? HUGE_PAGE : GF_CACHE_LINE, GF_MAX(size, 1)) != 0)
        return checked(NULL, size, err);
    if (huge)
        madvise(block, size, MADV_HUGEPAGE);
    return block;
}

void *gf_alloc_zero(size_t size, gf_error *err)
{
    return checked(calloc(1, GF_MAX(size, 1)), size, err);
}

void *gf_realloc(void *block, size_t size, gf_error *err)
{
    return checked(realloc(block, GF_MAX(size, 1)), size, err);
}

char *gf_copy_text(const char *text, gf_error *err)
{
    return checked(strdup(text), strlen(text) + 1, err);
}

bool gf_buffer_reserve(gf_buffer *buffer, size_t extra, gf_error *err)
{
    if (extra <= buffer->capacity - buffer->size)
        return true;
    if (extra > SIZE_MAX / 2 - buffer->size)
        return checked(NULL, extra, err);
    const size_t capacity = GF_MAX(buffer->size + extra, 2 * buffer->capacity);
    uint8_t *data = gf_realloc(buffer->data, capacity, err);
    if (!data)
        return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

bool gf_buffer_append(gf_buffer *buffer, const void *data, size_t size, gf_error *err)
{
    if (size == 0)
        return true;
    if (!gf_buffer_reserve(buffer, size, err))
        return false;
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    return true;
}

void gf_buffer_free(gf_buffer *buffer)
{
    free(buffer->data);
    *buffer = (gf_buffer){0};
}
