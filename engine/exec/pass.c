#include "engine/exec/pass.h"

#include "core/clock.h"
#include "core/memory.h"
#include "device/shares.h"
#include "engine/exec/band_reader.h"
#include "engine/exec/band_writer.h"
#include "engine/exec/range.h"

/* A worker's buffers. Levels alternate between EVEN and ODD, and a GPU's copies are staged. */
enum { EVEN, ODD, SCRATCH, STAGING_IN, STAGING_OUT, BUFFER_COUNT };

typedef struct worker {
    gf_stream *stream;
    uint8_t *buffers[BUFFER_COUNT];
    gf_times times;
} worker;

typedef struct pass_state {
    const gf_pass *pass;
    const gf_backend *backend;
    bool uploads, downloads;
    gf_bands bands;
    gf_band_reader reader;
    gf_band_writer writer;
    size_t sizes[BUFFER_COUNT];
    worker *workers;
} pass_state;

/* The whole image that kernels use directly at this level, if there is one. */
static const gf_view *direct_image(const pass_state *s, int level)
{
    const gf_pass *pass = s->pass;
    if (level == 0 && !pass->source.reader && !s->uploads)
        return &pass->source.image;
    return gf_level_is_whole(pass, level) ? &pass->sink.image : NULL;
}

/* Rows that are only decoded stay on the host. */
static gf_band_rows_fn *rows_on_device(const pass_state *s)
{
    return s->uploads ? gf_band_needs : gf_band_holds;
}

static void measure_buffers(pass_state *s)
{
    const gf_pass *pass = s->pass;
    for (int level = 0; level <= pass->count; level++) {
        const int rows = gf_bands_tallest(&s->bands, rows_on_device(s), level);
        const size_t stride = gf_stride(gf_level_shape(pass, level)), size = rows * stride;
        if (!direct_image(s, level))
            s->sizes[level % 2] = GF_MAX(s->sizes[level % 2], size);
        if (level == 0 && s->uploads)
            s->sizes[STAGING_IN] = gf_bands_tallest(&s->bands, gf_band_holds, 0) * stride;
        if (level == pass->count && s->downloads)
            s->sizes[STAGING_OUT] = size;
        if (level > 0) {
            const size_t scratch =
                gf_step_scratch(&pass->steps[level - 1], pass->device->tier, rows);
            s->sizes[SCRATCH] = GF_MAX(s->sizes[SCRATCH], scratch);
        }
    }
}

static gf_place place_of(int buffer)
{
    return buffer >= STAGING_IN ? GF_STAGING : GF_ON_DEVICE;
}

static bool allocate_buffers(const pass_state *s, worker *own, gf_error *err)
{
    gf_device *device = s->pass->device;
    for (int i = 0; i < BUFFER_COUNT; i++)
        if (s->sizes[i] &&
            !(own->buffers[i] = s->backend->alloc(device, place_of(i), s->sizes[i], err)))
            return false;
    own->stream = s->backend->open_stream(device, err);
    return own->stream != NULL;
}

static void free_buffers(const pass_state *s, worker *own, gf_times *times)
{
    if (own->stream)
        s->backend->close_stream(own->stream);
    for (int i = 0; i < BUFFER_COUNT; i++)
        s->backend->release(s->pass->device, place_of(i), own->buffers[i]);
    gf_times_add(times, &own->times);
}

static gf_view in_buffer(const pass_state *s, uint8_t *buffer, gf_band_rows_fn *rows_of, int band,
                         int level)
{
    const gf_shape shape = gf_level_shape(s->pass, level);
    const gf_rows rows = rows_of(&s->bands, band, level);
    return (gf_view){shape, rows.top, rows.bottom, buffer, gf_stride(shape)};
}

/* Where kernels find, or put, a band's rows of a level. */
static gf_view on_device(const pass_state *s, const worker *own, int band, int level)
{
    const gf_view view = in_buffer(s, own->buffers[level % 2], rows_on_device(s), band, level);
    const gf_view *image = direct_image(s, level);
    return image && image->data ? gf_band(image, view.top, view.bottom) : view;
}

