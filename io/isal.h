/*
 * Every call to ISA-L that may use wide vectors goes through here. Its assembly returns without
 * vzeroupper, after which Intel's CPUs run the thread's SSE code slowly: planning a resize took ten
 * times as long.
 */
#ifndef GF_IO_ISAL_H
#define GF_IO_ISAL_H

#include <isa-l/igzip_lib.h>
#include <stddef.h>
#include <stdint.h>

/* Each continues from an earlier result. */
uint32_t gf_crc32(uint32_t crc, const uint8_t *bytes, size_t size);
uint64_t gf_crc64(uint64_t crc, const uint8_t *bytes, size_t size); /* ECMA-182, reflected */
uint32_t gf_adler32(uint32_t sums, const uint8_t *bytes, size_t size);

int gf_isal_inflate(struct inflate_state *state);

#endif
