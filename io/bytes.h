/* Integers and samples as files store them. */
#ifndef GF_IO_BYTES_H
#define GF_IO_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "core/compiler.h"

#define GF_HOST_IS_BIG (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

GF_INLINE uint32_t gf_load_be(const uint8_t *bytes, int size)
{
    uint32_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

GF_INLINE uint32_t gf_load_le(const uint8_t *bytes, int size)
{
    uint32_t value = 0;
    for (int i = size - 1; i >= 0; i--)
        value = value << 8 | bytes[i];
    return value;
}

GF_INLINE void gf_store_be(uint8_t *bytes, int size, uint32_t value)
{
    for (int i = size - 1; i >= 0; i--, value >>= 8)
        bytes[i] = (uint8_t)value;
}

GF_INLINE void gf_store_le(uint8_t *bytes, int size, uint32_t value)
{
    for (int i = 0; i < size; i++, value >>= 8)
        bytes[i] = (uint8_t)value;
}

/* For a format that has either byte order, and numbers of up to 8 bytes. */
GF_INLINE uint64_t gf_load_ordered(const uint8_t *bytes, int size, bool big_endian)
{
    uint64_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

GF_INLINE void gf_store_ordered(uint8_t *bytes, int size, bool big_endian, uint64_t value)
{
    for (int i = 0; i < size; i++, value >>= 8)
        bytes[big_endian ? size - 1 - i : i] = (uint8_t)value;
}

/* The bits that a value needs: none for zero. */
GF_INLINE int gf_bit_width(uint32_t value)
{
#ifdef __CUDA_ARCH__
    return 32 - __clz(value);
#else
    return value ? 32 - __builtin_clz(value) : 0;
#endif
}

/* Converts, in place and in either direction, between the host's byte order and a file's. */
void gf_reorder_samples(uint8_t *data, size_t size, int sample_bytes, bool file_is_big);

#endif
