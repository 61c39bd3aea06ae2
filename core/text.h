/* Text as editors, shells and spreadsheets save it. */
#ifndef GF_CORE_TEXT_H
#define GF_CORE_TEXT_H

#include "core/memory.h"

/* Whether a path, which may be NULL, is "-": standard input or output. */
GF_INLINE bool gf_is_standard(const char *path)
{
    return path && path[0] == '-' && !path[1];
}

/* Whether these bytes start with a UTF-16 byte order mark, as PowerShell's files do. */
bool gf_is_utf16(const void *bytes, size_t size);

/* Passes over a UTF-8 byte order mark, if there is one. */
const char *gf_after_bom(const char *text);

/*
 * Fills an empty buffer with UTF-8 that has no byte order mark, and a NUL that `size` does not
 * count. Only UTF-16 is converted or checked. The buffer must be freed even if this fails.
 */
bool gf_decode_text(gf_buffer *text, const void *bytes, size_t size, gf_error *err);

#endif
