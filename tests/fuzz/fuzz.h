#ifndef GF_TESTS_FUZZ_H
#define GF_TESTS_FUZZ_H

#include <stdio.h>
#include <string.h>

#include "io/decoder.h"
#include "tests/support/codec_oracles.h"
#include "tests/support/file_rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Stops the fuzzer on a broken rule. */
static inline void require(bool ok, const gf_error *err)
{
    if (!ok) {
        fprintf(stderr, "%s\n", err->text);
        abort();
    }
}

static inline const gf_decoder *decoder_for(const uint8_t *data, size_t size)
{
    const gf_format *format = gf_format_of_content(data, size);
    return format ? format->decoder : NULL;
}

#endif
