#include <ctype.h>

#include "io/bytes.h"
#include "io/decoder.h"
#include "io/pnm/header.h"
#include "io/samples.h"
#include "io/span.h"

typedef struct pnm_state {
    gf_pnm_header header;
    gf_span floats; /* PFM runs from the bottom up */
} pnm_state;

static gf_depth depth_of(const gf_pnm_header *header)
{
    return header->coding == GF_PNM_FLOAT ? GF_F32 : header->maxval > UINT8_MAX ? GF_U16 : GF_U8;
}

static bool is_text(const gf_pnm_header *header)
{
    return header->coding == GF_PNM_TEXT || header->coding == GF_PNM_TEXT_BITS;
}

/* The bytes of a binary image whose sides have been checked. */
static uint64_t raster_size(const gf_pnm_header *header)
{
    const int64_t samples = header->width * header->channels;
    return header->height * (header->coding == GF_PNM_BITS
                                 ? GF_DIV_UP(samples, 8)
                                 : samples * gf_sample_bytes(depth_of(header)));
}

/* Only the size tells a header with CR LF from a file whose every line feed has gained a CR. */
static bool skip_line_feed(gf_input *in, const gf_pnm_header *header, gf_error *err)
{
    gf_span rest;
    if (!gf_span_of_input(in, &rest, err) || !gf_input_need(in, 1, err))
        return false;
    if (*in->next != '\n')
        return true;
    gf_input_skip(in, 1);
    return rest.size - 1 <= raster_size(header) ||
           gf_fail(err, "damaged PNM: it was written or copied as text");
}

/* Reads the header of a further binary image at `*offset`, and moves that to its samples. */
static bool next_header(const gf_span *file, uint64_t *offset, gf_pnm_header *header)
{
    uint8_t text[1024];
    gf_error ignored;
    const size_t size = GF_MIN(sizeof text, file->size - *offset);
    if (!gf_span_read(file, *offset, text, size, &ignored))
        return false;
    const gf_format *format = gf_format_of_content(text, size);
    gf_input in = gf_input_borrow(text, size);
    if (!format || format->decoder != &gf_pnm_decoder || !gf_pnm_read_header(&in, header, &ignored))
        return false;
    *offset += size - in.available;
    return !is_text(header) && gf_check_size(header->width, header->height, INT64_MAX, &ignored);
}

static bool take_shape(gf_reader *reader, const gf_pnm_header *header, gf_error *err)
{
    const gf_layout layout = (gf_layout)(GF_GRAY + header->channels - 1);
    return gf_reader_set_shape(reader, header->width, header->height, layout, depth_of(header),
                               err);
}

/* What follows a frame is another binary image, or else trailing bytes that do no harm. */
static bool pnm_next(gf_reader *reader, bool *found, gf_error *err)
{
    gf_input *in = &reader->input;
    gf_pnm_header *header = &((pnm_state *)reader->state)->header;
    *found = false;
    for (;; gf_input_skip(in, 1)) {
        if (!gf_input_fill(in, 2, err))
            return false;
        if (!in->available || !isspace(*in->next))
            break;
    }
    *found = in->available && in->next[0] == 'P' &&
             (in->available == 1 || (in->next[1] >= '4' && in->next[1] <= '7'));
    return !*found || (gf_pnm_read_header(in, header, err) &&
                       (!header->crlf || gf_fail(err, "damaged PNM: it was written as text")) &&
                       take_shape(reader, header, err));
}

/* Frames that cannot be counted beforehand are read past, up to the one that is wanted. */
static bool skip_frames(gf_reader *reader, const gf_pnm_header *header, gf_error *err)
{
    reader->continues = header->coding != GF_PNM_FLOAT;
    for (bool found = reader->continues; found && reader->info.frames <= reader->options.frame;
         reader->info.frames += found)
        if (!gf_input_read(&reader->input, NULL, raster_size(header), err) ||
            !pnm_next(reader, &found, err))
            return false;
    return true;
}

/* Binary images may follow one another. */
static bool find_frame(gf_reader *reader, gf_pnm_header *chosen, gf_error *err)
{
    gf_span file;
    if (!gf_span_of_file(&reader->input, &file) ||
        (reader->options.stream && chosen->coding != GF_PNM_FLOAT &&
         gf_span_holds(&file, 0, raster_size(chosen))))
        return skip_frames(reader, chosen, err);
    gf_pnm_header header = *chosen;
    uint64_t offset = 0, start = 0;
    for (;; reader->info.frames++) {
        if (!gf_span_holds(&file, offset, raster_size(&header)))
            return (reader->options.header_only && offset == 0) || gf_fail_cut_off(err);
        offset += raster_size(&header);
        if (!next_header(&file, &offset, &header))
            return gf_input_read(&reader->input, NULL, start, err);
        if (reader->info.frames == reader->options.frame) {
            *chosen = header;
            start = offset;
        }
    }
}

