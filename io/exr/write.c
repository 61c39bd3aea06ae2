/*
 * Chunks are compressed side by side. The table of their offsets comes before them, so it is filled
 * in at the end; a pipe cannot go back for that, so its chunks wait in memory.
 */
#include "io/band_set.h"
#include "io/bytes.h"
#include "io/encoder.h"
#include "io/exr/module.h"

typedef struct exr_state {
    const gf_exr_module *module;
    gf_exr_image image;
    gf_exr_channel *channels;
    gf_sample_type type; /* unless the bands have their own */
    gf_buffer header;
    gf_buffer *chunks; /* in a file, only their sizes */
    int count;
} exr_state;

static bool list_channels(exr_state *s, const gf_band_set *set, gf_layout layout, gf_error *err)
{
    static const char *const grey[] = {"Y", "A"}, *const colour[] = {"R", "G", "B", "A"};
    const int count = s->image.channel_count = gf_written_band_count(set, layout);
    if (!(s->image.channels = s->channels = gf_alloc_zero(count * sizeof *s->channels, err)))
        return false;
    for (int c = 0; c < count; c++) {
        s->channels[c].name =
            set ? set->bands[c].name : (gf_colors(layout) == 1 ? grey : colour)[c];
        s->channels[c].type = set && set->own_types ? set->bands[c].type : s->type;
    }
    return true;
}

static bool exr_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    (void)out;
    exr_state *s = writer->state;
    const gf_write_options *options = &writer->options;
    const gf_sample_type type = options->sample_type;
    s->type = type == GF_SAMPLES_FLOAT16 || type == GF_SAMPLES_UINT32 ? type : GF_SAMPLES_AS_HELD;
    s->image =
        (gf_exr_image){writer->shape.width, writer->shape.height, .level = options->compression,
                       .chromaticities = options->chromaticities};
    writer->strip_rows = GF_EXR_CHUNK_ROWS;
    s->count = GF_DIV_UP(writer->shape.height, GF_EXR_CHUNK_ROWS);
    return (s->module = gf_exr_load(err)) &&
           list_channels(s, options->bands, writer->shape.layout, err) &&
           (s->chunks = gf_alloc_zero(s->count * sizeof *s->chunks, err)) &&
           s->module->encode_header(&s->image, (gf_exr_sink){&s->header, gf_buffer_append}, err);
}

static bool compress(gf_writer *writer, const gf_view *strip, gf_buffer *out, gf_error *err)
{
    const exr_state *s = writer->state;
    const gf_sample_form form = {s->type, GF_HOST_IS_BIG, s->type != GF_SAMPLES_UINT32,
                                 writer->options.alpha};
    gf_buffer rows = gf_buffer_pool_take(&writer->scratch);
    const bool ok = gf_append_bands(&rows, strip, writer->options.bands, form, err) &&
                    s->module->encode_chunk(&s->image, strip->top, rows.data,
                                            (gf_exr_sink){out, gf_buffer_append}, err);
    gf_buffer_pool_give(&writer->scratch, rows);
    return ok;
}

static bool exr_strip(gf_writer *writer, const gf_view *strip, gf_buffer *out, gf_error *err)
{
    const exr_state *s = writer->state;
    gf_buffer *chunk = &s->chunks[strip->top / GF_EXR_CHUNK_ROWS];
    if (!gf_output_can_rewrite(&writer->output))
        return compress(writer, strip, chunk, err);
    if (strip->top == 0 && !gf_buffer_append(out, s->header.data, s->header.size, err))
        return false;
    const size_t before = out->size;
    const bool ok = compress(writer, strip, out, err);
    chunk->size = out->size - before;
    return ok;
}

static bool exr_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    (void)out;
    const exr_state *s = writer->state;
    uint64_t offset = s->header.size;
    uint8_t *table = s->header.data + offset - s->count * sizeof offset;
    for (int i = 0; i < s->count; offset += s->chunks[i++].size)
        gf_store_ordered(table + i * sizeof offset, sizeof offset, false, offset);
    if (gf_output_can_rewrite(&writer->output))
        return gf_output_rewrite(&writer->output, s->header.data, s->header.size, err);
    bool ok = gf_output_write(&writer->output, s->header.data, s->header.size, err);
    for (int i = 0; ok && i < s->count; i++)
        ok = gf_output_write(&writer->output, s->chunks[i].data, s->chunks[i].size, err);
    return ok;
}

static void exr_close(gf_writer *writer)
{
    exr_state *s = writer->state;
    for (int i = 0; s->chunks && i < s->count; i++)
        gf_buffer_free(&s->chunks[i]);
    free(s->chunks);
    free(s->channels);
    gf_buffer_free(&s->header);
}

const gf_encoder gf_exr_encoder = {
    .state_size = sizeof(exr_state),
    .stores = GF_PART(BANDS),
    .sample_types = 1 << GF_SAMPLES_FLOAT16,
    .begin = exr_begin,
    .strip = exr_strip,
    .end = exr_end,
    .close = exr_close,
};
