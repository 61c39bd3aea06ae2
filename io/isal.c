#include "io/isal.h"

#include <isa-l/crc.h>
#include <isa-l/crc64.h>

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx"))) static void vzeroupper(void)
{
    _mm256_zeroupper();
}
#endif

static uint64_t leave_isal(uint64_t result)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx"))
        vzeroupper();
#endif
    return result;
}

uint32_t gf_crc32(uint32_t crc, const uint8_t *bytes, size_t size)
{
    return leave_isal(crc32_gzip_refl(crc, bytes, size));
}

uint64_t gf_crc64(uint64_t crc, const uint8_t *bytes, size_t size)
{
    return leave_isal(crc64_ecma_refl(crc, bytes, size));
}

uint32_t gf_adler32(uint32_t sums, const uint8_t *bytes, size_t size)
{
    return leave_isal(isal_adler32(sums, bytes, size));
}

int gf_isal_inflate(struct inflate_state *state)
{
    return (int)leave_isal(isal_inflate(state));
}
