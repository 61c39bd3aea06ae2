#include "io/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "core/text.h"
#include "io/bytes.h"
#include "io/encoder.h"
#include "io/fs/input.h"

static bool check_shape(const gf_writer *writer, gf_error *err)
{
    const gf_format *format = writer->format;
    const gf_shape shape = writer->shape;
    if (format->max_side && GF_MAX(shape.width, shape.height) > format->max_side)
        return gf_fail(err, "%dx%d is too large for %s, whose longest side is %d", shape.width,
                       shape.height, format->title, format->max_side);
    if (!gf_same_shape(shape, gf_storable_shape(format, &writer->options, shape)))
        return gf_fail(err, "%s cannot store %s-bit %s", format->title, gf_depth_names[shape.depth],
                       gf_layout_names[shape.layout]);
    return true;
}

static const gf_encoder *frames_encoder(const gf_format *format, const gf_write_options *options)
{
    const gf_encoder *encoder = gf_format_encoder(format, options->opencv);
    return encoder == &gf_png_encoder ? &gf_apng_encoder : encoder;
}

gf_frame_kind gf_frame_kind_of(const gf_format *format, const gf_write_options *options)
{
    return frames_encoder(format, options)->frames;
}

static bool check_frame(const gf_writer *writer, gf_error *err)
{
    const gf_shape now = writer->shape, before = writer->previous.shape;
    if (writer->frame >= GF_MAX_FRAMES)
        return gf_fail(err, "it would have more than %d frames", GF_MAX_FRAMES);
    return !writer->previous.data || (now.width == before.width && now.height == before.height) ||
           gf_fail(err,
                   "frame %d is %dx%d, but an animation has one size, here %dx%d; resize with "
                   "--fit contain, or write a TIFF",
                   writer->frame, now.width, now.height, before.width, before.height);
}

static bool begin_image(gf_writer *writer, gf_error *err)
{
    const gf_encoder *encoder = writer->encoder;
    if (encoder->file_state_size && !writer->file_state &&
        !(writer->file_state = gf_alloc_zero(encoder->file_state_size, err)))
        return false;
    writer->state = gf_alloc_zero(encoder->state_size, err);
    return writer->state && check_shape(writer, err) && check_frame(writer, err) &&
           gf_packer_open(writer, err) &&
           (!encoder->begin || encoder->begin(writer, &writer->header, err)) &&
           (encoder->strip || gf_image_alloc(&writer->image, writer->shape, err));
}

static void forget_image(gf_writer *writer)
{
    gf_packer_close(writer);
    gf_buffer_free(&writer->header);
    gf_image_free(&writer->image);
    gf_image_free(&writer->lookback.kept);
    if (writer->state && writer->encoder->close)
        writer->encoder->close(writer);
    free(writer->state);
}

static void forget_frames(gf_writer *writer)
{
    if (writer->file_state && writer->encoder->close_file)
        writer->encoder->close_file(writer);
    free(writer->file_state);
    writer->file_state = NULL;
    writer->frame = 0;
    gf_image_free(&writer->previous);
}

/* Puts a nameless file, or failing that memory, in front of an output that cannot go back. */
static void start_spool(gf_writer *writer)
{
    const char *directory = getenv("TMPDIR");
    directory = directory && *directory ? directory : "/tmp";
    gf_output *spool = &writer->output;
    writer->pipe = *spool;
    *spool = (gf_output){.fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600),
                         .directory = open(directory, O_PATH | O_CLOEXEC)};
    if (spool->fd < 0 || spool->directory < 0) {
        gf_output_close(spool);
        gf_output_open_memory(spool, &writer->spool);
    }
}

static bool empty_spool(gf_writer *writer, gf_error *err)
{
    const gf_span spool = gf_writer_written(writer);
    gf_buffer part = {0};
    bool ok = true;
    for (uint64_t at = 0; ok && at < spool.size; at += part.size)
        ok = gf_span_load(&spool, at, GF_MIN(spool.size - at, 1 << 20), &part, err) &&
             gf_output_write(&writer->pipe, part.data, part.size, err);
    gf_buffer_free(&part);
    return ok;
}

gf_span gf_writer_written(const gf_writer *writer)
{
    const gf_output *out = &writer->output;
    if (out->memory)
        return (gf_span){.size = out->memory->size, .data = out->memory->data};
    return (gf_span){.size = (uint64_t)lseek(out->fd, 0, SEEK_END), .fd = out->fd};
}

bool gf_writer_patch(gf_writer *writer, uint64_t offset, const void *data, size_t size,
                     gf_error *err)
{
    gf_output *out = &writer->output;
    out->summing = false;
    if (out->memory) {
        memcpy(out->memory->data + offset, data, size);
        return true;
    }
    errno = ENOSPC; /* if only some bytes are written */
    return pwrite(out->fd, data, size, (off_t)offset) == (ssize_t)size || gf_fail(err, "%m");
}

