/* From a JPEG file to an image on a GPU: kernels give planes, which are merged. */
#include "core/clock.h"
#include "io/jpeg/gpu/dct.h"
#include "io/jpeg/gpu/supported.h"
#include "io/jpeg/gpu/validate.h"
#include "io/jpeg/sequential.h"

enum { MAX_DATA_BYTES = 28 << 20 };

typedef struct decoding {
    gf_reader *reader;
    gf_device *gpu;
    gf_jpeg_window data;
    gf_validated_scan scan_data;
    gf_planes planes;
    uint8_t *samples; /* the planes, on the GPU */
} decoding;

size_t gf_reader_gpu_samples(const gf_reader *reader)
{
    gf_planes planes;
    if (!gf_jpeg_gpu_supports(reader, &planes))
        return 0;
    const gf_shape shape = reader->info.shape;
    const int divisor = GF_JPEG_SIDE / planes.of[0].side;
    return gf_row_bytes(shape) * shape.height * divisor * divisor;
}

/* The planes and the data may take a quarter of the GPU's budget each. */
static bool validate(decoding *d, gf_error *err)
{
    gf_jpeg_sequential *sequential = gf_jpeg_sequential_of(d->reader);
    const size_t room = d->gpu->budget ? d->gpu->budget / 4 : SIZE_MAX;
    const gf_jpeg_scan *scan;
    if (d->planes.size > room)
        return true;
    if (!gf_jpeg_sequential_peek(sequential, MAX_DATA_BYTES, &scan, &d->data, err))
        return d->reader->info.name && gf_fail_in(err, "%s", d->reader->info.name);
    d->data.end = GF_MIN(d->data.end, MAX_DATA_BYTES);
    return gf_jpeg_validate_scan(&d->scan_data, d->gpu, gf_jpeg_sequential_header(sequential), scan,
                                 &d->data, room, err);
}

static bool merge(decoding *d, gf_view *image, gf_error *err)
{
    const gf_backend *backend = d->gpu->backend;
    image->data = backend->alloc(d->gpu, GF_ON_DEVICE, image->stride * image->bottom, err);
    gf_stream *stream = image->data ? backend->open_stream(d->gpu, err) : NULL;
    if (!stream)
        return false;
    const gf_step step = {.kernels = &gf_merge_planes, .args = &d->planes};
    const gf_call call = {&step, .in.data = d->samples, .out = *image};
    const bool ok = backend->run(stream, &call, err) && backend->wait(stream, &(gf_times){0}, err);
    backend->close_stream(stream);
    return ok;
}

static bool decode(decoding *d, gf_view *image, gf_error *err)
{
    const bool ok =
        (d->samples = d->gpu->backend->alloc(d->gpu, GF_ON_DEVICE, d->planes.size, err)) &&
        gf_validated_scan_decode(&d->scan_data, &d->planes, d->samples, err);
    gf_validated_scan_close(&d->scan_data);
    return ok && merge(d, image, err);
}

bool gf_reader_read_to(gf_reader *reader, gf_device *gpu, gf_view *image, gf_times *times,
                       gf_error *err)
{
    const double start = gf_now();
    const gf_shape shape = reader->info.shape;
    *image = (gf_view){shape, 0, shape.height, NULL, gf_stride(shape)};
    decoding d = {.reader = reader, .gpu = gpu};
    if (!gf_jpeg_gpu_supports(reader, &d.planes))
        return true;
    const bool ok = validate(&d, err) && (d.scan_data.size == 0 || decode(&d, image, err));
    gf_validated_scan_close(&d.scan_data);
    gpu->backend->release(gpu, GF_ON_DEVICE, d.samples);
    times->decode += gf_now() - start;
    return ok;
}
