/*
 * Times the default PNG encoders from memory to memory, for small_files.py.
 *
 * Usage: bench_png_encode FILE...
 * A line for each file has the bytes and the least seconds on one core, and then those of the GPU's
 * encoder. Without a GPU its reference gives the same bytes, and the time is 0.
 */
#include <math.h>
#include <stdio.h>

#include "core/clock.h"
#include "io/format.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"

enum { RUNS = 9 };

static gf_error failure;

static void require(bool ok)
{
    if (!ok) {
        fprintf(stderr, "bench_png_encode: %s\n", failure.text);
        exit(EXIT_FAILURE);
    }
}

/* The image is in the device's memory, or without one in the host's. Returns the seconds. */
static double encode(gf_device *device, const gf_view *image, gf_buffer *file)
{
    gf_write_options options = default_writing;
    options.memory = file;
    const double start = gf_now();
    gf_writer *writer = gf_writer_open("out.png", gf_output_format("out.png", NULL, &failure),
                                       &options, image->shape, &failure);
    require(writer &&
            (device ? gf_write_from_device(device, &writer, image, 1, SIZE_MAX, &(gf_times){0},
                                           &failure)
                    : gf_writer_write(writer, image, &failure)) &&
            gf_writer_commit(writer, &failure));
    gf_writer_close(writer);
    return gf_now() - start;
}

static void report(gf_device *device, const gf_view *image, bool timed)
{
    gf_buffer file = {0};
    double least = encode(device, image, &file);
    for (int run = 1; timed && run < RUNS; run++)
        least = fmin(least, encode(device, image, &file));
    printf("%zu %.6f ", file.size, timed ? least : 0);
    gf_buffer_free(&file);
}

int main(int argc, char **argv)
{
    gf_device *device =
        has_gpu() ? gpu_or_skip() : gf_host_open(GF_TIER_REF, GF_ISA_BASELINE, &failure);
    gf_stream *stream = device ? device->backend->open_stream(device, &failure) : NULL;
    require(stream);
    for (int i = 1; i < argc; i++) {
        gf_view image, copy;
        require(read_image(argv[i], (reading){0}, &image, &failure) &&
                gf_device_image_alloc(device, &copy, image.shape, &failure) &&
                device->backend->upload(stream, &copy, &image, &failure) &&
                device->backend->wait(stream, &(gf_times){0}, &failure));
        report(NULL, &image, true);
        report(device, &copy, has_gpu());
        puts(argv[i]);
        gf_device_image_free(device, &copy);
        gf_image_free(&image);
    }
    device->backend->close_stream(stream);
    gf_device_close(device);
    return 0;
}
