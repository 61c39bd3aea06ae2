/*
 * Each frame's changed area is encoded as a still WebP, whose chunks are then rewrapped. libwebp's
 * own encoder of animations would hold them all until the end.
 */
#include "io/bytes.h"
#include "io/frame_coding.h"
#include "io/webp/animation.h"

enum { FLAGS_AT = GF_RIFF_HEADER + GF_RIFF_CHUNK_HEADER };

static bool append_header(gf_buffer *out, const char *type, size_t size, gf_error *err)
{
    uint8_t header[GF_RIFF_CHUNK_HEADER];
    memcpy(header, type, 4);
    gf_store_le(header + 4, 4, (uint32_t)size);
    return gf_buffer_append(out, header, sizeof header, err);
}

static bool append_chunk(gf_buffer *out, const char *type, const uint8_t *data, size_t size,
                         gf_error *err)
{
    return append_header(out, type, size, err) && gf_buffer_append(out, data, size, err);
}

/* Appends the still file's chunks whose types are in a list. */
static bool copy_chunks(const gf_buffer *still, const char *types, gf_buffer *out, gf_error *err)
{
    for (size_t at = GF_RIFF_HEADER, size; at < still->size; at += size) {
        const uint8_t *chunk = still->data + at;
        size = GF_RIFF_CHUNK_HEADER + GF_ROUND_UP((size_t)gf_load_le(chunk + 4, 4), 2);
        if (memmem(types, strlen(types), chunk, 4) && !gf_buffer_append(out, chunk, size, err))
            return false;
    }
    return true;
}

static bool start_file(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    gf_webp_frames *f = writer->file_state;
    const bool extended = memcmp(f->still.data + GF_RIFF_HEADER, "VP8X", 4) == 0;
    f->flags = ANIMATION_FLAG | (extended ? f->still.data[FLAGS_AT] : 0);
    uint8_t canvas[GF_VP8X_BYTES] = {0}, control[GF_ANIM_BYTES] = {0};
    gf_store_le(canvas + 4, 3, writer->shape.width - 1);
    gf_store_le(canvas + 7, 3, writer->shape.height - 1);
    gf_store_le(control + 4, 2, GF_MIN(writer->options.timing.plays, UINT16_MAX));
    return gf_buffer_append(out, f->still.data, GF_RIFF_HEADER, err) &&
           append_chunk(out, "VP8X", canvas, sizeof canvas, err) &&
           copy_chunks(&f->still, "ICCP", out, err) &&
           append_chunk(out, "ANIM", control, sizeof control, err) &&
           copy_chunks(&f->still, "EXIF,XMP ", &f->trailing, err);
}

static bool append_frame(const gf_writer *writer, gf_area area, gf_buffer *out, gf_error *err)
{
    const gf_webp_frames *f = writer->file_state;
    const uint32_t delay = (uint32_t)GF_MIN(gf_delay_in(writer->options.timing, 1000), 0xFFFFFF);
    const uint32_t fields[] = {area.x / 2, area.y / 2, area.width - 1, area.height - 1, delay};
    uint8_t header[GF_ANMF_BYTES] = {[GF_ANMF_BYTES - 1] = GF_ANMF_REPLACES};
    for (int i = 0; i < GF_COUNT(fields); i++)
        gf_store_le(header + 3 * i, 3, fields[i]);
    const size_t start = out->size;
    if (!append_chunk(out, "ANMF", header, sizeof header, err) ||
        !copy_chunks(&f->still, "ALPH,VP8 ,VP8L", out, err))
        return false;
    gf_store_le(out->data + start + 4, 4, (uint32_t)(out->size - start - GF_RIFF_CHUNK_HEADER));
    return true;
}

static bool flush(gf_writer *writer, gf_buffer *bytes, gf_error *err)
{
    const size_t size = bytes->size;
    bytes->size = 0;
    return (gf_writer_written(writer).size + size < UINT32_MAX ||
            gf_fail(err, "a WebP file cannot be over 4 GiB")) &&
           gf_output_write(&writer->output, bytes->data, size, err);
}

static bool end_file(gf_writer *writer, gf_error *err)
{
    gf_webp_frames *f = writer->file_state;
    if (!flush(writer, &f->trailing, err))
        return false;
    uint8_t size[4];
    gf_store_le(size, sizeof size,
                (uint32_t)(gf_writer_written(writer).size - GF_RIFF_CHUNK_HEADER));
    return gf_writer_patch(writer, 4, size, sizeof size, err) &&
           gf_writer_patch(writer, FLAGS_AT, &f->flags, 1, err);
}

bool gf_webp_end_frame(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    gf_webp_frames *f = writer->file_state;
    if (writer->options.timing.unplayed)
        return true;
    const bool first = f->flags == 0;
    const gf_area area =
        gf_changed_area(first ? &(gf_view){0} : &writer->previous, &writer->image, 2);
    if (!gf_encode_still(writer, area, first, &f->still, err) ||
        (first && !start_file(writer, out, err)))
        return false;
    f->flags |= gf_has_alpha(writer->shape.layout) ? ALPHA_FLAG : 0;
    return append_frame(writer, area, out, err) && flush(writer, out, err) &&
           (writer->more || end_file(writer, err));
}
