/* Whatever a GPU's JPEG engines would be given must be a file that the CPU accepts, unchanged. */
#include "io/gpu/plain_jpeg.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/files.h"

static bool compare(gf_reader *reader, gf_buffer rewritten, gf_error *err)
{
    gf_view ours = {0}, theirs = {0};
    const bool ok = gf_image_alloc(&ours, reader->info.shape, err) &&
                    gf_reader_read(reader, &ours, err) &&
                    libjpeg_decode(rewritten, 1, &theirs, err) &&
                    (same_pixels(&ours, &theirs) || gf_fail(err, "rewriting changed the pixels"));
    gf_image_free(&ours);
    gf_image_free(&theirs);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (decoder_for(data, size) != &gf_jpeg_decoder)
        return 0;
    gf_error err;
    const gf_read_options options = {.max_pixels = 1 << 20, .threads = 1};
    gf_reader *reader = gf_reader_open_memory(data, size, &options, &err);
    gf_device *reference = gf_host_open(GF_TIER_REF, GF_ISA_BASELINE, &err);
    gf_planes planes;
    gf_buffer rewritten = {0};
    if (reader && gf_plain_jpeg_planes(reader, &planes))
        require(gf_plain_jpeg_rewrite(reader, reference, &planes, &rewritten, &err) &&
                    (rewritten.size == 0 || compare(reader, rewritten, &err)),
                &err);
    gf_buffer_free(&rewritten);
    gf_device_close(reference);
    gf_reader_close(reader);
    return 0;
}