static bool pnm_open(gf_reader *reader, gf_error *err)
{
    pnm_state *s = reader->state;
    gf_pnm_header *header = &s->header;
    if (!gf_pnm_read_header(&reader->input, header, err) ||
        !gf_check_size(header->width, header->height, reader->options.max_pixels, err))
        return false;
    if (!is_text(header) && !(header->crlf ? skip_line_feed(&reader->input, header, err)
                                           : find_frame(reader, header, err)))
        return false;
    if (header->coding == GF_PNM_FLOAT && !gf_span_of_input(&reader->input, &s->floats, err))
        return false;
    const gf_depth depth = depth_of(header);
    if (header->crlf && !is_text(header))
        reader->beyond_opencv = "CR LF in the header";
    if (depth != GF_F32 && header->maxval != gf_full_sample(depth))
        reader->beyond_opencv = "a maxval other than 255 or 65535";
    reader->info.codec = "gpufilter";
    return take_shape(reader, header, err);
}

/* Stores a sample scaled from 0..maxval to the depth's whole range. */
static bool store(uint8_t *row, int i, gf_depth depth, int64_t value, int64_t maxval, gf_error *err)
{
    if (value > maxval)
        return gf_fail(err, "damaged PNM: a sample is over the maxval");
    gf_store(row, i, depth, gf_rescale(value, maxval, depth));
    return true;
}

static bool read_text_bits(gf_input *in, uint8_t *row, int width, gf_error *err)
{
    for (int x = 0; x < width; x++, gf_input_skip(in, 1)) {
        if (!gf_pnm_skip_blanks(in, err))
            return false;
        if (*in->next != '0' && *in->next != '1')
            return gf_fail(err, "damaged PBM: 0 or 1 was expected");
        row[x] = *in->next == '1' ? 0 : UINT8_MAX;
    }
    return true;
}

static bool read_bits(gf_input *in, uint8_t *row, int width, gf_error *err)
{
    const size_t size = GF_DIV_UP(width, 8);
    if (!gf_input_need(in, size, err))
        return false;
    for (int x = 0; x < width; x++)
        row[x] = in->next[x / 8] & 0x80 >> x % 8 ? 0 : UINT8_MAX;
    gf_input_skip(in, size);
    return true;
}

static bool read_text(gf_input *in, uint8_t *row, gf_shape shape, int64_t maxval, gf_error *err)
{
    for (int i = 0; i < gf_row_samples(shape); i++) {
        int64_t value;
        if (!gf_pnm_read_number(in, &value, err) || !store(row, i, shape.depth, value, maxval, err))
            return false;
    }
    return true;
}

static bool rescale(uint8_t *row, gf_shape shape, int64_t maxval, gf_error *err)
{
    if (maxval == gf_full_sample(shape.depth))
        return true;
    for (int i = 0; i < gf_row_samples(shape); i++) {
        const int value = shape.depth == GF_U8 ? row[i] : ((const uint16_t *)row)[i];
        if (!store(row, i, shape.depth, value, maxval, err))
            return false;
    }
    return true;
}

static bool read_floats(const pnm_state *s, const gf_view *band, int y, gf_error *err)
{
    const size_t size = gf_row_bytes(band->shape);
    if (!gf_span_read(&s->floats, size * (band->shape.height - 1 - y), gf_row(band, y), size, err))
        return false;
    gf_reorder_samples(gf_row(band, y), size, sizeof(float), s->header.big_endian);
    return true;
}

static bool read_row(gf_input *in, const pnm_state *s, const gf_view *band, int y, gf_error *err)
{
    const gf_pnm_header *header = &s->header;
    switch (header->coding) {
    case GF_PNM_TEXT_BITS:
        return read_text_bits(in, gf_row(band, y), band->shape.width, err);
    case GF_PNM_BITS:
        return read_bits(in, gf_row(band, y), band->shape.width, err);
    case GF_PNM_TEXT:
        return read_text(in, gf_row(band, y), band->shape, header->maxval, err);
    case GF_PNM_BINARY: /* all of the band is there already */
        return rescale(gf_row(band, y), band->shape, header->maxval, err);
    default:
        return read_floats(s, band, y, err);
    }
}

static bool pnm_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    const pnm_state *s = reader->state;
    if (s->header.coding == GF_PNM_BINARY && !gf_input_read_rows(&reader->input, band, true, err))
        return false;
    for (int y = band->top; y < band->bottom; y++)
        if (!read_row(&reader->input, s, band, y, err))
            return false;
    return true;
}

const gf_decoder gf_pnm_decoder = {
    .state_size = sizeof(pnm_state),
    .open = pnm_open,
    .read = pnm_read,
    .next = pnm_next,
};
