/* NumPy's .npy: a Python dictionary that describes an array, and then its elements. */
#include <stdio.h>

#include "io/bytes.h"
#include "io/decoder.h"
#include "io/npy/types.h"

enum { PREAMBLE_SIZE = 8, MAX_HEADER_SIZE = 4096, MAX_BANDS = 65535 };

typedef struct npy_state {
    const gf_npy_type *type;
    int element_bytes;
    bool big_endian, fortran_order;
    gf_buffer elements; /* those that are delivered of one row */
} npy_state;

/* It consumes nothing, and tells where the elements start. */
static bool read_dictionary(gf_input *in, char text[static MAX_HEADER_SIZE], size_t *end,
                            gf_error *err)
{
    if (!gf_input_need(in, PREAMBLE_SIZE, err))
        return false;
    const int digits = in->next[6] == 1 ? 2 : 4;
    if (!gf_input_need(in, PREAMBLE_SIZE + digits, err))
        return false;
    const uint32_t size = gf_load_le(in->next + PREAMBLE_SIZE, digits);
    if (size >= MAX_HEADER_SIZE)
        return gf_fail(err, "NumPy files with a header of over %d bytes cannot be read",
                       MAX_HEADER_SIZE - 1);
    *end = PREAMBLE_SIZE + digits + size;
    if (!gf_input_need(in, *end, err))
        return false;
    memcpy(text, in->next + *end - size, size);
    text[size] = '\0';
    return true;
}

