#include "io/jpeg/sequential.h"

#include "io/bytes.h"
#include "io/jpeg/decompressor.h"
#include "io/jpeg/methods.h"
#include "io/jpeg/rows.h"
#include "io/jpeg/scan_index.h"

enum {
    THREADS_TO_SKIM = 3,   /* with fewer, filtering and encoding keep the others busy anyway */
    BAND_WITH_OVERLAP = 8, /* rows of units; two more are decoded for their chroma */
    TRAILER_BYTES = 1 << 20,
    LEAST_INDEXED_BYTES = 64 << 10,
    MOST_INDEXED_BYTES = 32 << 20, /* such a file is held whole */
};

enum { DATA_LOADED = 1, INDEX_BUILT }; /* where the gate stands, for a file that is indexed */

/* Some rows of units. Where `rows` cannot decode them, libjpeg takes them for a whole image. */
typedef struct slice {
    gf_jpeg_decompressor d;
    gf_jpeg_rows rows;
    gf_jpeg_sequential *owner;
    gf_jpeg_cursor cursor;
    gf_jpeg_window window;
} slice;

struct gf_jpeg_sequential {
    gf_reader *reader;
    const struct jpeg_decompress_struct *header;
    gf_jpeg_unit_fn *decode_unit;
    const gf_jpeg_row_kernels *row_kernels;
    int unit_rows; /* the output rows in a row of units */
    int overlap;   /* 1 if upsampling looks into the rows of units above and below */

    gf_jpeg_window window;      /* what the reader's input has available */
    gf_jpeg_cursor next, ahead; /* where the next band's slice starts, and the last one's ended */
    slice whole;                /* the only slice, unless the reader is concurrent */
    bool indexed;
    gf_jpeg_index *index;
    gf_jpeg_scan scan;
};

bool gf_jpeg_sequential_open(gf_jpeg_sequential **result, gf_reader *reader,
                             const struct jpeg_decompress_struct *header, gf_error *err)
{
    static gf_jpeg_unit_fn *const decoders[] = GF_ISA_TABLE(gf_jpeg_decode_unit);
    gf_jpeg_sequential *s = gf_alloc_zero(sizeof *s, err);
    if (!s)
        return false;
    if (!gf_jpeg_scan_init(&s->scan, header)) {
        free(s);
        return true;
    }
    s->reader = reader;
    s->header = header;
    s->decode_unit = decoders[gf_cpu_isa()];
    s->window = (gf_jpeg_window){reader->input.next, 0, reader->input.available};
    reader->concurrent =
        reader->options.threads >= (header->restart_interval ? 2 : THREADS_TO_SKIM);
    const uint64_t size = gf_reader_file(reader)->size;
    s->indexed = reader->concurrent && !header->restart_interval && size >= LEAST_INDEXED_BYTES &&
                 size <= MOST_INDEXED_BYTES;
    gf_jpeg_sequential_plan(s);
    *result = s;
    return true;
}

void gf_jpeg_sequential_plan(gf_jpeg_sequential *s)
{
    const struct jpeg_decompress_struct *header = s->header;
    s->unit_rows = s->scan.unit_height * header->scale_num / header->scale_denom;
    s->row_kernels = gf_jpeg_row_kernels_for(header);
    s->overlap = 0;
    for (int c = 0; c < header->num_components; c++)
        s->overlap |= header->comp_info[c].downsampled_height < header->output_height;
    if (s->reader->concurrent) {
        s->reader->info.granule = s->unit_rows;
        s->reader->info.band_rows = s->unit_rows * (s->overlap ? BAND_WITH_OVERLAP : 1);
    }
}

static void close_slice(slice *part)
{
    gf_jpeg_close(&part->d);
    free(part->rows.memory);
}

void gf_jpeg_sequential_close(gf_jpeg_sequential *s)
{
    if (!s)
        return;
    close_slice(&s->whole);
    free(s->index);
    free(s);
}