gf_writer *gf_writer_open(const char *path, const gf_format *format,
                          const gf_write_options *options, gf_shape shape, gf_error *err)
{
    const char *name = gf_is_standard(path) ? "standard output" : path;
    gf_writer *writer = gf_alloc(sizeof *writer, err);
    if (writer) {
        *writer = (gf_writer){
            .name = gf_copy_text(name, err),
            .format = format,
            .encoder = options->several ? frames_encoder(format, options)
                                        : gf_format_encoder(format, options->opencv),
            .options = *options,
            .shape = shape,
            .strip_rows = 1,
            .output = {.fd = -1, .directory = -1},
            .pipe = {.fd = -1, .directory = -1},
        };
        gf_buffer_pool_init(&writer->scratch);
        gf_gate_init(&writer->lookback.turn);
        gf_sequencer_init(&writer->sequencer, &writer->output, options->threads);
        if (writer->name && begin_image(writer, err) &&
            (options->memory ? gf_output_open_memory(&writer->output, options->memory)
                             : gf_output_open(&writer->output, path, GF_DRAFT_UNNAMED, err))) {
            writer->output.summing = options->checksum && !options->memory;
            if (options->several && writer->encoder->patches &&
                !gf_output_can_rewrite(&writer->output))
                start_spool(writer);
            return writer;
        }
    }
    gf_error_prefix(err, "%s", name);
    gf_writer_close(writer);
    return NULL;
}

void gf_writer_close(gf_writer *writer)
{
    if (!writer)
        return;
    gf_output_close(&writer->output);
    gf_output_close(&writer->pipe);
    gf_buffer_free(&writer->spool);
    gf_sequencer_destroy(&writer->sequencer);
    gf_buffer_pool_destroy(&writer->scratch);
    gf_gate_destroy(&writer->lookback.turn);
    forget_image(writer);
    forget_frames(writer);
    free(writer->name);
    free(writer);
}

bool gf_writer_next(gf_writer *writer, gf_shape shape, const gf_write_options *options,
                    gf_error *err)
{
    if (writer->more) {
        gf_image_free(&writer->previous);
        writer->previous = writer->image;
        writer->image = (gf_view){0};
        writer->frame++;
    } else {
        forget_frames(writer);
    }
    forget_image(writer);
    if (options)
        writer->options = *options;
    writer->shape = shape;
    writer->strip_rows = 1;
    writer->gpu_encoder = (gf_gpu_encoder){0};
    writer->finished = writer->more = false;
    writer->lookback.rows = writer->sequencer.next_row = 0;
    gf_gate_advance(&writer->lookback.turn, 0);
    gf_widen_pipe(writer->output.fd);
    return begin_image(writer, err) || gf_fail_in(err, "%s", writer->name);
}

gf_output *gf_writer_output(gf_writer *writer)
{
    return writer->pipe.fd >= 0 ? &writer->pipe : &writer->output;
}

int gf_writer_strip_rows(const gf_writer *writer)
{
    return writer->strip_rows;
}

bool gf_append_rows(gf_buffer *out, const gf_view *view, bool big_endian, gf_error *err)
{
    const size_t size = gf_row_bytes(view->shape);
    for (int y = view->top; y < view->bottom; y++) {
        if (!gf_buffer_append(out, gf_row(view, y), size, err))
            return false;
        gf_reorder_samples(out->data + out->size - size, size, gf_sample_bytes(view->shape.depth),
                           big_endian);
    }
    return true;
}

static bool encode_strips(gf_writer *writer, const gf_view *rows, int top, gf_buffer *out,
                          gf_error *err)
{
    for (int y = top; y < rows->bottom; y += writer->strip_rows) {
        const gf_view strip = gf_band(rows, y, GF_MIN(y + writer->strip_rows, rows->bottom));
        if (!writer->encoder->strip(writer, &strip, out, err))
            return false;
    }
    return true;
}

static bool encode_band(gf_writer *writer, const gf_view *band, gf_buffer *out, gf_error *err)
{
    if (band->top == 0 && !gf_buffer_append(out, writer->header.data, writer->header.size, err))
        return false;
    if (!writer->encoder->strip) {
        gf_copy_rows(&writer->image, band);
        return true;
    }
    if (writer->lookback.rows == 0)
        return encode_strips(writer, band, band->top, out, err);

    gf_buffer storage = gf_buffer_pool_take(&writer->scratch);
    gf_view joined;
    const bool ok = gf_look_back(&writer->lookback, band, &storage, &joined, err) &&
                    encode_strips(writer, &joined, band->top, out, err);
    gf_buffer_pool_give(&writer->scratch, storage);
    return ok;
}

