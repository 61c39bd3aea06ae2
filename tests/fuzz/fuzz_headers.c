/* The parsers that have no library to be compared with: Netpbm, NumPy, and those before OpenCV. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gf_error err;
    bool accepted;
    require(check_bands_against_whole((gf_buffer){(uint8_t *)data, size, size}, &accepted, &err),
            &err);
    return 0;
}
