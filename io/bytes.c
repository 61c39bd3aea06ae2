#include "io/bytes.h"

GF_INLINE void reverse_each(uint8_t *data, size_t size, int sample_bytes)
{
    for (size_t at = 0; at < size; at += sample_bytes) {
        for (int i = 0, j = sample_bytes - 1; i < j; i++, j--) {
            const uint8_t first = data[at + i];
            data[at + i] = data[at + j];
            data[at + j] = first;
        }
    }
}

void gf_reorder_samples(uint8_t *data, size_t size, int sample_bytes, bool file_is_big)
{
    if (file_is_big == GF_HOST_IS_BIG)
        return;
    if (sample_bytes == 2)
        reverse_each(data, size, 2); /* a constant, so that the common case vectorises */
    else if (sample_bytes > 2)
        reverse_each(data, size, sample_bytes);
}
