/* Every format but PNG and JPEG: in bands against whole, then its later frames and metadata. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const gf_decoder *decoder = decoder_for(data, size);
    if (decoder == &gf_png_decoder || decoder == &gf_jpeg_decoder)
        return 0;
    gf_error err;
    const gf_buffer file = {(uint8_t *)data, size, size};
    require(check_bands_against_whole(file, &(bool){0}, &err), &err);
    require(check_frames_and_metadata(file, &err), &err);
    return 0;
}
