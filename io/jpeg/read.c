#include <string.h>

#include "io/decoder.h"
#include "io/jpeg/errors.h"
#include "io/tiff_tags.h"

typedef struct jpeg_state {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_source_mgr source;
    gf_jpeg_errors errors;
    gf_input *input;
    bool ran_out;
    gf_buffer inks;
} jpeg_state;

static void do_nothing(j_decompress_ptr jpeg)
{
    (void)jpeg;
}

static boolean fill_source(j_decompress_ptr jpeg)
{
    static const JOCTET end_marker[] = {0xFF, JPEG_EOI};
    jpeg_state *s = (jpeg_state *)jpeg;
    gf_input *in = s->input;
    if (!gf_input_fill(in, 1, s->errors.err))
        longjmp(s->errors.escape, 1);
    s->ran_out = in->available == 0;
    s->source.next_input_byte = s->ran_out ? end_marker : in->next;
    s->source.bytes_in_buffer = s->ran_out ? sizeof end_marker : in->available;
    gf_input_skip(in, in->available);
    return TRUE;
}

static void skip_source(j_decompress_ptr jpeg, long count)
{
    struct jpeg_source_mgr *source = jpeg->src;
    while (count > (long)source->bytes_in_buffer) {
        count -= (long)source->bytes_in_buffer;
        fill_source(jpeg);
    }
    source->next_input_byte += GF_MAX(count, 0);
    source->bytes_in_buffer -= GF_MAX(count, 0);
}

static bool failed(const jpeg_state *s)
{
    return s->ran_out && gf_fail_cut_off(s->errors.err);
}

static bool jpeg_open(gf_reader *reader, gf_error *err)
{
    jpeg_state *s = reader->state;
    j_decompress_ptr jpeg = &s->jpeg;
    s->input = &reader->input;
    s->source = (struct jpeg_source_mgr){
        NULL, 0, do_nothing, fill_source, skip_source, jpeg_resync_to_restart, do_nothing};
    jpeg->err = gf_jpeg_errors_init(&s->errors, err);
    if (setjmp(s->errors.escape))
        return failed(s);
    jpeg_create_decompress(jpeg);
    jpeg->src = &s->source;
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(jpeg, TRUE);
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        if (marker->data_length > 6 && memcmp(marker->data, "Exif", 5) == 0) {
            reader->info.orientation = gf_exif_orientation(marker->data, marker->data_length);
            break;
        }
    }
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return gf_fail(err, "JPEG files of %d channels cannot be read", jpeg->num_components);
    reader->info.codec = "libjpeg-turbo";
    return gf_reader_set_shape(reader, jpeg->image_width, jpeg->image_height,
                               jpeg->num_components == 1 ? GF_GRAY : GF_RGB, GF_U8, err);
}

static bool jpeg_shrink(gf_reader *reader, int divisor)
{
    jpeg_state *s = reader->state;
    s->jpeg.scale_num = 1;
    s->jpeg.scale_denom = divisor;
    reader->info.shape.width = GF_DIV_UP(s->jpeg.image_width, divisor);
    reader->info.shape.height = GF_DIV_UP(s->jpeg.image_height, divisor);
    return true;
}

static bool jpeg_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    jpeg_state *s = reader->state;
    j_decompress_ptr jpeg = &s->jpeg;
    s->errors.err = err;
    if (setjmp(s->errors.escape))
        return failed(s);
    if (band->top == 0)
        jpeg_start_decompress(jpeg);
    const bool cmyk = jpeg->out_color_space == JCS_CMYK;
    if (cmyk && !gf_buffer_reserve(&s->inks, 4 * (size_t)band->shape.width, err))
        return false;
    for (int y = band->top; y < band->bottom; y++) {
        uint8_t *row = gf_row(band, y), *inks = s->inks.data;
        jpeg_read_scanlines(jpeg, cmyk ? &inks : &row, 1);
        for (int x = 0; cmyk && x < band->shape.width; x++)
            for (int c = 0; c < 3; c++)
                row[3 * x + c] = (inks[4 * x + c] * inks[4 * x + 3] + 127) / 255;
    }
    if (band->bottom == band->shape.height)
        jpeg_finish_decompress(jpeg);
    return true;
}

static void jpeg_close(gf_reader *reader)
{
    jpeg_state *s = reader->state;
    jpeg_destroy_decompress(&s->jpeg);
    gf_buffer_free(&s->inks);
}

const gf_decoder gf_jpeg_decoder = {
    .state_size = sizeof(jpeg_state),
    .open = jpeg_open,
    .read = jpeg_read,
    .shrink = jpeg_shrink,
    .close = jpeg_close,
};
