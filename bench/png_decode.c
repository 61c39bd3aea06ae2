/*
 * Times the decoding of groups of PNG files on a GPU, step by step, and on all the CPU's cores.
 *
 * Usage: bench_png_decode COUNT[,COUNT...] FILE...
 * png_decode.py makes the files.
 * A group repeats the files until it has COUNT. Rates are GB/s of pixels, the median of five runs.
 * "whole" is one group from upload to verdicts, and "overlap" has three in flight on three streams.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/pool.h"
#include "io/decoder.h"
#include "io/png/gpu/decode.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/png_groups.h"

enum { RUNS = 5, IN_FLIGHT = 3, TURNS = 4, MAX_THREADS = 1024 };
enum { PARSE, UPLOAD, GATHER, INFLATE, UNFILTER, WHOLE, OVERLAPPED, CPU, COLUMNS };

typedef struct job {
    int count;
    uint8_t *block;
    gf_png_file *files;
    gf_view *images[IN_FLIGHT];
    double file_bytes, pixel_bytes;
    gf_stream *streams[IN_FLIGHT];
    gf_png_group *groups[IN_FLIGHT];
    gf_buffer pixels[MAX_THREADS];
} job;

static gf_error failure;
static const gf_backend *plain_backend;
static double seconds[COLUMNS];

static void require(bool ok)
{
    if (!ok) {
        fprintf(stderr, "bench_png_decode: %s\n", failure.text);
        exit(EXIT_FAILURE);
    }
}

/* Waits after each step, so that the device's events time it alone. */
static bool run_and_wait(gf_stream *stream, const gf_call *call, gf_error *err)
{
    const gf_kernels *kernels = call->step->kernels;
    gf_times times = {0};
    const bool ok =
        plain_backend->run(stream, call, err) && plain_backend->wait(stream, &times, err);
    const int column = kernels == &gf_png_gather    ? GATHER
                       : kernels == &gf_png_inflate ? INFLATE
                                                    : UNFILTER;
    seconds[column] += times.kernels;
    seconds[UPLOAD] += times.upload;
    return ok;
}

/* All in one block. */
static gf_view *allocate_images(const job *j, gf_device *gpu)
{
    size_t size = 0;
    for (int i = 0; i < j->count; i++)
        size += gf_stride(j->files[i].image.shape) * j->files[i].image.shape.height;
    gf_view *images = gf_alloc(j->count * sizeof *images, &failure);
    uint8_t *at = gpu->backend->alloc(gpu, GF_ON_DEVICE, size, &failure);
    require(images && at);
    for (int i = 0; i < j->count; i++) {
        const gf_shape shape = j->files[i].image.shape;
        images[i] = (gf_view){shape, 0, shape.height, at, (ptrdiff_t)gf_stride(shape)};
        at += images[i].stride * shape.height;
    }
    return images;
}

static void fill_job(job *j, gf_device *gpu, const gf_buffer *sources, int source_count)
{
    for (int i = 0; i < j->count; i++)
        j->file_bytes += sources[i % source_count].size;
    require((j->block = gpu->backend->alloc(gpu, GF_STAGING, j->file_bytes, &failure)) &&
            (j->files = gf_alloc(j->count * sizeof *j->files, &failure)));
    uint8_t *at = j->block;
    for (int i = 0; i < j->count; at += j->files[i++].size) {
        const gf_buffer *source = &sources[i % source_count];
        gf_png_parse(&j->files[i], memcpy(at, source->data, source->size), source->size, false);
        const gf_shape shape = j->files[i].image.shape;
        j->pixel_bytes += (double)gf_row_bytes(shape) * shape.height;
    }
    for (int i = 0; i < IN_FLIGHT; i++) {
        require((j->streams[i] = gpu->backend->open_stream(gpu, &failure)) &&
                (j->groups[i] = gf_png_group_open(gpu, &failure)));
        j->images[i] = allocate_images(j, gpu);
    }
}

/* Decodes the files `times` over, on `width` streams in turn. Gives the seconds for each time. */
static double decode_on_gpu(job *j, gf_device *gpu, int width, int times)
{
    const double start = gf_now();
    for (int i = 0; i < times + width; i++) {
        gf_stream *stream = j->streams[i % width];
        gf_png_group *group = j->groups[i % width];
        require(i < width || gpu->backend->wait(stream, &(gf_times){0}, &failure));
        for (int file = 0; i >= width && file < j->count; file++)
            require(gf_png_group_decoded(group, file) || gf_fail(&failure, "a file was left"));
        require(i >= times || gf_png_group_decode(group, stream, j->files, j->images[i % width],
                                                  j->count, &failure));
    }
    return (gf_now() - start) / times;
}

