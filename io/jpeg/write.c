/*
 * Writes baseline JPEG in strips. Each is one restart interval of the whole image, with the
 * coefficients of a serial encode. Where strip.h cannot make it, libjpeg encodes it as a file of
 * its own, and the header is dropped.
 *
 * Several scans, Huffman tables of its own and a limit on its size each need the whole image.
 */
#include "io/bytes.h"
#include "io/encoder.h"
#include "io/fit.h"
#include "io/jpeg/compressor.h"
#include "io/jpeg/gain_map.h"
#include "io/jpeg/markers.h"
#include "io/jpeg/strip.h"

enum { STRIP_BYTES = 192 << 10 };
enum { SOI_BYTES = 2, SOF0 = 0xC0, SOF1 = 0xC1, SOS = 0xDA };

typedef struct jpeg_state {
    gf_jpeg_gpu_state gpu;
    gf_jpeg_strip_encoder own;
    gf_view whole;  /* has data if the rows gather here */
    bool has_rows;  /* a file that was given whole has none */
    gf_buffer held; /* the strips of a file whose header must tell its size */
    gf_output holding;
} jpeg_state;

/* A component's blocks in a minimum coded unit. */
static int blocks_across(const gf_writer *writer, int component)
{
    const gf_write_options *o = &writer->options;
    if (writer->shape.layout == GF_GRAY)
        return 1;
    if (o->same_sampling && o->jpeg.components == 3)
        return o->jpeg.across[component];
    return component == 0 && o->subsampling != GF_CHROMA_444 ? 2 : 1;
}

static int blocks_down(const gf_writer *writer, int component)
{
    const gf_write_options *o = &writer->options;
    if (writer->shape.layout == GF_GRAY)
        return 1;
    if (o->same_sampling && o->jpeg.components == 3)
        return o->jpeg.down[component];
    return component == 0 && o->subsampling == GF_CHROMA_420 ? 2 : 1;
}

/* The pixels along one side of such a unit. */
static int unit_side(const gf_writer *writer, int (*blocks)(const gf_writer *, int))
{
    return DCTSIZE * GF_MAX(blocks(writer, 0), GF_MAX(blocks(writer, 1), blocks(writer, 2)));
}

/* A grey file's one table serves the colours too. */
static void take_tables(j_compress_ptr jpeg, const gf_jpeg_tables *coding)
{
    for (int c = 0; c < jpeg->num_components; c++) {
        const int slot = jpeg->comp_info[c].quant_tbl_no =
            coding->table[c < coding->components ? c : 0];
        unsigned table[DCTSIZE2];
        for (int i = 0; i < DCTSIZE2; i++)
            table[i] = coding->tables[slot][i];
        jpeg_add_quant_table(jpeg, slot, table, 100, FALSE);
    }
}

static void configure(j_compress_ptr jpeg, const gf_writer *writer, const gf_view *rows)
{
    const gf_shape shape = writer->shape;
    jpeg->image_width = rows->shape.width;
    jpeg->image_height = rows->bottom - rows->top;
    jpeg->input_components = gf_channels(shape.layout);
    jpeg->in_color_space = shape.layout == GF_GRAY ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, writer->options.quality, TRUE);
    jpeg->write_JFIF_header = FALSE;
    if (writer->options.same_tables)
        take_tables(jpeg, &writer->options.jpeg);
    for (int c = 0; c < jpeg->num_components; c++) {
        jpeg->comp_info[c].h_samp_factor = blocks_across(writer, c);
        jpeg->comp_info[c].v_samp_factor = blocks_down(writer, c);
    }
    if (writer->options.progressive || writer->options.optimize)
        gf_jpeg_optimize(jpeg, writer->options.progressive);
    else if (writer->strip_rows < shape.height)
        jpeg->restart_interval = writer->strip_rows / unit_side(writer, blocks_down) *
                                 GF_DIV_UP(shape.width, unit_side(writer, blocks_across));
}

static bool compress(gf_jpeg_compressor *c, const gf_writer *writer, const gf_view *rows)
{
    j_compress_ptr jpeg = &c->jpeg;
    if (setjmp(c->errors.escape))
        return false;
    jpeg_create_compress(jpeg);
    jpeg->dest = &c->destination;
    configure(jpeg, writer, rows);
    jpeg_start_compress(jpeg, TRUE);
    for (int y = rows->top; y < rows->bottom; y++)
        jpeg_write_scanlines(jpeg, &(JSAMPROW){gf_row(rows, y)}, 1);
    jpeg_finish_compress(jpeg);
    return true;
}

/* Appends the rows as a file of their own. If asked, it tells how a GPU would do the same. */
static bool append_file(gf_buffer *out, const gf_writer *writer, const gf_view *rows,
                        gf_gpu_encoder *gpu_encoder, gf_error *err)
{
    gf_jpeg_compressor c;
    gf_jpeg_compressor_init(&c, out, err);
    const bool ok = compress(&c, writer, rows);
    if (ok && gpu_encoder)
        *gpu_encoder = gf_jpeg_gpu_encoder(&((jpeg_state *)writer->state)->gpu, &c.jpeg,
                                           writer->shape, writer->strip_rows);
    jpeg_destroy_compress(&c.jpeg);
    return ok;
}

