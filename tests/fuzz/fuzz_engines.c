/* Whatever a GPU may decode must be a file that the CPU accepts, and give the CPU's pixels. */
#include "io/gpu/plain_jpeg.h"
#include "io/gpu/vet.h"
#include "io/jpeg/sequential.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/files.h"

/* Makes what the engines would be given. `file` stays empty if they would get nothing. */
static bool rewrite(gf_reader *reader, gf_device *device, gf_buffer *file, gf_error *err)
{
    gf_planes planes;
    if (!gf_plain_jpeg_planes(reader, &planes))
        return true;
    gf_jpeg_sequential *sequential = gf_jpeg_sequential_of(reader);
    const gf_jpeg_scan *scan;
    gf_jpeg_window data;
    gf_vetted v = {0};
    const bool ok =
        gf_jpeg_sequential_peek(sequential, SIZE_MAX, &scan, &data, err) &&
        gf_jpeg_vet(&v, device, gf_jpeg_sequential_header(sequential), scan, &data, SIZE_MAX,
                    err) &&
        (v.size == 0 || gf_plain_jpeg_rewrite(reader, &planes, data.data, v.size, file, err));
    gf_vetted_close(&v);
    return ok;
}

static bool compare(gf_reader *reader, gf_device *device, gf_buffer rewritten, int divisor,
                    gf_error *err)
{
    gf_view ours = {0}, theirs = {0};
    gf_decoded kernels = {0};
    gf_reader_shrink(reader, divisor);
    const bool ok = gf_reader_read_to(reader, device, NULL, &kernels, &(gf_times){0}, err) &&
                    gf_image_alloc(&ours, reader->info.shape, err) &&
                    gf_reader_read(reader, &ours, err) &&
                    libjpeg_decode(rewritten, divisor, &theirs, err) &&
                    (same_as_libjpegs(&ours, &theirs, divisor) ||
                     gf_fail(err, "rewriting changed the pixels")) &&
                    (!kernels.image.data || same_pixels(&ours, &kernels.image) ||
                     gf_fail(err, "the kernels' pixels differ"));
    device->backend->release(device, GF_ON_DEVICE, kernels.image.data);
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
    gf_buffer rewritten = {0};
    if (reader)
        require(
            rewrite(reader, reference, &rewritten, &err) &&
                (rewritten.size == 0 || compare(reader, reference, rewritten, 1 << size % 4, &err)),
            &err);
    gf_buffer_free(&rewritten);
    gf_device_close(reference);
    gf_reader_close(reader);
    return 0;
}