static size_t with_history(size_t offset)
{
    return offset - GF_MIN(offset, GF_JPEG_HISTORY_BYTES);
}

/* Lets go of the bytes well before `first`, and reads up to `end` if the file is that long. */
static bool slide_window(gf_jpeg_sequential *s, size_t first, size_t end, gf_error *err)
{
    gf_input *in = &s->reader->input;
    if (end <= s->window.end || in->ended)
        return true;
    first = with_history(first);
    gf_input_skip(in, first - s->window.first);
    const bool ok = gf_input_fill(in, end - first, err);
    s->window = (gf_jpeg_window){in->next, first, first + in->available};
    return ok;
}

const gf_jpeg_scan *gf_jpeg_sequential_scan(const gf_jpeg_sequential *s)
{
    return &s->scan;
}

bool gf_jpeg_sequential_peek(gf_jpeg_sequential *s, size_t limit, gf_span *data, gf_error *err)
{
    const bool ok = slide_window(s, 0, limit, err);
    *data = (gf_span){.size = s->window.end, .data = s->window.data};
    return ok;
}

static bool check_trailer(gf_jpeg_sequential *s, const gf_jpeg_cursor *cursor, gf_error *err)
{
    const size_t end = cursor->offset + TRAILER_BYTES;
    if (!slide_window(s, cursor->offset, end, err))
        return false;
    const gf_jpeg_window trailer = {s->window.data, s->window.first, GF_MIN(s->window.end, end)};
    return gf_jpeg_end_scan(&s->scan, cursor, &trailer, err);
}

static bool next_unit(void *arg, JBLOCKROW *blocks, gf_error *err)
{
    slice *part = arg;
    gf_jpeg_sequential *s = part->owner;
    const size_t offset = part->cursor.offset;
    const bool streaming = part == &s->whole;
    return (!streaming || slide_window(s, offset, offset + GF_JPEG_UNIT_BYTES, err)) &&
           s->decode_unit(&s->scan, &part->cursor, streaming ? &s->window : &part->window, blocks,
                          err);
}

static boolean supply_unit(j_decompress_ptr jpeg, JBLOCKROW *blocks)
{
    slice *part = (slice *)jpeg;
    if (!next_unit(part, blocks, part->d.errors.err))
        longjmp(part->d.errors.escape, 1);
    return TRUE;
}

/* The least that libjpeg accepts: a frame and a scan. The tables are handed over directly. */
static size_t make_header(uint8_t *bytes, const struct jpeg_decompress_struct *header, int height)
{
    const int count = header->num_components;
    const uint8_t frame[] = {0xFF, 0xD8, 0xFF, 0xC0, 0, 8 + 3 * count, 8, 0, 0, 0, 0, count};
    uint8_t *at = mempcpy(bytes, frame, sizeof frame);
    gf_store_be(bytes + 7, 2, height);
    gf_store_be(bytes + 9, 2, header->image_width);
    for (int c = 0; c < count; c++) {
        const jpeg_component_info *component = &header->comp_info[c];
        const int sampling =
            count == 1 ? 0x11 : component->h_samp_factor << 4 | component->v_samp_factor;
        at = mempcpy(at, (uint8_t[]){c + 1, sampling, component->quant_tbl_no}, 3);
    }
    at = mempcpy(at, (uint8_t[]){0xFF, 0xDA, 0, 6 + 2 * count, count}, 5);
    for (int c = 0; c < count; c++)
        at = mempcpy(at, (uint8_t[]){c + 1, 0}, 2);
    at = mempcpy(at, (uint8_t[]){0, DCTSIZE2 - 1, 0}, 3);
    return at - bytes;
}

