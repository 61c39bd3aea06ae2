#include <ctype.h>

#include "io/bytes.h"
#include "io/decoder.h"
#include "io/fs/span.h"
#include "io/pnm/header.h"
#include "io/samples.h"

enum { MAGIC_BYTES = 3 }; /* with the blank after them */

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

static bool fail_as_text(gf_error *err)
{
    return gf_fail(err, "damaged PNM: it was written or copied as text");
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
    return rest.size - 1 <= raster_size(header) || fail_as_text(err);
}

/* A magic number of one of these kinds and a blank, or as much of that as a cut has left. */
static bool starts_image(const gf_input *in, const char *kinds)
{
    const uint8_t *magic = in->next;
    return in->available > 0 && magic[0] == 'P' &&
           (in->available < 2 || (magic[1] && strchr(kinds, magic[1]))) &&
           (in->available < MAGIC_BYTES || isspace(magic[2]) || magic[2] == '#');
}

/* What follows a frame is another binary image, or else trailing bytes that do no harm. */
static bool read_later_header(gf_input *in, const char *kinds, gf_pnm_header *header, bool *found,
                              gf_error *err)
{
    *found = false;
    for (;; gf_input_skip(in, 1)) {
        if (!gf_input_fill(in, MAGIC_BYTES, err))
            return false;
        if (!in->available || !isspace(*in->next))
            break;
    }
    *found = starts_image(in, kinds);
    return !*found || (gf_pnm_read_header(in, header, err) && (!header->crlf || fail_as_text(err)));
}

/* The same at `*offset` in a file, which is moved to the samples. */
static bool peek_later_header(const gf_span *file, uint64_t *offset, gf_pnm_header *header,
                              bool *found, gf_error *err)
{
    const uint64_t left = file->size - *offset;
    gf_buffer text = {0};
    gf_input in = {0};
    bool ok = true;
    *found = false;
    /* Blanks and comments may be of any length, so it looks further until it has bytes to spare. */
    for (size_t size = 1024; in.available < MAGIC_BYTES && text.size < left; size *= 2) {
        if (!(ok = gf_span_load(file, *offset, GF_MIN(size, left), &text, err)))
            break;
        in = gf_input_borrow(text.data, text.size);
        ok = read_later_header(&in, "4567fF", header, found, err);
    }
    *offset += text.size - in.available;
    gf_buffer_free(&text);
    return ok && (!*found || gf_check_size(header->width, header->height, INT64_MAX, err));
}

static bool take_shape(gf_reader *reader, const gf_pnm_header *header, gf_error *err)
{
    const gf_layout layout = (gf_layout)(GF_GRAY + header->channels - 1);
    reader->info.bilevel = header->maxval == 1 && header->channels == 1;
    return gf_reader_set_shape(reader, header->width, header->height, layout, depth_of(header),
                               err);
}

static bool pnm_next(gf_reader *reader, bool *found, gf_error *err)
{
    gf_pnm_header *header = &((pnm_state *)reader->state)->header;
    return read_later_header(&reader->input, "4567", header, found, err) &&
           (!*found || take_shape(reader, header, err));
}

/* Frames that cannot be counted beforehand are read past, up to the one that is wanted. */
static bool skip_frames(gf_reader *reader, const gf_pnm_header *header, gf_error *err)
{
    reader->continues = true;
    for (bool found = true; found && reader->info.frames <= reader->options.frame;
         reader->info.frames += found)
        if (!gf_input_read(&reader->input, NULL, raster_size(header), err) ||
            !pnm_next(reader, &found, err))
            return false;
    return true;
}

/* `file` starts at the first frame's samples. The input is left at those of the wanted one. */
static bool count_frames(gf_reader *reader, const gf_span *file, gf_pnm_header *chosen,
                         gf_error *err)
{
    gf_pnm_header header = *chosen;
    for (uint64_t offset = 0, start = 0;; reader->info.frames++) {
        if (!gf_span_holds(file, offset, raster_size(&header)))
            return (reader->options.header_only && offset == 0) || gf_fail_cut_off(err);
        offset += raster_size(&header);
        /* After the wanted frame, a broken header is as harmless as any trailing bytes. */
        bool found;
        gf_error cause;
        const bool sound = peek_later_header(file, &offset, &header, &found, &cause);
        if (!sound &&
            (reader->info.frames <= reader->options.frame || cause.kind == GF_NO_MEMORY)) {
            *err = cause;
            return gf_fail_in(err, "frame %d", reader->info.frames);
        }
        if (!sound || !found)
            return gf_input_read(&reader->input, NULL, start, err);
        if (reader->info.frames == reader->options.frame) {
            *chosen = header;
            start = offset;
        }
    }
}

/* Binary images may follow one another. PFM is never a stream, since it is read from its end. */
static bool find_frame(gf_reader *reader, gf_pnm_header *chosen, gf_error *err)
{
    gf_span file;
    if (chosen->coding == GF_PNM_FLOAT)
        return gf_span_of_input(&reader->input, &file, err) &&
               count_frames(reader, &file, chosen, err);
    if (!gf_span_of_file(&reader->input, &file) ||
        (reader->options.stream && gf_span_holds(&file, 0, raster_size(chosen))))
        return skip_frames(reader, chosen, err);
    return count_frames(reader, &file, chosen, err);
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
    for (int i = 0; i < gf_row_samples(shape); i++)
        if (!store(row, i, shape.depth, gf_load(row, i, shape.depth), maxval, err))
            return false;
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
    .list_contents = gf_pnm_contents,
};
