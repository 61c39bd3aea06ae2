#include "io/jpeg/decompressor.h"

#include <jerror.h>

#include "io/bytes.h"
#include "io/jpeg/markers.h"
#include "io/jpeg/omissions.h"

enum { MAX_SCANS = 500 }; /* encoders write a dozen, and optimisers up to 64 */
enum { DHT = 0xC4, SOS = 0xDA };
enum { TRAILER_BYTES = 1 << 20 }; /* as far as a marker is looked for after the last scan */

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
    if (!gf_input_fill(in, d->lent + 1, d->errors.err))
        longjmp(d->errors.escape, 1);
    d->ran_out = in->available == d->lent;
    d->source.next_input_byte = d->ran_out ? end_marker : in->next + d->lent;
    d->source.bytes_in_buffer = d->ran_out ? sizeof end_marker : in->available - d->lent;
    if (d->in_scans)
        d->lent = in->available;
    else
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

/* Of libjpeg's next byte, from the start of the first scan's data. */
static size_t offset_of(const gf_jpeg_decompressor *d)
{
    return d->lent - (d->ran_out ? 0 : d->source.bytes_in_buffer);
}

/* An arithmetic decoder takes zeros from beyond the data anyway, and any other bytes for data. */
static bool passed_only_zeros(const gf_jpeg_decompressor *d, size_t count)
{
    size_t at = offset_of(d);
    while (at > 0 && d->input->next[at - 1] == 0xFF)
        at--;
    for (; count > 0 && at > 0 && d->input->next[at - 1] == 0; at--)
        count--;
    return count == 0 && !d->ran_out;
}

static void on_message(j_common_ptr jpeg, int level)
{
    gf_jpeg_decompressor *d = (gf_jpeg_decompressor *)jpeg;
    const int code = jpeg->err->msg_code;
    /* libjpeg traces a frame's header just before it would refuse such a height. */
    if (code == JTRC_SOF && !d->in_scans &&
        (d->jpeg.image_height == 0 || d->jpeg.image_height == UINT16_MAX)) {
        d->lacks_height = true;
        d->jpeg.image_height = 1;
    }
    const bool surplus = code == JWRN_EXTRANEOUS_DATA && d->in_scans;
    if (surplus && !d->jpeg.arith_code)
        d->unchecked = true;
    else if (!surplus || !passed_only_zeros(d, (unsigned)jpeg->err->msg_parm.i[0]))
        d->judge_message(jpeg, level);
}

static bool has_every_coefficient(const struct jpeg_decompress_struct *jpeg)
{
    bool all = true;
    for (int c = 0; c < jpeg->num_components; c++) {
        all &= jpeg->comp_info[c].quant_table != NULL;
        for (int i = 0; jpeg->progressive_mode && i < DCTSIZE2; i++)
            all &= jpeg->coef_bits[c][i] == 0;
    }
    return all;
}

/* Keeps libjpeg from looking for markers in whatever follows the scan that completes the image. */
static void stop_if_complete(gf_jpeg_decompressor *d)
{
    j_decompress_ptr jpeg = &d->jpeg;
    if (jpeg->input_iMCU_row < jpeg->total_iMCU_rows || jpeg->arith_code ||
        jpeg_input_complete(jpeg) || !has_every_coefficient(jpeg))
        return;
    int marker = jpeg->unread_marker;
    if (!marker) {
        const size_t offset = offset_of(d);
        if (!gf_input_fill(d->input, offset + 2, d->errors.err))
            longjmp(d->errors.escape, 1);
        const uint8_t *next = d->input->next + offset;
        if (d->input->available >= offset + 2 && next[0] == 0xFF && next[1] != 0xFF)
            marker = next[1];
        d->unchecked |= !marker;
        d->lent = offset; /* the bytes may have moved */
        d->source.bytes_in_buffer = 0;
    }
    if (marker != SOS && marker != DHT)
        jpeg->unread_marker = JPEG_EOI;
}