static bool bring_in(pass_state *s, worker *own, int band, gf_error *err)
{
    const gf_source *source = &s->pass->source;
    const gf_view target = on_device(s, own, band, 0);
    const gf_view host =
        s->uploads ? in_buffer(s, own->buffers[STAGING_IN], gf_band_holds, band, 0) : target;
    const double start = gf_now();
    if (source->reader) {
        if (!gf_band_reader_read(&s->reader, band, &host, err))
            return false;
        own->times.decode += gf_now() - start;
    } else if (s->uploads) {
        gf_copy_rows(&host, &source->image);
        own->times.upload += gf_now() - start;
    }
    return !s->uploads || s->backend->upload(own->stream, &target, &host, err);
}

static bool run_steps(const pass_state *s, worker *own, int band, gf_error *err)
{
    for (int k = 0; k < s->pass->count; k++) {
        gf_call call = s->pass->calls[k];
        call.in = on_device(s, own, band, k);
        call.out = on_device(s, own, band, k + 1);
        call.scratch = own->buffers[SCRATCH];
        if (call.step->check && !gf_range_scan(s->backend, own->stream, &call, &own->times, err))
            return false;
        if (!s->backend->run(own->stream, &call, err))
            return false;
    }
    return true;
}

static bool send_out(pass_state *s, worker *own, int band, gf_error *err)
{
    const gf_pass *pass = s->pass;
    const gf_view result = on_device(s, own, band, pass->count);
    gf_view host = result;
    if (s->downloads)
        host = in_buffer(s, own->buffers[STAGING_OUT], rows_on_device(s), band, pass->count);
    if (s->downloads && !s->backend->download(own->stream, &host, &result, err))
        return false;
    if (!s->backend->wait(own->stream, &own->times, err))
        return false;

    const gf_rows rows = gf_band_needs(&s->bands, band, pass->count);
    host = gf_band(&host, rows.top, rows.bottom);
    const double start = gf_now();
    if (pass->sink.writer) {
        if (!gf_band_writer_write(&s->writer, &host, err))
            return false;
        own->times.encode += gf_now() - start;
    } else if (host.data != gf_row(&pass->sink.image, rows.top)) {
        gf_copy_rows(&pass->sink.image, &host);
        own->times.download += s->downloads ? gf_now() - start : 0;
    }
    return true;
}

static bool do_band(void *arg, int band, int index, gf_error *err)
{
    pass_state *s = arg;
    worker *own = &s->workers[index];
    if (!gf_interrupted(s->pass->context) && (own->stream || allocate_buffers(s, own, err)) &&
        bring_in(s, own, band, err) && run_steps(s, own, band, err) && send_out(s, own, band, err))
        return true;
    if (s->pass->source.reader)
        gf_band_reader_cancel(&s->reader);
    gf_band_writer_cancel(&s->writer);
    return false;
}

static int count_workers(const pass_state *s)
{
    const int wanted = GF_MIN(gf_pool_threads(s->pass->context->pool), s->bands.count);
    const size_t each = s->sizes[EVEN] + s->sizes[ODD] + s->sizes[SCRATCH];
    const size_t share = gf_share_of(s->pass->device, GF_BANDS_SHARE);
    return each ? (int)GF_CLAMP(share / each, 1, (size_t)wanted) : wanted;
}

static bool do_bands(pass_state *s, gf_times *times, gf_error *err)
{
    gf_pool *pool = s->pass->context->pool;
    const int workers = count_workers(s);
    if (!(s->workers = gf_alloc_zero(workers * sizeof *s->workers, err)))
        return false;
    const bool ok = gf_band_writer_open(&s->writer, &s->bands, err) &&
                    gf_pool_run(pool, s->bands.count, workers, do_band, s, err);
    gf_band_writer_close(&s->writer);
    for (int i = 0; i < workers; i++)
        free_buffers(s, &s->workers[i], times);
    free(s->workers);
    return ok;
}

bool gf_pass_run(const gf_pass *pass, gf_times *times, gf_error *err)
{
    const bool remote = pass->device->remote, has_input = gf_source_shape(&pass->source).height > 0;
    pass_state s = {
        .pass = pass,
        .backend = pass->device->backend,
        .uploads = remote && has_input && !pass->source.on_device,
        .downloads = remote && !pass->sink.on_device,
        .bands = gf_bands_of(pass),
    };
    measure_buffers(&s);
    if (!pass->source.reader)
        return do_bands(&s, times, err);
    const bool ok = gf_band_reader_open(&s.reader, &s.bands, err) && do_bands(&s, times, err) &&
                    gf_band_reader_finish(&s.reader, err);
    gf_band_reader_close(&s.reader);
    return ok;
}
