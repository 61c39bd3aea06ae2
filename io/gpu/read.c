/* From a JPEG file to an image on a GPU: kernels or the engines give planes, which are merged. */
#include "core/clock.h"
#include "io/gpu/dct.h"
#include "io/gpu/engines.h"
#include "io/gpu/plain_jpeg.h"
#include "io/gpu/vet.h"
#include "io/jpeg/sequential.h"

enum { MAX_DATA_BYTES = 28 << 20 };

typedef struct decoding {
    gf_reader *reader;
    gf_device *gpu;
    gf_jpeg_window data;
    gf_vetted vetted;
    gf_order order;
} decoding;

gf_decoding_load gf_reader_decoding_load(const gf_reader *reader)
{
    gf_planes planes;
    if (!gf_plain_jpeg_planes(reader, &planes))
        return (gf_decoding_load){0};
    const gf_shape shape = reader->info.shape;
    const int divisor = GF_JPEG_SIDE / planes.of[0].side;
    return (gf_decoding_load){gf_row_bytes(shape) * shape.height * divisor * divisor,
                              divisor == 1 ? planes.size : 0};
}

/* The planes and the data may take a quarter of the GPU's allowance each. */
static bool vet(decoding *d, gf_error *err)
{
    gf_jpeg_sequential *sequential = gf_jpeg_sequential_of(d->reader);
    const size_t room = d->gpu->allowance ? d->gpu->allowance / 4 : SIZE_MAX;
    const gf_jpeg_scan *scan;
    if (d->order.planes.size > room)
        return true;
    if (!gf_jpeg_sequential_peek(sequential, MAX_DATA_BYTES, &scan, &d->data, err))
        return d->reader->info.name && gf_fail_in(err, "%s", d->reader->info.name);
    d->data.end = GF_MIN(d->data.end, MAX_DATA_BYTES);
    return gf_jpeg_vet(&d->vetted, d->gpu, gf_jpeg_sequential_header(sequential), scan, &d->data,
                       room, err);
}

/* The queue may be long, so the vetted data does not wait in it. */
static bool ask_engines(decoding *d, gf_engines *engines, gf_error *err)
{
    gf_buffer file = {0};
    const bool ok = gf_plain_jpeg_rewrite(d->reader, &d->order.planes, d->data.data, d->vetted.size,
                                          &file, err);
    gf_vetted_close(&d->vetted);
    d->order.file = file.data;
    d->order.size = file.size;
    if (ok)
        gf_engines_decode(engines, &d->order);
    gf_buffer_free(&file);
    return ok;
}

static bool merge(decoding *d, gf_view *image, gf_error *err)
{
    const gf_backend *backend = d->gpu->backend;
    image->data = backend->alloc(d->gpu, GF_ON_DEVICE, image->stride * image->bottom, err);
    gf_stream *stream = image->data ? backend->open_stream(d->gpu, err) : NULL;
    if (!stream)
        return false;
    const gf_step step = {.kernels = &gf_merge_planes, .args = &d->order.planes};
    const gf_call call = {&step, .in.data = d->order.out, .out = *image};
    const bool ok = backend->run(stream, &call, err) && backend->wait(stream, &(gf_times){0}, err);
    backend->close_stream(stream);
    return ok;
}

static bool decode(decoding *d, gf_engines *engines, gf_decoded *result, gf_error *err)
{
    gf_order *order = &d->order;
    if (!(order->out = d->gpu->backend->alloc(d->gpu, GF_ON_DEVICE, order->planes.size, err)))
        return false;
    result->by_engines = engines && gf_engines_want(engines, &order->planes);
    const bool ok = result->by_engines
                        ? ask_engines(d, engines, err)
                        : gf_vetted_unpack(&d->vetted, &order->planes, order->out, err);
    gf_vetted_close(&d->vetted);
    result->by_engines &= !order->refused;
    return ok && (order->refused || merge(d, &result->image, err));
}

bool gf_reader_read_to(gf_reader *reader, gf_device *gpu, gf_engines *engines, gf_decoded *result,
                       gf_times *times, gf_error *err)
{
    const double start = gf_now();
    const gf_shape shape = reader->info.shape;
    *result = (gf_decoded){.image = {shape, 0, shape.height, NULL, gf_stride(shape)}};
    decoding d = {.reader = reader, .gpu = gpu};
    if (!gf_plain_jpeg_planes(reader, &d.order.planes))
        return true;
    const bool ok = vet(&d, err) && (d.vetted.size == 0 || decode(&d, engines, result, err));
    gf_vetted_close(&d.vetted);
    gpu->backend->release(gpu, GF_ON_DEVICE, d.order.out);
    times->decode += gf_now() - start;
    return ok;
}
