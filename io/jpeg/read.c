/* libjpeg reads every JPEG's header, and all of a progressive, arithmetic or multi-scan file. */
#include "io/jpeg/read.h"

#include "io/jpeg/decompressor.h"
#include "io/jpeg/gpu/decoder.h"
#include "io/jpeg/markers.h"
#include "io/jpeg/omissions.h"

typedef struct jpeg_state {
    gf_jpeg_decompressor d;
    gf_jpeg_sequential *sequential; /* NULL for those other files */
} jpeg_state;

static bool read_metadata(const gf_jpeg_decompressor *d, gf_metadata *metadata, gf_error *err)
{
    const struct jpeg_decompress_struct *jpeg = &d->jpeg;
    const gf_unit unit = jpeg->density_unit <= GF_CENTIMETRE ? jpeg->density_unit : GF_NO_UNIT;
    const gf_resolution jfif = {jpeg->X_density, jpeg->Y_density, unit};
    return gf_jpeg_parse_metadata(&d->segments, jfif, metadata, err);
}

/*
 * Huffman coding spends at least a bit on a block. Arithmetic coding can spend nothing, so a huge
 * flat picture cannot be told from a false header; it gets an allowance that takes little memory.
 */
static size_t fewest_bytes(const struct jpeg_decompress_struct *jpeg)
{
    const size_t allowance = jpeg->arith_code ? 1 << 21 : 0;
    size_t blocks = 0;
    for (int c = 0; c < jpeg->num_components; c++)
        blocks += (size_t)jpeg->comp_info[c].width_in_blocks * jpeg->comp_info[c].height_in_blocks;
    return (blocks - GF_MIN(blocks, allowance)) / 8;
}

static bool jpeg_open(gf_reader *reader, gf_error *err)
{
    jpeg_state *s = reader->state;
    j_decompress_ptr jpeg = &s->d.jpeg;
    if (!gf_jpeg_read_header(&s->d, &reader->input, err) || !gf_jpeg_imply_tables(jpeg, err))
        return false;
    if (jpeg->data_precision != 8) /* libjpeg-turbo 3 reads these through other functions */
        return gf_fail(err, "%d-bit JPEG files cannot be read", jpeg->data_precision);
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return gf_fail(err, "JPEG files of %d channels cannot be read", jpeg->num_components);

    jpeg_calc_output_dimensions(jpeg);
    reader->info.codec = "libjpeg-turbo";
    reader->beyond_opencv = s->d.lacks_height ? "their height in a DNL marker" : NULL;
    reader->delivers_inks = jpeg->out_color_space == JCS_CMYK;
    return gf_reader_set_shape(reader, jpeg->output_width, jpeg->output_height,
                               jpeg->num_components == 1 ? GF_GRAY : GF_RGB, GF_U8, err) &&
           gf_reader_need_at_least(reader, fewest_bytes(jpeg), err) &&
           read_metadata(&s->d, &reader->info.metadata, err) &&
           (!reader->delivers_inks || gf_reader_expect_inks(reader, true, err)) &&
           gf_jpeg_sequential_open(&s->sequential, reader, jpeg, err);
}

static bool jpeg_shrink(gf_reader *reader, int divisor)
{
    jpeg_state *s = reader->state;
    j_decompress_ptr jpeg = &s->d.jpeg;
    jpeg->scale_num = 1;
    jpeg->scale_denom = divisor;
    jpeg_calc_output_dimensions(jpeg);
    reader->info.shape.width = jpeg->output_width;
    reader->info.shape.height = jpeg->output_height;
    if (s->sequential)
        gf_jpeg_sequential_plan(s->sequential);
    return true;
}

static bool jpeg_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    jpeg_state *s = reader->state;
    if (s->sequential)
        return gf_jpeg_sequential_read(s->sequential, band, err);
    return (band->top > 0 || gf_jpeg_start(&s->d, err)) && gf_jpeg_read_rows(&s->d, 0, band, err) &&
           (band->bottom < band->shape.height || gf_jpeg_finish(&s->d, err));
}

static void jpeg_close(gf_reader *reader)
{
    jpeg_state *s = reader->state;
    gf_jpeg_sequential_close(s->sequential);
    gf_jpeg_close(&s->d);
}

const struct jpeg_decompress_struct *gf_jpeg_header_of(const gf_reader *reader)
{
    return &((jpeg_state *)reader->state)->d.jpeg;
}

gf_jpeg_sequential *gf_jpeg_sequential_of(const gf_reader *reader)
{
    return ((jpeg_state *)reader->state)->sequential;
}

const gf_decoder gf_jpeg_decoder = {
    .state_size = sizeof(jpeg_state),
    .open = jpeg_open,
    .read = jpeg_read,
    .gpu = &gf_jpeg_gpu_decoder,
    .shrink = jpeg_shrink,
    .close = jpeg_close,
    .list_contents = gf_jpeg_contents,
};