/* libjpeg calls this before each row of units, and before it reads on after a scan. */
static void follow_scans(j_common_ptr jpeg)
{
    gf_jpeg_decompressor *d = (gf_jpeg_decompressor *)jpeg;
    if (!d->input)
        return;
    if (d->jpeg.input_scan_number > MAX_SCANS) { /* a few bytes can cost a pass over the image */
        gf_error_set(d->errors.err, "it is over the limit of %d JPEG scans", MAX_SCANS);
        longjmp(d->errors.escape, 1);
    }
    if (d->scans.count < d->jpeg.input_scan_number &&
        !gf_jpeg_log_scan(&d->scans, &d->jpeg, offset_of(d), d->errors.err))
        longjmp(d->errors.escape, 1);
    stop_if_complete(d);
}

static bool check_surplus(gf_jpeg_decompressor *d, gf_error *err)
{
    gf_input *in = d->input;
    if (!d->unchecked)
        return true;
    d->unchecked = false;
    const size_t end = offset_of(d) + TRAILER_BYTES;
    return gf_input_fill(in, end, err) &&
           gf_jpeg_check_scans(&d->scans, &d->jpeg, in->next, GF_MIN(in->available, end), err);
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
    d->judge_message = d->jpeg.err->emit_message;
    d->jpeg.err->emit_message = on_message;
    if (setjmp(d->errors.escape))
        return failed(d);
    jpeg_create_decompress(&d->jpeg);
    d->jpeg.src = &d->source;
    d->progress.progress_monitor = follow_scans;
    d->jpeg.progress = &d->progress;
    for (int marker = GF_JPEG_APP1; marker <= JPEG_COM; marker++)
        if (gf_jpeg_is_metadata(marker))
            jpeg_set_marker_processor(&d->jpeg, marker, keep_segment);
    jpeg_read_header(&d->jpeg, TRUE);
    if (d->ran_out)
        return failed(d);
    input->next = d->source.next_input_byte;
    input->available = d->source.bytes_in_buffer;
    d->source.bytes_in_buffer = 0;
    d->in_scans = true;
    return !d->lacks_height || gf_jpeg_find_height(&d->jpeg, input, err);
}

static size_t row_bytes(const struct jpeg_decompress_struct *jpeg)
{
    return (size_t)jpeg->output_width * jpeg->output_components;
}

bool gf_jpeg_start(gf_jpeg_decompressor *d, gf_error *err)
{
    d->errors.err = err;
    if (setjmp(d->errors.escape))
        return failed(d);
    jpeg_start_decompress(&d->jpeg);
    gf_jpeg_take_over_edges(&d->jpeg, d->edges);
    return check_surplus(d, err) && gf_buffer_reserve(&d->row, row_bytes(&d->jpeg) + 1, err);
}

bool gf_jpeg_read_rows(gf_jpeg_decompressor *d, int skip, const gf_view *band, gf_error *err)
{
    d->errors.err = err;
    if (setjmp(d->errors.escape))
        return failed(d);
    /* libjpeg-turbo writes aligned rows past the cache, and the next step would wait for memory. */
    JSAMPROW unaligned = d->row.data + 1;
    for (int y = band->top - skip; y < band->bottom; y++) {
        jpeg_read_scanlines(&d->jpeg, &unaligned, 1);
        if (y >= band->top)
            memcpy(gf_row(band, y), unaligned, row_bytes(&d->jpeg));
    }
    return true;
}

/* A file cut between scans is valid to libjpeg, and so is arithmetic coding cut anywhere. */
static bool lacks_data(const gf_jpeg_decompressor *d)
{
    const struct jpeg_decompress_struct *jpeg = &d->jpeg;
    bool lacking = d->ran_out && (jpeg->arith_code || !has_every_coefficient(jpeg));
    for (int c = 0; c < jpeg->num_components; c++)
        lacking |= !jpeg->comp_info[c].quant_table;
    return lacking;
}

bool gf_jpeg_finish(gf_jpeg_decompressor *d, gf_error *err)
{
    d->errors.err = err;
    if (setjmp(d->errors.escape))
        return failed(d);
    stop_if_complete(d);
    while (!jpeg_input_complete(&d->jpeg))
        jpeg_consume_input(&d->jpeg);
    return lacks_data(d) ? gf_fail_cut_off(err) : check_surplus(d, err);
}

void gf_jpeg_close(gf_jpeg_decompressor *d)
{
    jpeg_destroy_decompress(&d->jpeg);
    gf_buffer_free(&d->segments);
    gf_buffer_free(&d->row);
    gf_buffer_free(&d->scans.entries);
}