static bool convert_and_encode(gf_writer *writer, const gf_view *band, gf_buffer *out,
                               gf_error *err)
{
    if (!writer->options.converter)
        return encode_band(writer, band, out, err);
    gf_view rows = {writer->shape, band->top, band->bottom, .stride = gf_stride(writer->shape)};
    gf_buffer storage = gf_buffer_pool_take(&writer->scratch);
    bool ok = gf_buffer_reserve(&storage, rows.stride * (rows.bottom - rows.top), err);
    if (ok) {
        rows.data = storage.data;
        gf_convert_rows(writer->options.converter, &rows, band);
        ok = encode_band(writer, &rows, out, err);
    }
    gf_buffer_pool_give(&writer->scratch, storage);
    return ok;
}

bool gf_writer_is_plain(const gf_writer *writer)
{
    const bool as_in_memory =
        writer->shape.depth == GF_U8 || (writer->encoder == &gf_raw_encoder && !GF_HOST_IS_BIG);
    return writer->encoder->plain && as_in_memory && !writer->options.converter;
}

static bool write_in_place(gf_writer *writer, const gf_view *image, gf_error *err)
{
    writer->sequencer.next_row = image->bottom;
    return (gf_output_write(&writer->output, writer->header.data, writer->header.size, err) &&
            gf_output_write(&writer->output, image->data, image->stride * image->bottom, err)) ||
           gf_fail_in(err, "%s", writer->name);
}

bool gf_writer_encode(gf_writer *writer, const gf_view *band, gf_error *err)
{
    gf_packet packet = {{band->top, band->bottom}, gf_buffer_pool_take(&writer->sequencer.spare)};
    if (convert_and_encode(writer, band, &packet.bytes, err))
        return gf_sequencer_submit(&writer->sequencer, packet, err);
    gf_buffer_free(&packet.bytes);
    return false;
}

bool gf_writer_write(gf_writer *writer, const gf_view *band, gf_error *err)
{
    if (band->top == band->bottom)
        return true;
    err->text[0] = '\0';
    if (gf_writer_is_plain(writer) && band->bottom - band->top == writer->shape.height &&
        (size_t)band->stride == gf_row_bytes(writer->shape))
        return write_in_place(writer, band, err);
    bool held;
    if (gf_packer_offer(writer, band, &held, err) && (held || gf_writer_encode(writer, band, err)))
        return true;
    gf_writer_cancel(writer);
    if (err->text[0])
        gf_error_prefix(err, "%s", writer->name);
    return false;
}

bool gf_writer_write_encoded(gf_writer *writer, const gf_buffer *file, gf_error *err)
{
    writer->sequencer.next_row = writer->shape.height;
    return gf_output_write(&writer->output, file->data, file->size, err) ||
           gf_fail_in(err, "%s", writer->name);
}

void gf_writer_cancel(gf_writer *writer)
{
    gf_sequencer_cancel(&writer->sequencer);
    gf_gate_cancel(&writer->lookback.turn);
    gf_packer_cancel(writer);
}

static bool end_image(gf_writer *writer, gf_error *err)
{
    if (!gf_packer_flush(writer, err))
        return false;
    if (writer->sequencer.next_row != writer->shape.height)
        return gf_fail(err, "not every row was written");
    gf_buffer tail = {0};
    const bool ok = (!writer->encoder->end || writer->encoder->end(writer, &tail, err)) &&
                    gf_output_write(&writer->output, tail.data, tail.size, err);
    gf_buffer_free(&tail);
    return ok;
}

bool gf_writer_end_frame(gf_writer *writer, gf_error *err)
{
    writer->more = true;
    return end_image(writer, err) || gf_fail_in(err, "%s", writer->name);
}

/* For the files that have no quality to lower. */
static bool check_bytes(const gf_writer *writer, const struct stat *file, gf_error *err)
{
    const gf_buffer *memory = writer->output.memory;
    const uint64_t size = memory ? memory->size : (uint64_t)file->st_size;
    return !writer->options.max_bytes || size <= writer->options.max_bytes ||
           gf_fail(err,
                   "it comes to %" PRIu64 " bytes, and --max-bytes can only lower the quality "
                   "of a still JPEG, WebP or AVIF",
                   size);
}

bool gf_writer_finish(gf_writer *writer, struct stat *file, gf_error *err)
{
    const gf_output *output = &writer->output;
    writer->finished = end_image(writer, err) &&
                       (output->memory || fstat(output->fd, file) == 0 || gf_fail(err, "%m")) &&
                       check_bytes(writer, file, err) &&
                       (writer->pipe.fd < 0 || empty_spool(writer, err));
    return writer->finished || gf_fail_in(err, "%s", writer->name);
}

bool gf_writer_commit(gf_writer *writer, gf_error *err)
{
    struct stat file;
    if (!writer->finished && !gf_writer_finish(writer, &file, err))
        return false;
    return gf_output_commit(gf_writer_output(writer), writer->options.sync, err) ||
           gf_fail_in(err, "%s", writer->name);
}