static void time_gpu(job *j, gf_device *gpu)
{
    const double start = gf_now();
    for (int i = 0; i < j->count; i++)
        gf_png_parse(&j->files[i], j->files[i].data, j->files[i].size, false);
    seconds[PARSE] = gf_now() - start;

    gf_backend stepwise = *(plain_backend = gpu->backend);
    stepwise.run = run_and_wait;
    gpu->backend = &stepwise;
    decode_on_gpu(j, gpu, 1, 1);
    gpu->backend = plain_backend;
    seconds[WHOLE] = decode_on_gpu(j, gpu, 1, 1);
    seconds[OVERLAPPED] = decode_on_gpu(j, gpu, IN_FLIGHT, IN_FLIGHT * TURNS);
}

/* In bands that stay in the cache, as the engine reads. */
static bool decode_on_cpu(void *arg, int item, int slot, gf_error *err)
{
    enum { BAND_BYTES = 256 << 10 };
    job *j = arg;
    const gf_png_file *file = &j->files[item];
    const gf_shape shape = file->image.shape;
    const size_t stride = gf_stride(shape);
    const int rows = (int)GF_DIV_UP(BAND_BYTES, stride);
    const gf_read_options options = {.max_pixels = INT64_MAX, .threads = 1};
    gf_reader *reader = gf_reader_open_memory(file->data, file->size, &options, err);
    bool ok = reader && gf_buffer_reserve(&j->pixels[slot], stride * rows, err);
    for (int y = 0; ok && y < shape.height; y += rows) {
        const gf_view band = {shape, y, GF_MIN(y + rows, shape.height), j->pixels[slot].data,
                              (ptrdiff_t)stride};
        ok = gf_reader_read(reader, &band, err);
    }
    gf_reader_close(reader);
    return ok;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(job *j, gf_device *gpu, gf_pool *pool)
{
    double runs[COLUMNS][RUNS];
    for (int run = -1; run < RUNS; run++) { /* the first allocates and warms up */
        memset(seconds, 0, sizeof seconds);
        time_gpu(j, gpu);
        const double start = gf_now();
        require(gf_pool_run(pool, j->count, gf_pool_threads(pool), decode_on_cpu, j, &failure));
        seconds[CPU] = gf_now() - start;
        for (int column = 0; run >= 0 && column < COLUMNS; column++)
            runs[column][run] = seconds[column];
    }
    printf("%6d %6.1f", j->count, j->pixel_bytes / j->file_bytes);
    for (int column = 0; column < COLUMNS; column++) {
        qsort(runs[column], RUNS, sizeof(double), ascending);
        printf(" %8.1f", j->pixel_bytes / runs[column][RUNS / 2] / 1e9);
    }
    printf(" %10.2f\n", runs[WHOLE][RUNS / 2] * 1e3);
}

static void free_job(job *j, gf_device *gpu)
{
    for (int i = 0; i < IN_FLIGHT; i++) {
        gf_png_group_close(j->groups[i]);
        gpu->backend->close_stream(j->streams[i]);
        gpu->backend->release(gpu, GF_ON_DEVICE, j->images[i]->data);
        free(j->images[i]);
    }
    gpu->backend->release(gpu, GF_STAGING, j->block);
    free(j->files);
    for (int i = 0; i < MAX_THREADS; i++)
        gf_buffer_free(&j->pixels[i]);
}

/* The pixels are checked against libpng's before anything is timed. */
static gf_buffer *load_sources(gf_device *gpu, char **paths, int count)
{
    gf_buffer *sources = gf_alloc(count * sizeof *sources, &failure);
    require(sources);
    for (int i = 0; i < count; i++) {
        bool decoded;
        sources[i] = load_bytes(paths[i]);
        require(check_png_group(gpu, &sources[i], 1, false, &decoded, &failure) &&
                (decoded || gf_fail(&failure, "%s is not for a GPU", paths[i])));
    }
    return sources;
}

int main(int argc, char **argv)
{
    require(argc > 2 || gf_fail(&failure, "usage: bench_png_decode COUNT[,COUNT...] FILE..."));
    gf_device *gpu = gpu_or_skip();
    gf_pool *pool = gf_pool_create(GF_MIN(sysconf(_SC_NPROCESSORS_ONLN), MAX_THREADS), &failure);
    require(pool);
    gf_buffer *sources = load_sources(gpu, argv + 2, argc - 2);
    printf("%s; %d threads\n", gpu->model, gf_pool_threads(pool));
    puts(" files  ratio    parse   upload   gather  inflate unfilter    whole  overlap      cpu"
         "  whole, ms");
    for (char *list = argv[1], *item; (item = strsep(&list, ","));) {
        job j = {.count = (int)strtol(item, NULL, 10)};
        require(j.count > 0 || gf_fail(&failure, "\"%s\" is not a count", item));
        fill_job(&j, gpu, sources, argc - 2);
        measure(&j, gpu, pool);
        free_job(&j, gpu);
    }
    for (int i = 0; i < argc - 2; i++)
        gf_buffer_free(&sources[i]);
    free(sources);
    gf_pool_destroy(pool);
    gf_device_close(gpu);
    return 0;
}
