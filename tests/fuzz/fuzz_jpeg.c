/* Our JPEG decoder in bands against itself whole, and against libjpeg, at any scale. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gf_error err;
    bool accepted;
    const gf_buffer file = {(uint8_t *)data, size, size};
    if (decoder_for(data, size) == &gf_jpeg_decoder)
        require(check_jpeg_against_libjpeg(file, 1 << size % 4, &accepted, &err), &err);
    return 0;
}
