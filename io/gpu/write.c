/*
 * Takes images from a device's memory to files, through the two steps of io/gpu/strips.h. A round
 * encodes the next band of every image, which is all of a small one.
 */
#include "core/clock.h"
#include "io/encoder.h"

enum {
    SCRATCH_BYTES = 128 << 20, /* enough strips to fill a GPU */
    LEAST_SCRATCH_BYTES = 6 << 20,
    STAGING_BYTES = 2 << 20, /* pinning more is slow */
    MAX_STRIPS = 4096,
};

typedef struct encoding {
    gf_writer *writer;
    const gf_view *image;
    gf_step measure, emit;
    int band_strips;
    uint8_t *scratch;
    size_t summaries, table; /* where its own start, among those of all images */

    gf_view band;        /* of this round; without rows once the image is done */
    size_t offset, size; /* of the band's bytes, among those of the round */
} encoding;

typedef struct transfer {
    gf_device *device;
    gf_stream *stream;
    gf_times times;
    encoding *first, *end;
    gf_call *calls;
    uint8_t *summaries, *tables; /* on the device */
    size_t summary_bytes, table_bytes;
    uint8_t *staging;
} transfer;

bool gf_writer_suits_devices(const gf_writer *writer)
{
    return writer->gpu_encoder.args && !writer->options.converter;
}

bool gf_writer_same_on_devices(const gf_writer *writer)
{
    return gf_writer_suits_devices(writer) && writer->gpu_encoder.same_bytes;
}

static bool fetch(transfer *t, uint8_t *data, size_t size, gf_error *err)
{
    const gf_backend *backend = t->device->backend;
    return gf_copy_bytes(backend->download, t->stream, t->staging, data, size, err) &&
           backend->wait(t->stream, &t->times, err);
}

static bool write_bytes(gf_writer *writer, const void *data, size_t size, gf_error *err)
{
    return gf_output_write(&writer->output, data, size, err) || gf_fail_in(err, "%s", writer->name);
}

static gf_view summaries_of(const transfer *t, const encoding *e)
{
    return gf_byte_rows(t->summaries + e->summaries, sizeof(gf_strip_summary),
                        gf_strip_count(e->writer->gpu_encoder.args, &e->band));
}

static bool queue_measuring(transfer *t, gf_error *err)
{
    int count = 0;
    for (encoding *e = t->first; e < t->end; e++) {
        const int top = e->writer->sequencer.next_row;
        const int rows =
            GF_MIN(e->band_strips * e->writer->gpu_encoder.args->rows, e->image->bottom - top);
        e->band = gf_band(e->image, top, top + rows);
        if (rows > 0)
            t->calls[count++] = (gf_call){&e->measure, e->band, .out = summaries_of(t, e),
                                          t->tables + e->table, e->scratch};
    }
    return gf_run_calls(t->device->backend, t->stream, t->calls, count, err);
}

/* Returns the size of the band's bytes, from the summaries that have just been fetched. */
static size_t take_summaries(const transfer *t, const encoding *e)
{
    const gf_gpu_encoder *encoder = &e->writer->gpu_encoder;
    const gf_strip_summary *summaries = (const gf_strip_summary *)(t->staging + e->summaries);
    size_t size = 0;
    for (int i = 0; i < gf_strip_count(encoder->args, &e->band); i++) {
        const gf_view strip = gf_strip_of(encoder->args, &e->band, i);
        if (encoder->add_checksum)
            encoder->add_checksum(e->writer, &strip, summaries[i].checksum);
        size += summaries[i].size;
    }
    return size;
}

static bool queue_emitting(transfer *t, uint8_t *bytes, gf_error *err)
{
    int count = 0;
    for (encoding *e = t->first; e < t->end; e++) {
        e->writer->sequencer.next_row = e->band.bottom;
        if (e->size > 0)
            t->calls[count++] = (gf_call){&e->emit,
                                          e->band,
                                          summaries_of(t, e),
                                          gf_byte_rows(bytes + e->offset, e->size, 1),
                                          t->tables + e->table,
                                          .scratch = e->scratch};
    }
    return gf_run_calls(t->device->backend, t->stream, t->calls, count, err);
}

static bool write_headers(const transfer *t, gf_error *err)
{
    for (const encoding *e = t->first; e < t->end; e++)
        if (e->band.top == 0 &&
            !write_bytes(e->writer, e->writer->header.data, e->writer->header.size, err))
            return false;
    return true;
}

/* Fetches a part of the round's bytes, and gives each writer those of them that are its own. */
static bool write_part(transfer *t, uint8_t *bytes, size_t start, size_t size, gf_error *err)
{
    bool ok = fetch(t, bytes + start, size, err);
    for (const encoding *e = t->first; ok && e < t->end; e++) {
        const size_t from = GF_MAX(e->offset, start),
                     to = GF_MIN(e->offset + e->size, start + size);
        ok = from >= to || write_bytes(e->writer, t->staging + (from - start), to - from, err);
    }
    return ok;
}

