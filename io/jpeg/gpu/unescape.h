/* Takes the escapes out of a JPEG's data, in place. */
#ifndef GF_IO_JPEG_GPU_UNESCAPE_H
#define GF_IO_JPEG_GPU_UNESCAPE_H

#include <stdint.h>
#include <string.h>

typedef struct gf_unescaper {
    uint8_t *data;
    size_t size;               /* of what is done, at the front */
    const uint8_t *next, *end; /* what is still to do */
} gf_unescaper;

/* Goes through the next marker, and gives its second byte; 0 if there is none. */
static inline int gf_unescape_to_marker(gf_unescaper *u)
{
    for (;;) {
        const uint8_t *escape = memchr(u->next, 0xFF, u->end - u->next);
        if (!escape || escape + 1 == u->end)
            return 0;
        const int marker = escape[1];
        const size_t size = escape - u->next + (marker == 0);
        memmove(u->data + u->size, u->next, size);
        u->size += size;
        u->next = escape + 2;
        if (marker)
            return marker;
    }
}

#endif
