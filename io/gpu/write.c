/* Takes an image from a device's memory to a file, through the two steps of io/gpu/strips.h. */
#include "core/clock.h"
#include "io/encoder.h"

enum {
    SCRATCH_BYTES = 64 << 20, /* enough strips to fill a GPU */
    STAGING_BYTES = 2 << 20,  /* pinning more is slow */
    MAX_STRIPS = 4096,
};

typedef struct transfer {
    gf_writer *writer;
    gf_device *device;
    gf_stream *stream;
    gf_times times;
    gf_step measure, emit;
    int band_strips;
    uint8_t *scratch, *summaries; /* on the device */
    uint8_t *staging;
} transfer;

bool gf_writer_suits_devices(const gf_writer *writer)
{
    return writer->gpu_encoder.args && !writer->options.converter;
}

static bool fetch(transfer *t, gf_view from, gf_error *err)
{
    const gf_backend *backend = t->device->backend;
    gf_view to = from;
    to.data = t->staging;
    return backend->download(t->stream, &to, &from, err) &&
           backend->wait(t->stream, &t->times, err);
}

static bool write_bytes(transfer *t, const void *data, size_t size, gf_error *err)
{
    return gf_output_write(&t->writer->output, data, size, err) ||
           gf_fail_in(err, "%s", t->writer->name);
}

/* Returns the size of the band's bytes, from the summaries that have just been fetched. */
static size_t take_summaries(const transfer *t, const gf_view *band)
{
    gf_writer *writer = t->writer;
    const gf_strip_summary *summaries = (const gf_strip_summary *)t->staging;
    size_t size = 0;
    for (int i = 0; i < gf_strip_count(writer->gpu_encoder.args, band); i++) {
        const gf_view strip = gf_strip_of(writer->gpu_encoder.args, band, i);
        if (writer->gpu_encoder.add_checksum)
            writer->gpu_encoder.add_checksum(writer, &strip, summaries[i].checksum);
        size += summaries[i].size;
    }
    return size;
}

static bool write_band(transfer *t, const gf_view *band, gf_error *err)
{
    const gf_backend *backend = t->device->backend;
    const gf_view summaries = gf_byte_rows(t->summaries, sizeof(gf_strip_summary),
                                           gf_strip_count(t->writer->gpu_encoder.args, band));
    const gf_call measure = {&t->measure, *band, .out = summaries, .scratch = t->scratch};
    if (!backend->run(t->stream, &measure, err) || !fetch(t, summaries, err))
        return false;

    const size_t size = take_summaries(t, band);
    uint8_t *bytes = backend->alloc(t->device, GF_ON_DEVICE, size, err);
    const gf_call emit = {&t->emit, *band, summaries, gf_byte_rows(bytes, size, 1),
                          .scratch = t->scratch};
    const gf_buffer *header = &t->writer->header;
    bool ok = bytes && backend->run(t->stream, &emit, err) &&
              (band->top > 0 || write_bytes(t, header->data, header->size, err));
    for (size_t done = 0; ok && done < size; done += STAGING_BYTES) {
        const size_t part = GF_MIN(size - done, STAGING_BYTES);
        ok = fetch(t, gf_byte_rows(bytes + done, part, 1), err) &&
             write_bytes(t, t->staging, part, err);
    }
    if (!ok) /* a kernel may still be writing there */
        backend->wait(t->stream, &t->times, &(gf_error){0});
    backend->release(t->device, GF_ON_DEVICE, bytes);
    return ok;
}

static bool allocate_buffers(transfer *t, size_t scratch_bytes, gf_error *err)
{
    const gf_backend *backend = t->device->backend;
    const gf_strips *strips = t->writer->gpu_encoder.args;
    const int all = GF_DIV_UP(t->writer->shape.height, strips->rows);
    const int most =
        GF_CLAMP(GF_MIN(scratch_bytes, SCRATCH_BYTES) / strips->scratch, 1, MAX_STRIPS);
    t->band_strips = GF_DIV_UP(all, GF_DIV_UP(all, most));
    const size_t scratch = t->band_strips * strips->scratch;
    t->scratch = backend->alloc(t->device, GF_ON_DEVICE,
                                scratch + t->band_strips * sizeof(gf_strip_summary), err);
    if (!t->scratch)
        return false;
    t->summaries = t->scratch + scratch;
    return (t->staging = backend->alloc(t->device, GF_STAGING, STAGING_BYTES, err)) &&
           (t->stream = backend->open_stream(t->device, err));
}

bool gf_writer_write_from(gf_writer *writer, gf_device *device, const gf_view *image,
                          size_t scratch_bytes, gf_times *times, gf_error *err)
{
    const double start = gf_now();
    const gf_gpu_encoder *gpu_encoder = &writer->gpu_encoder;
    transfer t = {
        .writer = writer,
        .device = device,
        .measure = {.kernels = gpu_encoder->measure, .args = gpu_encoder->args},
        .emit = {.kernels = gpu_encoder->emit, .args = gpu_encoder->args},
    };
    bool ok = allocate_buffers(&t, scratch_bytes, err);
    for (int *top = &writer->sequencer.next_row; ok && *top < image->bottom;) {
        const int rows = GF_MIN(t.band_strips * writer->strip_rows, image->bottom - *top);
        const gf_view band = gf_band(image, *top, *top + rows);
        if ((ok = write_band(&t, &band, err)))
            *top = band.bottom;
    }
    if (t.stream)
        device->backend->close_stream(t.stream);
    device->backend->release(device, GF_STAGING, t.staging);
    device->backend->release(device, GF_ON_DEVICE, t.scratch);
    times->download += t.times.download;
    times->encode += gf_now() - start - t.times.download;
    return ok;
}
