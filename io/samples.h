/* Samples of the sizes that files have and images do not. */
#ifndef GF_IO_SAMPLES_H
#define GF_IO_SAMPLES_H

#include "core/pixel.h"

/* Sample `i` of a row of samples of up to 16 bits, packed from the high bit down. */
GF_INLINE uint32_t gf_packed_sample(const uint8_t *row, size_t i, int bits)
{
    const size_t first = i * bits, last = first + bits - 1;
    uint32_t window = 0;
    for (size_t at = first / 8; at <= last / 8; at++)
        window = window << 8 | row[at];
    return window >> (7 - last % 8) & ((1u << bits) - 1);
}

/* The nearest level of an integer depth to a value from 0 to `max`, which is at most 65535. */
GF_INLINE uint32_t gf_rescale(uint32_t value, uint32_t max, gf_depth depth)
{
    return (value * gf_full_sample(depth) + max / 2) / max;
}

/* IEEE 754's 16-bit float. */
GF_INLINE float gf_half_to_float(uint32_t half)
{
    const uint32_t sign = (half & 0x8000) << 16, rest = (half & 0x7FFF) << 13;
    if ((half & 0x7C00) == 0x7C00)
        return gf_bits_float(sign | 0x7F800000 | rest);
    return gf_bits_float(sign | rest) * 0x1p112f; /* the difference between the exponents' biases */
}

#endif
