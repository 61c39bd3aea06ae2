/* Our PNG decoder against libpng: on the bytes as they come, and with their checksums repaired. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (decoder_for(data, size) != &gf_png_decoder)
        return 0;
    gf_error err;
    gf_buffer file = {0};
    bool accepted;
    require(gf_buffer_append(&file, data, size, &err), &err);
    require(check_png_against_libpng(file, &accepted, &err), &err);
    repair_png_checksums(file);
    require(check_png_against_libpng(file, &accepted, &err), &err);
    require(check_frames_and_metadata(file, &err), &err);
    gf_buffer_free(&file);
    return 0;
}