static bool run_round(transfer *t, gf_error *err)
{
    const gf_backend *backend = t->device->backend;
    if (!queue_measuring(t, err) || !fetch(t, t->summaries, t->summary_bytes, err))
        return false;

    size_t size = 0;
    for (encoding *e = t->first; e < t->end; e++) {
        e->offset = GF_ROUND_UP(size, GF_GPU_SLACK);
        e->size = take_summaries(t, e);
        size = e->offset + e->size;
    }
    uint8_t *bytes = backend->alloc(t->device, GF_ON_DEVICE, size, err);
    bool ok = bytes && queue_emitting(t, bytes, err) && write_headers(t, err);
    for (size_t done = 0; ok && done < size; done += STAGING_BYTES)
        ok = write_part(t, bytes, done, GF_MIN(size - done, STAGING_BYTES), err);
    if (!ok) /* a kernel may still be writing there */
        backend->wait(t->stream, &t->times, &(gf_error){0});
    backend->release(t->device, GF_ON_DEVICE, bytes);
    return ok;
}

/* Scratch stays about as large as the image, or fewer images would fit a group. */
static int strips_in_band(const gf_writer *writer, size_t scratch_bytes)
{
    const gf_strips *args = writer->gpu_encoder.args;
    const int strips = GF_DIV_UP(writer->shape.height, args->rows);
    const size_t image = gf_row_bytes(writer->shape) * writer->shape.height;
    const size_t wanted = GF_CLAMP(image + image / 3, LEAST_SCRATCH_BYTES, SCRATCH_BYTES);
    const int most = GF_CLAMP(GF_MIN(scratch_bytes, wanted) / args->scratch, 1, MAX_STRIPS);
    return GF_DIV_UP(strips, GF_DIV_UP(strips, most));
}

size_t gf_writer_gpu_workspace(const gf_writer *writer, size_t scratch_bytes)
{
    return strips_in_band(writer, scratch_bytes) * writer->gpu_encoder.args->scratch / 2 * 3;
}

static bool same_table(const gf_gpu_encoder *a, const gf_gpu_encoder *b)
{
    return a->table_size == b->table_size &&
           (!a->table || memcmp(a->table, b->table, a->table_size) == 0);
}

/* Returns the number of rounds that the image takes. */
static int lay_out(transfer *t, encoding *e, size_t scratch_bytes)
{
    const gf_gpu_encoder *encoder = &e->writer->gpu_encoder;
    const bool shares = e > t->first && same_table(&e[-1].writer->gpu_encoder, encoder);
    e->measure = (gf_step){.kernels = encoder->measure, .args = encoder->args};
    e->emit = (gf_step){.kernels = encoder->emit, .args = encoder->args};
    e->band_strips = strips_in_band(e->writer, scratch_bytes);
    e->summaries = t->summary_bytes;
    e->table = shares ? e[-1].table : t->table_bytes;
    t->summary_bytes += e->band_strips * sizeof(gf_strip_summary);
    t->table_bytes += shares ? 0 : GF_ROUND_UP(encoder->table_size, GF_GPU_ALIGN);
    return GF_DIV_UP(e->image->bottom, e->band_strips * encoder->args->rows);
}

/* The tables are staged behind the summaries, which are the first to come back. */
static bool prepare_device(transfer *t, gf_error *err)
{
    const gf_backend *backend = t->device->backend;
    const size_t small = t->summary_bytes + t->table_bytes;
    for (encoding *e = t->first; e < t->end; e++) /* apart, so that they fit an arena's gaps */
        if (!(e->scratch =
                  backend->alloc(t->device, GF_ON_DEVICE,
                                 e->band_strips * e->writer->gpu_encoder.args->scratch, err)))
            return false;
    if (!(t->summaries = backend->alloc(t->device, GF_ON_DEVICE, small, err)) ||
        !(t->staging = backend->alloc(t->device, GF_STAGING, GF_MAX(STAGING_BYTES, small), err)) ||
        !(t->stream = backend->open_stream(t->device, err)))
        return false;
    t->tables = t->summaries + t->summary_bytes;
    uint8_t *staged = t->staging + t->summary_bytes;
    for (const encoding *e = t->first; e < t->end; e++)
        if (e->writer->gpu_encoder.table)
            memcpy(staged + e->table, e->writer->gpu_encoder.table,
                   e->writer->gpu_encoder.table_size);
    return gf_copy_bytes(backend->upload, t->stream, t->tables, staged, t->table_bytes, err);
}

bool gf_write_from_device(gf_device *device, gf_writer *const *writers, const gf_view *images,
                          int count, size_t scratch_bytes, gf_times *times, gf_error *err)
{
    const double start = gf_now();
    transfer t = {.device = device,
                  .first = gf_alloc_zero(count * (sizeof(encoding) + sizeof(gf_call)), err)};
    if (!t.first)
        return false;
    t.calls = (gf_call *)(t.first + count);
    int rounds = 0;
    for (t.end = t.first; t.end < t.first + count; t.end++) {
        *t.end = (encoding){.writer = *writers++, .image = images++};
        const int own = lay_out(&t, t.end, scratch_bytes);
        rounds = GF_MAX(rounds, own);
    }
    bool ok = prepare_device(&t, err);
    while (ok && rounds-- > 0)
        ok = run_round(&t, err);
    if (t.stream)
        device->backend->close_stream(t.stream);
    device->backend->release(device, GF_STAGING, t.staging);
    device->backend->release(device, GF_ON_DEVICE, t.summaries);
    for (const encoding *e = t.first; e < t.end; e++)
        device->backend->release(device, GF_ON_DEVICE, e->scratch);
    free(t.first);
    times->download += t.times.download;
    times->encode += gf_now() - start - t.times.download;
    return ok;
}
