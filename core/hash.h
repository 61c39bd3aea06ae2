/* A 64-bit hash for names and fingerprints. Batches store its values, so it can never change. */
#ifndef GF_CORE_HASH_H
#define GF_CORE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* FNV-1a: start with this, and add bytes in any number of pieces. */
#define GF_HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t gf_hash_add(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* FNV's low bits are poor, so MurmurHash3's last step stirs them. */
static inline uint64_t gf_hash(const void *bytes, size_t size)
{
    uint64_t hash = gf_hash_add(GF_HASH_START, bytes, size);
    hash = (hash ^ hash >> 33) * UINT64_C(0xff51afd7ed558ccd);
    hash = (hash ^ hash >> 33) * UINT64_C(0xc4ceb9fe1a85ec53);
    return hash ^ hash >> 33;
}

static inline uint64_t gf_hash_text(const char *text)
{
    return gf_hash(text, strlen(text));
}

#endif
