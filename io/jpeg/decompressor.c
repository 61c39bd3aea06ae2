#include "io/jpeg/decompressor.h"

static void do_nothing(j_decompress_ptr jpeg)
{
    (void)jpeg;
}

/* Lends libjpeg all the bytes that have arrived. */
static boolean fill_source(j_decompress_ptr jpeg)
{
    static const JOCTET end_marker[] = {0xFF, JPEG_EOI};
    gf_jpeg_decompressor *d = (gf_jpeg_decompressor *)jpeg;
    gf_input *in = d->input;
    if (!gf_input_fill(in, 1, d->errors.err))
        longjmp(d->errors.escape, 1);
    d->ran_out = in->available == 0;
    d->source.next_input_byte = d->ran_out ? end_marker : in->next;
    d->source.bytes_in_buffer = d->ran_out ? sizeof end_marker : in->available;
    gf_input_skip(in, in->available);
    return TRUE;
}

static void skip_source(j_decompress_ptr jpeg, long count)
{
    struct jpeg_source_mgr *source = jpeg->src;
    size_t left = GF_MAX(count, 0);
    while (left > source->bytes_in_buffer) {
        left -= source->bytes_in_buffer;
        fill_source(jpeg);
    }
    source->next_input_byte += left;
    source->bytes_in_buffer -= left;
}

/* Whatever libjpeg made of the invented end marker, the cause is that the file ended. */
static bool failed(const gf_jpeg_decompressor *d)
{
    return d->ran_out && gf_fail_cut_off(d->errors.err);
}

bool gf_jpeg_read_header(gf_jpeg_decompressor *d, gf_input *input, gf_error *err)
{
    d->input = input;
    d->source = (struct jpeg_source_mgr){
        NULL, 0, do_nothing, fill_source, skip_source, jpeg_resync_to_restart, do_nothing};
    d->jpeg.err = gf_jpeg_errors_init(&d->errors, err);
    if (setjmp(d->errors.escape))
        return failed(d);
    jpeg_create_decompress(&d->jpeg);
    d->jpeg.src = &d->source;
    jpeg_save_markers(&d->jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(&d->jpeg, TRUE);
    if (d->ran_out)
        return failed(d);
    input->next = d->source.next_input_byte;
    input->available = d->source.bytes_in_buffer;
    d->source.bytes_in_buffer = 0;
    return true;
}

bool gf_jpeg_start(gf_jpeg_decompressor *d, gf_error *err)
{
    d->errors.err = err;
    if (setjmp(d->errors.escape))
        return failed(d);
    jpeg_start_decompress(&d->jpeg);
    return gf_buffer_reserve(&d->row, (size_t)d->jpeg.output_width * d->jpeg.output_components,
                             err);
}

/* JPEG stores inks inverted, as the share of light that they let through. */
static void inks_to_rgb(uint8_t *rgb, const uint8_t *inks, int width)
{
    for (int x = 0; x < width; x++, rgb += 3, inks += 4)
        for (int c = 0; c < 3; c++)
            rgb[c] = (inks[c] * inks[3] + 127) / 255;
}

bool gf_jpeg_read_rows(gf_jpeg_decompressor *d, int skip, const gf_view *band, gf_error *err)
{
    d->errors.err = err;
    if (setjmp(d->errors.escape))
        return failed(d);
    const bool cmyk = d->jpeg.out_color_space == JCS_CMYK;
    for (int y = band->top - skip; y < band->bottom; y++) {
        JSAMPROW row = cmyk || y < band->top ? d->row.data : gf_row(band, y);
        jpeg_read_scanlines(&d->jpeg, &row, 1);
        if (cmyk && y >= band->top)
            inks_to_rgb(gf_row(band, y), row, band->shape.width);
    }
    return true;
}

/* A file cut between scans is valid to libjpeg, and so is arithmetic coding cut anywhere. */
static bool lacks_data(const gf_jpeg_decompressor *d)
{
    const struct jpeg_decompress_struct *jpeg = &d->jpeg;
    bool lacking = d->ran_out && jpeg->arith_code;
    for (int c = 0; c < jpeg->num_components; c++) {
        lacking |= !jpeg->comp_info[c].quant_table;
        for (int i = 0; d->ran_out && jpeg->progressive_mode && i < DCTSIZE2; i++)
            lacking |= jpeg->coef_bits[c][i] != 0;
    }
    return lacking;
}

bool gf_jpeg_finish(gf_jpeg_decompressor *d, gf_error *err)
{
    d->errors.err = err;
    if (setjmp(d->errors.escape))
        return failed(d);
    while (!jpeg_input_complete(&d->jpeg))
        jpeg_consume_input(&d->jpeg);
    return !lacks_data(d) || gf_fail_cut_off(err);
}

void gf_jpeg_close(gf_jpeg_decompressor *d)
{
    jpeg_destroy_decompress(&d->jpeg);
    gf_buffer_free(&d->row);
}
