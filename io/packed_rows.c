#include "io/packed_rows.h"

#include "io/bytes.h"

/* A grey's low bits repeat its high ones, so it packs as an index does. Returns the bits in error.
 */
GF_INLINE uint64_t pack_eight(uint8_t *out, const uint8_t *samples, int bits, uint64_t step)
{
    uint64_t all;
    memcpy(&all, samples, sizeof all);
    all = GF_HOST_IS_BIG ? all : __builtin_bswap64(all);
    const uint64_t low = all & 0x0101010101010101u * ((1u << bits) - 1);
    uint64_t joined = (low | low >> (8 - bits)) & 0x00FF00FF00FF00FF;
    joined = (joined | joined >> (16 - 2 * bits)) & 0x0000FFFF0000FFFF;
    gf_store_be(out, bits, (uint32_t)(joined | joined >> (32 - 4 * bits)));
    return all ^ low * step;
}

GF_INLINE bool pack(uint8_t *out, const uint8_t *samples, int count, int bits, bool gray)
{
    const uint64_t step = gray ? gf_gray_step(bits) : 1;
    uint64_t wrong = 0;
    for (; count >= 8; count -= 8, samples += 8, out += bits)
        wrong |= pack_eight(out, samples, bits, step);
    uint8_t rest[8] = {0}, packed[4];
    wrong |= pack_eight(packed, memcpy(rest, samples, count), bits, step);
    memcpy(out, packed, gf_packed_bytes(count, bits));
    return !wrong;
}

bool gf_pack_row(uint8_t *out, const uint8_t *samples, int count, int bits, bool gray,
                 gf_error *err)
{
    if (bits == 8) {
        memcpy(out, samples, count);
        return true;
    }
    const bool fits = bits == 1   ? pack(out, samples, count, 1, gray)
                      : bits == 2 ? pack(out, samples, count, 2, gray)
                                  : pack(out, samples, count, 4, gray);
    if (fits || gray)
        return fits || gf_fail(err, "a grey level cannot be stored in %d-bit samples", bits);
    while (*samples >> bits == 0)
        samples++;
    return gf_fail(err, "index %d is not in the palette", *samples);
}

GF_INLINE void unpack(uint8_t *out, const uint8_t *packed, size_t count, unsigned bits,
                      const uint8_t *table)
{
    for (size_t x = 0; x < count; x++)
        out[x] =
            table[packed[x / (8 / bits)] >> (8 - bits - x % (8 / bits) * bits) & ((1 << bits) - 1)];
}

void gf_unpack_row(uint8_t *out, const uint8_t *packed, int count, int bits, const uint8_t *table)
{
    if (bits == 1)
        unpack(out, packed, count, 1, table);
    else if (bits == 2)
        unpack(out, packed, count, 2, table);
    else if (bits == 4)
        unpack(out, packed, count, 4, table);
    else
        unpack(out, packed, count, 8, table);
}
