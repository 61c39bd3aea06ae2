#include "io/jpeg/decompressor.h"

#include "io/bytes.h"
#include "io/jpeg/markers.h"

enum { MAX_SCANS = 500 }; /* encoders write a dozen, and optimisers up to 64 */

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

/* Consumes bytes, and appends them to `kept` unless that is NULL. */
static void take(j_decompress_ptr jpeg, size_t count, gf_buffer *kept)
{
    gf_jpeg_decompressor *d = (gf_jpeg_decompressor *)jpeg;
    struct jpeg_source_mgr *source = jpeg->src;
    while (count > 0) {
        if (source->bytes_in_buffer == 0)
            fill_source(jpeg);
        const size_t part = GF_MIN(count, source->bytes_in_buffer);
        if (kept && !gf_metadata_append(kept, source->next_input_byte, part, d->errors.err))
            longjmp(d->errors.escape, 1);
        source->next_input_byte += part;
        source->bytes_in_buffer -= part;
        count -= part;
    }
}

static void skip_source(j_decompress_ptr jpeg, long count)
{
    take(jpeg, GF_MAX(count, 0), NULL);
}

/* libjpeg's own list of segments has no limit, and takes quadratic time to build. */
static boolean keep_segment(j_decompress_ptr jpeg)
{
    gf_jpeg_decompressor *d = (gf_jpeg_decompressor *)jpeg;
    gf_buffer *kept = &d->segments;
    const size_t start = kept->size;
    if (!gf_metadata_append(kept, (uint8_t[]){0xFF, jpeg->unread_marker}, 2, d->errors.err))
        longjmp(d->errors.escape, 1);
    take(jpeg, 2, kept);
    const size_t length = gf_load_be(kept->data + start + 2, 2);
    if (length > 2)
        take(jpeg, length - 2, kept);
    else
        kept->size = start;
    return TRUE;
}

/* A scan of a few bytes can cost a pass over the whole image. */
static void count_scans(j_common_ptr jpeg)
{
    gf_jpeg_decompressor *d = (gf_jpeg_decompressor *)jpeg;
    if (d->jpeg.input_scan_number <= MAX_SCANS)
        return;
    gf_error_set(d->errors.err, "it is over the limit of %d JPEG scans", MAX_SCANS);
    longjmp(d->errors.escape, 1);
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
    d->progress.progress_monitor = count_scans;
    d->jpeg.progress = &d->progress;
    jpeg_set_marker_processor(&d->jpeg, GF_JPEG_APP1, keep_segment);
    jpeg_set_marker_processor(&d->jpeg, GF_JPEG_APP2, keep_segment);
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

bool gf_jpeg_read_rows(gf_jpeg_decompressor *d, int skip, const gf_view *band, gf_error *err)
{
    d->errors.err = err;
    if (setjmp(d->errors.escape))
        return failed(d);
    for (int y = band->top - skip; y < band->bottom; y++)
        jpeg_read_scanlines(&d->jpeg, &(JSAMPROW){y < band->top ? d->row.data : gf_row(band, y)},
                            1);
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
    gf_buffer_free(&d->segments);
    gf_buffer_free(&d->row);
}
