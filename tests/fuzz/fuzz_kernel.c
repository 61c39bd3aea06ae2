/* The parser of convolution kernels. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/kernel_rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gf_error err;
    bool accepted;
    require(check_kernel_text(data, size, &accepted, &err), &err);
    return 0;
}
