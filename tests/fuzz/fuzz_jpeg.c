/* Our JPEG decoder in bands against itself whole, and against libjpeg; and EXIF, XMP and ICC. */
#include "io/jpeg/gain_map.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (decoder_for(data, size) != &gf_jpeg_decoder)
        return 0;
    gf_error err;
    const gf_buffer file = {(uint8_t *)data, size, size};
    require(check_jpeg_against_libjpeg(file, 1 << size % 4, &(bool){0}, &err), &err);
    require(check_frames_and_metadata(file, &err), &err);
    gf_gain_map map;
    require(gf_jpeg_find_gain_map(&(gf_span){.size = size, .data = data}, &map, &err) &&
                ((map.start <= map.end && map.end <= size) ||
                 gf_fail(&err, "a gain map lies outside the file")),
            &err);
    return 0;
}
