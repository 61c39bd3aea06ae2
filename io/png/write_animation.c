/* Each frame's changed area is encoded as a still PNG, whose chunks are then rewrapped. */
#include "io/frame_coding.h"
#include "io/png/animation.h"
#include "io/png/chunks.h"

typedef struct apng_file {
    uint64_t control_at; /* of acTL, which counts the frames */
    uint32_t played, sequence, plays;
    gf_buffer still;
} apng_file;

static bool apng_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    (void)out;
    const gf_shape now = writer->shape, before = writer->previous.shape;
    return !writer->previous.data || (now.layout == before.layout && now.depth == before.depth) ||
           gf_fail(err, "frame %d is %s-bit %s, unlike those before it", writer->frame,
                   gf_depth_names[now.depth], gf_layout_names[now.layout]);
}

static bool append_animation_control(const apng_file *f, gf_buffer *out, gf_error *err)
{
    uint8_t data[8];
    gf_store_be(data, 4, f->played);
    gf_store_be(data + 4, 4, f->plays);
    return gf_png_append_chunk(out, "acTL", data, sizeof data, err);
}

/* The area replaces what was there, and stays. */
static bool append_frame_control(apng_file *f, gf_area area, gf_timing timing, gf_buffer *out,
                                 gf_error *err)
{
    uint32_t unit = timing.ticks_a_second;
    while (unit > 1 && gf_delay_in(timing, unit) > UINT16_MAX)
        unit = GF_MAX(unit / 10, 1);
    const uint32_t fields[] = {f->sequence++, area.width, area.height, area.x, area.y};
    uint8_t data[GF_APNG_CONTROL_BYTES] = {0};
    for (int i = 0; i < GF_COUNT(fields); i++)
        gf_store_be(data + 4 * i, 4, fields[i]);
    gf_store_be(data + 20, 2, (uint32_t)GF_MIN(gf_delay_in(timing, unit), UINT16_MAX));
    gf_store_be(data + 22, 2, unit);
    f->played++;
    return gf_png_append_chunk(out, "fcTL", data, sizeof data, err);
}

static bool append_frame_data(apng_file *f, const uint8_t *chunk, gf_buffer *out, gf_error *err)
{
    const size_t start = out->size;
    uint8_t sequence[GF_APNG_SEQUENCE_BYTES];
    gf_store_be(sequence, sizeof sequence, f->sequence++);
    return gf_png_begin_chunk(out, "fdAT", err) &&
           gf_buffer_append(out, sequence, sizeof sequence, err) &&
           gf_buffer_append(out, chunk + GF_PNG_CHUNK_HEADER, gf_png_data_size(chunk), err) &&
           gf_png_end_chunk(out, start, err);
}

static const uint8_t *next_chunk(const uint8_t *chunk)
{
    return chunk + gf_png_data_size(chunk) + GF_PNG_CHUNK_FRAME;
}

static bool append_frame(gf_writer *writer, gf_area area, gf_buffer *out, gf_error *err)
{
    apng_file *f = writer->file_state;
    const gf_timing timing = writer->options.timing;
    const bool first = writer->frame == 0;
    const uint8_t *chunk = f->still.data + GF_PNG_SIGNATURE_BYTES;
    while (!gf_png_chunk_is(chunk, "IDAT"))
        chunk = next_chunk(chunk);
    if (first) {
        f->control_at = chunk - f->still.data;
        f->plays = timing.plays;
        if (!gf_buffer_append(out, f->still.data, f->control_at, err) ||
            !append_animation_control(f, out, err))
            return false;
    }
    bool ok = timing.unplayed || append_frame_control(f, area, timing, out, err);
    for (; ok && gf_png_chunk_is(chunk, "IDAT"); chunk = next_chunk(chunk))
        ok = first ? gf_buffer_append(out, chunk, next_chunk(chunk) - chunk, err)
                   : append_frame_data(f, chunk, out, err);
    return ok;
}

static bool end_file(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    apng_file *f = writer->file_state;
    f->still.size = 0;
    const bool ok = gf_png_append_chunk(out, "IEND", NULL, 0, err) &&
                    gf_output_write(&writer->output, out->data, out->size, err) &&
                    append_animation_control(f, &f->still, err) &&
                    gf_writer_patch(writer, f->control_at, f->still.data, f->still.size, err);
    out->size = 0;
    return ok;
}

static bool apng_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    apng_file *f = writer->file_state;
    const gf_area area =
        gf_changed_area(f->played ? &writer->previous : &(gf_view){0}, &writer->image, 1);
    return gf_encode_still(writer, area, writer->frame == 0, &f->still, err) &&
           append_frame(writer, area, out, err) && (writer->more || end_file(writer, out, err));
}

static void apng_close_file(gf_writer *writer)
{
    gf_buffer_free(&((apng_file *)writer->file_state)->still);
}

const gf_encoder gf_apng_encoder = {
    .begin = apng_begin,
    .end = apng_end,
    .frames = GF_ANIMATION_IF_ONE,
    .patches = true,
    .file_state_size = sizeof(apng_file),
    .close_file = apng_close_file,
};
