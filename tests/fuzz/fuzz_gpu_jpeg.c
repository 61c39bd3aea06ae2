/* Whatever a GPU decodes must be a file that the CPU accepts, and give the CPU's pixels. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/files.h"

static bool compare(gf_reader *reader, gf_device *device, int divisor, gf_error *err)
{
    gf_view on_cpu = {0}, on_gpu = {0};
    gf_reader_shrink(reader, divisor);
    const bool ok =
        gf_read_to_device(device, &reader, &on_gpu, 1, NULL, &(gf_times){0}, err) &&
        (!on_gpu.data ||
         (gf_image_alloc(&on_cpu, reader->info.shape, err) &&
          gf_reader_read(reader, &on_cpu, err) &&
          (same_pixels(&on_cpu, &on_gpu) || gf_fail(err, "the kernels' pixels differ"))));
    device->backend->release(device, GF_ON_DEVICE, on_gpu.data);
    gf_image_free(&on_cpu);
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
    if (reader)
        require(compare(reader, reference, 1 << size % 4, &err), &err);
    gf_device_close(reference);
    gf_reader_close(reader);
    return 0;
}
