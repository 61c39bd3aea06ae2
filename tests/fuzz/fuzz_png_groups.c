/* Whatever PNG a GPU may decode must be one that libpng and our reader accept, with their pixels.
 */
#include "tests/fuzz/fuzz.h"
#include "tests/support/png_groups.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gf_error err;
    gf_buffer files[2] = {0};
    bool decoded[GF_COUNT(files)];
    gf_device *reference = gf_host_open(GF_TIER_REF, GF_ISA_BASELINE, &err);
    require(reference && gf_buffer_append(&files[0], data, size, &err) &&
                gf_buffer_append(&files[1], data, size, &err),
            &err);
    repair_png_checksums(files[1]);
    require(check_png_group(reference, files, GF_COUNT(files), size % 8 == 0, decoded, &err), &err);
    gf_buffer_free(&files[0]);
    gf_buffer_free(&files[1]);
    gf_device_close(reference);
    return 0;
}