/* `height` is in the file's rows, before any scaling. */
static bool start_libjpeg(gf_jpeg_sequential *s, slice *part, int height, gf_error *err)
{
    uint8_t bytes[20 + 5 * MAX_COMPS_IN_SCAN];
    gf_input input = gf_input_borrow(bytes, make_header(bytes, s->header, height));
    if (!gf_jpeg_read_header(&part->d, &input, err))
        return false;
    part->d.input = NULL;

    j_decompress_ptr jpeg = &part->d.jpeg;
    memcpy(jpeg->quant_tbl_ptrs, s->header->quant_tbl_ptrs, sizeof jpeg->quant_tbl_ptrs);
    jpeg->jpeg_color_space = s->header->jpeg_color_space;
    jpeg->scale_num = s->header->scale_num;
    jpeg->scale_denom = s->header->scale_denom;
    if (!gf_jpeg_start(&part->d, err))
        return false;
    jpeg->entropy->decode_mcu = supply_unit;
    return true;
}

/* The cursor is at the first of these rows of units. */
static bool start_slice(gf_jpeg_sequential *s, slice *part, gf_rows units, gf_error *err)
{
    part->owner = s;
    if (s->row_kernels) {
        part->rows = (gf_jpeg_rows){s->row_kernels, next_unit, part, .next = units.top};
        return gf_jpeg_rows_open(&part->rows, s->header, err);
    }
    const int bottom = GF_MIN(units.bottom * s->scan.unit_height, (int)s->header->image_height);
    return start_libjpeg(s, part, bottom - units.top * s->scan.unit_height, err);
}

/* The band lies `skip` rows below the slice's next. */
static bool read_rows(slice *part, int skip, const gf_view *band, gf_error *err)
{
    return part->rows.kernels ? gf_jpeg_rows_read(&part->rows, band, err)
                              : gf_jpeg_read_rows(&part->d, skip, band, err);
}

static bool read_serially(gf_jpeg_sequential *s, const gf_view *band, gf_error *err)
{
    const gf_rows units = {0, s->scan.units / s->scan.units_across};
    return (band->top > 0 || start_slice(s, &s->whole, units, err)) &&
           read_rows(&s->whole, 0, band, err) &&
           (band->bottom < band->shape.height || check_trailer(s, &s->whole.cursor, err));
}

/* Jumps over the rest of a restart interval, which the slice's decoder will check. */
static bool jump_to_restart(gf_jpeg_sequential *s, gf_jpeg_cursor *cursor, size_t keep,
                            gf_error *err)
{
    for (size_t at = cursor->offset; slide_window(s, keep, at + 2, err);) {
        if (at + 2 > s->window.end)
            return gf_fail_cut_off(err);
        const uint8_t *from = s->window.data + (at - s->window.first);
        const uint8_t *escape = memchr(from, 0xFF, s->window.end - at - 1);
        at = escape ? at + (escape - from) + 1 : s->window.end - 1;
        if (escape && escape[1] != 0 && escape[1] != 0xFF)
            return gf_jpeg_restart(&s->scan, cursor, escape[1], at + 1, err);
    }
    return false;
}

/* Moves on to a row of units, keeping the bytes from offset `keep` in the window. */
static bool seek(gf_jpeg_sequential *s, gf_jpeg_cursor *cursor, int row, size_t keep, gf_error *err)
{
    const gf_jpeg_scan *scan = &s->scan;
    const int target = row * scan->units_across, interval = scan->restart_interval;
    while (cursor->unit / interval < GF_MIN(target, scan->units - 1) / interval)
        if (!jump_to_restart(s, cursor, keep, err))
            return false;
    while (cursor->unit < target)
        if (!slide_window(s, keep, cursor->offset + GF_JPEG_UNIT_BYTES, err) ||
            !s->decode_unit(scan, cursor, &s->window, NULL, err))
            return false;
    return true;
}

/* The rows of units that these output rows depend on. */
static gf_rows units_for(const gf_jpeg_sequential *s, int top, int bottom)
{
    return (gf_rows){
        GF_MAX(top / s->unit_rows - s->overlap, 0),
        GF_MIN(GF_DIV_UP(bottom, s->unit_rows) + s->overlap, s->scan.units / s->scan.units_across)};
}

