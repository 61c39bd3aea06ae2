/* From a JPEG file to an image on a GPU: the engines give planes, and a kernel merges them. */
#include "core/clock.h"
#include "io/gpu/engines.h"
#include "io/gpu/plain_jpeg.h"

size_t gf_reader_engine_bytes(const gf_reader *reader)
{
    gf_planes planes;
    return gf_plain_jpeg_planes(reader, &planes) ? planes.size : 0;
}

static bool merge(gf_device *gpu, gf_order *order, gf_view *image, gf_error *err)
{
    const gf_backend *backend = gpu->backend;
    image->data = backend->alloc(gpu, GF_ON_DEVICE, image->stride * image->bottom, err);
    gf_stream *stream = image->data ? backend->open_stream(gpu, err) : NULL;
    if (!stream)
        return false;
    const gf_step step = {.kernels = &gf_merge_planes, .args = &order->planes};
    const gf_call call = {&step, .in.data = order->out, .out = *image};
    const bool ok = backend->run(stream, &call, err) && backend->wait(stream, &(gf_times){0}, err);
    backend->close_stream(stream);
    return ok;
}

static bool decode(gf_engines *engines, gf_order *order, gf_view *image, gf_error *err)
{
    gf_device *gpu = gf_engines_device(engines);
    order->out = gpu->backend->alloc(gpu, GF_ON_DEVICE, order->planes.size, err);
    const bool ok =
        order->out && (!gf_engines_decode(engines, order) || merge(gpu, order, image, err));
    gpu->backend->release(gpu, GF_ON_DEVICE, order->out);
    return ok;
}

bool gf_reader_read_to(gf_reader *reader, gf_engines *engines, gf_view *image, gf_times *times,
                       gf_error *err)
{
    const gf_shape shape = reader->info.shape;
    *image = (gf_view){shape, 0, shape.height, NULL, gf_stride(shape)};
    gf_order order = {0};
    if (!gf_plain_jpeg_planes(reader, &order.planes) || !gf_engines_want(engines, &order.planes))
        return true;

    const double start = gf_now();
    gf_buffer file = {0};
    bool ok = gf_plain_jpeg_rewrite(reader, gf_engines_device(engines), &order.planes, &file, err);
    times->decode += gf_now() - start;
    order.file = file.data;
    order.size = file.size;
    ok = ok && (file.size == 0 || decode(engines, &order, image, err));
    gf_buffer_free(&file);
    return ok;
}