/* What follows a key, or "" if it is missing. */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *at = strstr(dictionary, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool parse_type(npy_state *npy, const char *value, gf_error *err)
{
    char order[2], code[8] = "?";
    if (sscanf(value, "%1[<>|=]%7[a-zA-Z0-9]", order, code) == 2) {
        npy->big_endian = order[0] == '>' || (order[0] == '=' && GF_HOST_IS_BIG);
        npy->type = gf_npy_type_called(code);
    }
    if (*value == '[')
        return gf_fail(err, "NumPy arrays of records cannot be read");
    if (!npy->type)
        return gf_fail(err, "NumPy type '%s' is not bool, an integer or a float of 16 to 64 bits",
                       code);
    npy->element_bytes = gf_stored_bytes(npy->type->type, npy->type->depth);
    return true;
}

static bool parse_sides(int64_t sides[static 3], const char *value, gf_error *err)
{
    int count = 0;
    for (char *end; count < 3; count++, value = end) {
        value += strspn(value, "(, L");
        const int64_t side = strtoll(value, &end, 10);
        if (end == value)
            break;
        sides[count] = side;
    }
    if (count < 2 || value[strspn(value, ", L")] != ')' || sides[2] < 1 || sides[2] > MAX_BANDS)
        return gf_fail(err, "the NumPy array is not HxW, or HxWxC with 1 to %d channels",
                       MAX_BANDS);
    return true;
}

/* Up to four channels are a layout's. Of more, none is known to be a colour. */
static bool choose_bands(gf_reader *reader, int count, gf_error *err)
{
    gf_bands *bands = &reader->bands;
    bands->count = count;
    gf_bands_deliver_first(bands, count <= GF_MAX_PICKED ? count : 1);
    const gf_layout layout = gf_bands_layout(bands);
    return (count > GF_MAX_PICKED || gf_bands_set_letters(bands, gf_layout_letters(layout), err)) &&
           gf_reader_pick_bands(reader, gf_colors(layout), err);
}

static bool npy_open(gf_reader *reader, gf_error *err)
{
    npy_state *npy = reader->state;
    char dictionary[MAX_HEADER_SIZE];
    int64_t sides[3] = {0, 0, 1};
    size_t start;
    if (!read_dictionary(&reader->input, dictionary, &start, err) ||
        !parse_type(npy, value_of(dictionary, "descr"), err) ||
        !parse_sides(sides, value_of(dictionary, "shape"), err))
        return false;
    reader->fills_planes = sides[2] > GF_MAX_PICKED && reader->options.every_band;
    if ((reader->fills_planes && !gf_reader_hold(reader, err)) ||
        !gf_input_read(&reader->input, NULL, start, err))
        return false;
    npy->fortran_order = *value_of(dictionary, "fortran_order") == 'T';
    reader->info.codec = "gpufilter";
    reader->info.sample_type = npy->type->type;
    return choose_bands(reader, (int)sides[2], err) &&
           gf_reader_set_shape(reader, sides[1], sides[0], gf_bands_layout(&reader->bands),
                               npy->type->depth, err);
}

static void convert_row(const npy_state *npy, uint8_t *row, int samples, int remainder)
{
    const uint8_t *elements = npy->elements.data;
    if (npy->type->code[0] == 'b') {
        for (int i = 0; i < samples; i++)
            row[i] = elements[i] ? UINT8_MAX : 0;
    } else if (npy->type->type == GF_SAMPLES_AS_HELD) {
        memcpy(row, elements, (size_t)samples * npy->element_bytes);
    } else if (remainder) {
        gf_load_remainders((float *)row, 1, elements, 1, samples, npy->type->type, remainder);
    } else {
        gf_load_floats((float *)row, 1, elements, 1, samples, npy->type->type);
    }
}

/* Where a row's elements lie. */
typedef struct stored_row {
    const uint8_t *first;
    size_t x_step, band_step;
} stored_row;

/* In Fortran's order y varies fastest and the channel slowest, so all has to be in memory. */
static bool take_row(gf_reader *reader, int y, stored_row *row, gf_error *err)
{
    const npy_state *npy = reader->state;
    const gf_shape shape = reader->info.shape;
    const size_t size = npy->element_bytes;
    const bool fortran = npy->fortran_order;
    row->x_step = size * (fortran ? shape.height : reader->bands.count);
    row->band_step = fortran ? row->x_step * shape.width : size;
    size_t needed = row->x_step * shape.width;
    if (fortran && __builtin_mul_overflow(row->band_step, reader->bands.count, &needed))
        return gf_fail_cut_off(err);
    if (!gf_input_need(&reader->input, needed, err))
        return false;
    row->first = reader->input.next + (fortran ? y * size : 0);
    gf_input_skip(&reader->input, fortran ? 0 : needed);
    return true;
}

static void gather_row(const npy_state *npy, stored_row row, const int *bands, int count, int width)
{
    const size_t size = npy->element_bytes;
    uint8_t *to = npy->elements.data;
    for (int x = 0; x < width; x++, row.first += row.x_step)
        for (int c = 0; c < count; c++, to += size)
            memcpy(to, row.first + bands[c] * row.band_step, size);
}

static void store_row(const gf_reader *reader, const gf_view *to, int y)
{
    const npy_state *npy = reader->state;
    const int samples = gf_row_samples(to->shape);
    gf_reorder_samples(npy->elements.data, (size_t)samples * npy->element_bytes, npy->element_bytes,
                       npy->big_endian);
    convert_row(npy, gf_row(to, y), samples, reader->options.remainder);
}

static bool npy_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    npy_state *npy = reader->state;
    const gf_bands *bands = &reader->bands;
    const size_t size = (size_t)gf_row_samples(band->shape) * npy->element_bytes;
    if (!gf_buffer_reserve(&npy->elements, size, err))
        return false;
    const bool scattered = npy->fortran_order || reader->info.bands > 0 || reader->info.picked;
    for (int y = band->top; y < band->bottom; y++) {
        stored_row row = {0};
        if (scattered ? !take_row(reader, y, &row, err)
                      : !gf_input_read(&reader->input, npy->elements.data, size, err))
            return false;
        if (scattered)
            gather_row(npy, row, bands->delivered, bands->delivered_count, band->shape.width);
        store_row(reader, band, y);
        for (int other = 0; scattered && reader->planes && other < bands->count; other++) {
            if (!reader->planes[other].data)
                continue;
            gather_row(npy, row, &other, 1, band->shape.width);
            store_row(reader, &reader->planes[other], y);
        }
    }
    return true;
}

static void npy_close(gf_reader *reader)
{
    npy_state *npy = reader->state;
    gf_buffer_free(&npy->elements);
}

const gf_decoder gf_npy_decoder = {
    .state_size = sizeof(npy_state),
    .open = npy_open,
    .read = npy_read,
    .close = npy_close,
    .list_contents = gf_npy_contents,
};
