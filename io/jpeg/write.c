/*
 * Writes baseline JPEG in strips. libjpeg encodes each as a file of its own; without its header,
 * that is one restart interval of the whole image, with the coefficients of a serial encode.
 */
#include "io/bytes.h"
#include "io/encoder.h"
#include "io/jpeg/gpu/encoder.h"
#include "io/jpeg/markers.h"

enum { STRIP_BYTES = 192 << 10, MIN_ROOM = 64 << 10 };
enum { SOI_BYTES = 2, SOF0 = 0xC0, SOF1 = 0xC1, SOS = 0xDA };

typedef struct compressor {
    struct jpeg_compress_struct jpeg;
    struct jpeg_destination_mgr destination;
    gf_jpeg_errors errors;
    gf_buffer *out;
} compressor;

static void offer_room(j_compress_ptr jpeg)
{
    compressor *c = (compressor *)jpeg;
    if (!gf_buffer_reserve(c->out, MIN_ROOM, c->errors.err))
        longjmp(c->errors.escape, 1);
    c->destination.next_output_byte = c->out->data + c->out->size;
    c->destination.free_in_buffer = c->out->capacity - c->out->size;
}

static boolean on_full(j_compress_ptr jpeg)
{
    gf_buffer *out = ((compressor *)jpeg)->out;
    out->size = out->capacity;
    offer_room(jpeg);
    return TRUE;
}

static void on_finish(j_compress_ptr jpeg)
{
    gf_buffer *out = ((compressor *)jpeg)->out;
    out->size = jpeg->dest->next_output_byte - out->data;
}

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
    if (writer->strip_rows < shape.height)
        jpeg->restart_interval = writer->strip_rows / unit_side(writer, blocks_down) *
                                 GF_DIV_UP(shape.width, unit_side(writer, blocks_across));
}

static bool compress(compressor *c, const gf_writer *writer, const gf_view *rows)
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
    compressor c = {.destination = {NULL, 0, offer_room, on_full, on_finish}, .out = out};
    c.jpeg.err = gf_jpeg_errors_init(&c.errors, err);
    const bool ok = compress(&c, writer, rows);
    if (ok && gpu_encoder)
        *gpu_encoder =
            gf_jpeg_gpu_encoder(writer->state, &c.jpeg, writer->shape, writer->strip_rows);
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

/* All that comes before the first block. The tables are those that libjpeg gives a lone pixel. */
static bool jpeg_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    /* Padding counts, or a narrow strip would hold more units than an interval can. */
    gf_shape padded = writer->shape;
    padded.width = GF_ROUND_UP(padded.width, unit_side(writer, blocks_across));
    writer->strip_rows = gf_rows_in(padded, STRIP_BYTES, unit_side(writer, blocks_down));

    if (!gf_buffer_append(out, "\xFF\xD8", SOI_BYTES, err) ||
        !gf_jpeg_append_metadata(out, &writer->options.metadata, true, err))
        return false;
    uint8_t black[GF_CACHE_LINE] = {0};
    const gf_view pixel = {{1, 1, padded.layout, GF_U8}, 0, 1, black, sizeof black};
    const size_t start = out->size;
    if (!append_file(out, writer, &pixel, &writer->gpu_encoder, err))
        return false;
    keep_only(out, start, SOI_BYTES, amend_header(out->data + start, writer->shape));
    return true;
}

static bool jpeg_strip(gf_writer *writer, const gf_view *strip, gf_buffer *out, gf_error *err)
{
    const size_t start = out->size;
    if (!append_file(out, writer, strip, NULL, err))
        return false;
    keep_only(out, start, amend_header(out->data + start, writer->shape), out->size - start);
    if (strip->bottom < writer->shape.height) /* the end marker becomes a restart marker */
        out->data[out->size - 1] = JPEG_RST0 + strip->top / writer->strip_rows % 8;
    return true;
}

const gf_encoder gf_jpeg_encoder = {
    .state_size = sizeof(gf_jpeg_gpu_state),
    .stores = GF_USUAL_METADATA | GF_PART(IPTC) | GF_PART(JPEG_SEGMENTS),
    .begin = jpeg_begin,
    .strip = jpeg_strip,
};