/* Puts the whole image's size in a header that libjpeg wrote, and returns the header's size. */
static size_t amend_header(uint8_t *file, gf_shape shape)
{
    for (size_t at = SOI_BYTES;;) {
        const int marker = file[at + 1];
        if (marker == SOF0 || marker == SOF1) {
            gf_store_be(file + at + 5, 2, shape.height);
            gf_store_be(file + at + 7, 2, shape.width);
        }
        at += 2 + gf_load_be(file + at + 2, 2);
        if (marker == SOS)
            return at;
    }
}

/* Of what `out` holds from `start` on, keeps the part from `first` up to `end`. */
static void keep_only(gf_buffer *out, size_t start, size_t first, size_t end)
{
    memmove(out->data + start, out->data + start + first, end - first);
    out->size = start + end - first;
}

static bool append_start(gf_buffer *out, const gf_writer *writer, gf_error *err)
{
    return gf_buffer_append(out, "\xFF\xD8", SOI_BYTES, err) &&
           gf_jpeg_append_metadata(out, &writer->options.metadata, true, err);
}

/* All that comes before the first block. The tables are those that libjpeg gives a lone pixel. */
static bool append_header(gf_buffer *out, const gf_writer *writer, gf_gpu_encoder *gpu_encoder,
                          gf_error *err)
{
    if (!append_start(out, writer, err))
        return false;
    uint8_t black[GF_CACHE_LINE] = {0};
    const gf_view pixel = {{1, 1, writer->shape.layout, GF_U8}, 0, 1, black, sizeof black};
    const size_t start = out->size;
    if (!append_file(out, writer, &pixel, gpu_encoder, err))
        return false;
    keep_only(out, start, SOI_BYTES, amend_header(out->data + start, writer->shape));
    return true;
}

static bool begin_strips(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    jpeg_state *s = writer->state;
    if (!append_header(out, writer, &writer->gpu_encoder, err))
        return false;
    gf_jpeg_strip_encoder_init(&s->own, &s->gpu);
    return true;
}

static bool jpeg_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    jpeg_state *s = writer->state;
    const gf_write_options *o = &writer->options;
    /* Padding counts, or a narrow strip would hold more units than an interval can. */
    gf_shape padded = writer->shape;
    padded.width = GF_ROUND_UP(padded.width, unit_side(writer, blocks_across));
    writer->strip_rows = gf_rows_in(padded, STRIP_BYTES, unit_side(writer, blocks_down));

    if (o->progressive || o->optimize || o->max_bytes)
        return gf_image_alloc(&s->whole, writer->shape, err);
    if (!o->metadata.gain_map.size)
        return begin_strips(writer, out, err);
    gf_output_open_memory(&s->holding, &s->held);
    writer->sequencer.output = &s->holding;
    return append_header(out, writer, NULL, err);
}

static bool jpeg_strip(gf_writer *writer, const gf_view *strip, gf_buffer *out, gf_error *err)
{
    jpeg_state *s = writer->state;
    if (strip->top == 0)
        s->has_rows = true;
    if (s->whole.data) {
        gf_copy_rows(&s->whole, strip);
        return true;
    }
    if (s->own.encode_units)
        return gf_jpeg_encode_strip(&s->own, strip, out, err);
    const size_t start = out->size;
    if (!append_file(out, writer, strip, NULL, err))
        return false;
    keep_only(out, start, amend_header(out->data + start, writer->shape), out->size - start);
    if (strip->bottom < writer->shape.height) /* the end marker becomes a restart marker */
        out->data[out->size - 1] = JPEG_RST0 + strip->top / writer->strip_rows % 8;
    return true;
}

static bool encode_whole(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    if (!append_start(out, writer, err))
        return false;
    const size_t start = out->size;
    if (!append_file(out, writer, &((jpeg_state *)writer->state)->whole, NULL, err))
        return false;
    keep_only(out, start, SOI_BYTES, out->size - start);
    return gf_jpeg_attach_gain_map(out, &writer->options.metadata.gain_map, err);
}

static bool jpeg_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    jpeg_state *s = writer->state;
    if (!s->has_rows)
        return true;
    if (s->whole.data)
        return gf_encode_to_fit(writer, encode_whole, out, err);
    *out = s->held;
    s->held = (gf_buffer){0};
    return gf_jpeg_attach_gain_map(out, &writer->options.metadata.gain_map, err);
}

static void jpeg_close(gf_writer *writer)
{
    jpeg_state *s = writer->state;
    writer->sequencer.output = &writer->output;
    gf_image_free(&s->whole);
    gf_buffer_free(&s->held);
}

const gf_encoder gf_jpeg_encoder = {
    .state_size = sizeof(jpeg_state),
    .stores = GF_USUAL_METADATA | GF_PART(IPTC) | GF_PART(JPEG_SEGMENTS),
    .begin = jpeg_begin,
    .strip = jpeg_strip,
    .end = jpeg_end,
    .close = jpeg_close,
};