/* The serial stage: copies the band's bytes out of the input. */
static bool cut_slice(gf_jpeg_sequential *s, const gf_view *band, slice *part, gf_buffer *bytes,
                      gf_error *err)
{
    part->cursor = s->next;
    const size_t keep = part->cursor.offset, first = with_history(keep);
    const int next_row = units_for(s, band->bottom, band->bottom).top;
    if (s->ahead.unit <= next_row * s->scan.units_across)
        s->next = s->ahead;
    if (!seek(s, &s->next, next_row, keep, err))
        return false;
    s->ahead = s->next;
    if (!seek(s, &s->ahead, units_for(s, band->top, band->bottom).bottom, keep, err))
        return false;

    const size_t size = s->ahead.offset - first;
    if (!gf_buffer_reserve(bytes, size + 1, err))
        return false;
    memcpy(bytes->data, s->window.data + (first - s->window.first), size);
    part->window = (gf_jpeg_window){bytes->data, first, first + size};
    return band->bottom < band->shape.height || check_trailer(s, &s->ahead, err);
}

static bool decode_slice(gf_jpeg_sequential *s, const gf_view *band, slice *part, gf_error *err)
{
    const gf_rows units = units_for(s, band->top, band->bottom);
    return start_slice(s, part, units, err) &&
           read_rows(part, band->top - units.top * s->unit_rows, band, err);
}

static bool read_slice(gf_jpeg_sequential *s, const gf_view *band, slice *part, gf_buffer *bytes,
                       gf_error *err)
{
    gf_gate *stage = &s->reader->stages[0];
    if (!gf_gate_wait(stage, band->top) || !cut_slice(s, band, part, bytes, err))
        return false;
    gf_gate_advance(stage, band->bottom);
    return decode_slice(s, band, part, err);
}

/* After this the window never moves. */
static bool load_data(gf_jpeg_sequential *s, gf_error *err)
{
    return slide_window(s, 0, gf_reader_file(s->reader)->size + 1, err) &&
           (s->reader->input.ended || gf_fail(err, "the file grew while it was read")) &&
           (s->index = gf_jpeg_index_open(&s->scan, &s->window, s->decode_unit, err));
}

static bool read_indexed(gf_jpeg_sequential *s, const gf_view *band, slice *part, gf_error *err)
{
    gf_gate *stage = &s->reader->stages[0];
    if (band->top == 0) {
        if (!load_data(s, err))
            return false;
        gf_gate_advance(stage, DATA_LOADED);
    }
    if (!gf_gate_wait(stage, DATA_LOADED))
        return false;
    if (gf_jpeg_index_build(s->index))
        gf_gate_advance(stage, INDEX_BUILT);
    if (!gf_gate_wait(stage, INDEX_BUILT))
        return false;

    const int row = units_for(s, band->top, band->bottom).top;
    part->cursor = gf_jpeg_index_find(s->index, row * s->scan.units_across);
    part->window = s->window;
    return seek(s, &part->cursor, row, 0, err) && decode_slice(s, band, part, err) &&
           (band->bottom < band->shape.height || check_trailer(s, &part->cursor, err));
}

bool gf_jpeg_sequential_read(gf_jpeg_sequential *s, const gf_view *band, gf_error *err)
{
    if (band->top == 0) /* the other bands wait at the gate */
        gf_jpeg_scan_prepare(&s->scan);
    if (!s->reader->concurrent)
        return read_serially(s, band, err);
    slice part = {0};
    gf_buffer bytes = gf_buffer_pool_take(&s->reader->scratch);
    const bool ok =
        s->indexed ? read_indexed(s, band, &part, err) : read_slice(s, band, &part, &bytes, err);
    gf_buffer_pool_give(&s->reader->scratch, bytes);
    close_slice(&part);
    return ok;
}
