#include "io/jpeg/gpu/decoder.h"

#include "device/shares.h"
#include "io/jpeg/gpu/supported.h"
#include "io/jpeg/gpu/validate.h"
#include "io/jpeg/sequential.h"

enum { MAX_DATA_BYTES = 28 << 20 };

typedef struct decoding {
    gf_gpu_scan scan;
    gf_planes planes;
    uint8_t *samples; /* the planes, on the GPU */
    gf_step merge;
} decoding;

static size_t full_samples(const gf_reader *reader)
{
    gf_planes planes;
    if (!gf_jpeg_gpu_supports(reader, &planes))
        return 0;
    const gf_shape shape = reader->info.shape;
    const int divisor = GF_JPEG_SIDE / planes.of[0].side;
    return gf_row_bytes(shape) * shape.height * divisor * divisor;
}

static bool queue_sync(decoding *d, gf_reader *reader, gf_error *err)
{
    gf_jpeg_sequential *sequential = gf_jpeg_sequential_of(reader);
    const size_t room = gf_share_of(d->scan.gpu, GF_CODEC_DATA_SHARE);
    const gf_jpeg_scan *scan;
    gf_jpeg_window data;
    if (!gf_jpeg_gpu_supports(reader, &d->planes) || d->planes.size > room)
        return true;
    if (!gf_jpeg_sequential_peek(sequential, MAX_DATA_BYTES, &scan, &data, err))
        return reader->info.name && gf_fail_in(err, "%s", reader->info.name);
    data.end = GF_MIN(data.end, MAX_DATA_BYTES);
    return gf_gpu_scan_queue_sync(&d->scan, gf_jpeg_sequential_header(sequential), scan, &data,
                                  room, err);
}

static bool queue_decoding(decoding *d, gf_view *image, gf_error *err)
{
    gf_device *gpu = d->scan.gpu;
    d->merge = (gf_step){.kernels = &gf_merge_planes, .args = &d->planes};
    return (d->samples = gpu->backend->alloc(gpu, GF_ON_DEVICE, d->planes.size, err)) &&
           gf_gpu_scan_queue_decoding(&d->scan, &d->planes, d->samples, err) &&
           gf_device_image_alloc(gpu, image, image->shape, err) &&
           gpu->backend->run(d->scan.stream,
                             &(gf_call){&d->merge, .in.data = d->samples, .out = *image}, err);
}

static bool decode(gf_device *gpu, const gf_gpu_file *files, int count, gf_error *err)
{
    const gf_backend *backend = gpu->backend;
    decoding *all = gf_alloc_zero(count * sizeof *all, err);
    gf_stream *stream = all ? backend->open_stream(gpu, err) : NULL;
    bool ok = stream != NULL;
    for (int i = 0; ok && i < count; i++) {
        all[i].scan = (gf_gpu_scan){.gpu = gpu, .stream = stream};
        ok = queue_sync(&all[i], files[i].reader, err);
    }
    ok = ok && backend->wait(stream, &(gf_times){0}, err);
    for (int i = 0; ok && i < count; i++)
        ok = !gf_gpu_scan_validate(&all[i].scan) || queue_decoding(&all[i], files[i].image, err);
    ok = ok && backend->wait(stream, &(gf_times){0}, err);
    if (stream)
        backend->close_stream(stream);
    for (int i = 0; all && i < count; i++) {
        gf_gpu_scan_close(&all[i].scan);
        backend->release(gpu, GF_ON_DEVICE, all[i].samples);
    }
    free(all);
    return ok;
}

const gf_gpu_decoder gf_jpeg_gpu_decoder = {full_samples, decode};
