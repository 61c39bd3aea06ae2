/* Memory that betrays a kernel which strays outside it. */
#ifndef GF_TESTS_GUARDED_H
#define GF_TESTS_GUARDED_H

#include "core/image.h"

/* What guarded memory is filled with. */
enum { CANARY = 0xA5 };

/* A block with an inaccessible page just after its last byte, or just before its first. */
typedef struct guarded {
    uint8_t *data;
    void *mapping;
    size_t mapped;
} guarded;

guarded guarded_alloc(size_t size, bool guard_front);
void guarded_free(guarded *block);

/* A view of `rows` in a new guarded block, with `padding` bytes between rows. */
gf_view guarded_view(guarded *block, gf_shape shape, gf_rows rows, size_t padding,
                     bool guard_front);

/* Whether the bytes between rows, from `first` bytes into each row, are still canaries. */
bool padding_intact(const gf_view *view, size_t first);

#endif
