/* NumPy's .npy: a Python dictionary that describes an array, and then its elements. */
#include <stdio.h>

#include "io/bytes.h"
#include "io/decoder.h"
#include "io/samples.h"

enum { PREAMBLE_SIZE = 8, MAX_HEADER_SIZE = 4096 };

static const struct element_type {
    const char *code;
    int size;
    gf_depth depth;
} element_types[] = {
    {"b1", 1, GF_U8},  {"u1", 1, GF_U8},  {"u2", 2, GF_U16},
    {"f2", 2, GF_F32}, {"f4", 4, GF_F32}, {"f8", 8, GF_F32},
};

typedef struct npy_state {
    const struct element_type *type;
    bool big_endian, fortran_order;
    gf_buffer elements; /* of one row */
} npy_state;

static bool read_dictionary(gf_input *in, char text[static MAX_HEADER_SIZE], gf_error *err)
{
    uint8_t preamble[PREAMBLE_SIZE], length[4] = {0};
    if (!gf_input_read(in, preamble, sizeof preamble, err) ||
        !gf_input_read(in, length, preamble[6] == 1 ? 2 : 4, err))
        return false;
    const uint32_t size = gf_load_le(length, 4);
    if (size >= MAX_HEADER_SIZE)
        return gf_fail(err, "damaged NumPy file: the header is too long");
    text[size] = '\0';
    return gf_input_read(in, text, size, err);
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
        for (int i = 0; i < GF_COUNT(element_types); i++)
            if (strcmp(code, element_types[i].code) == 0)
                npy->type = &element_types[i];
    }
    return npy->type ||
           gf_fail(err, "NumPy type '%s' is not bool, uint8, uint16 or a float of 16 to 64 bits",
                   code);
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
    if (count < 2 || value[strspn(value, ", L")] != ')' || sides[2] < 1 || sides[2] > 4)
        return gf_fail(err, "the NumPy array is not HxW, or HxWxC with 1 to 4 channels");
    return true;
}

static bool npy_open(gf_reader *reader, gf_error *err)
{
    npy_state *npy = reader->state;
    char dictionary[MAX_HEADER_SIZE];
    int64_t sides[3] = {0, 0, 1};
    if (!read_dictionary(&reader->input, dictionary, err) ||
        !parse_type(npy, value_of(dictionary, "descr"), err) ||
        !parse_sides(sides, value_of(dictionary, "shape"), err))
        return false;
    npy->fortran_order = *value_of(dictionary, "fortran_order") == 'T';
    reader->info.codec = "gpufilter";
    const gf_layout layout = (gf_layout)(GF_GRAY + sides[2] - 1);
    return gf_reader_set_shape(reader, sides[1], sides[0], layout, npy->type->depth, err);
}

/* In Fortran's order y varies fastest and the channel slowest, so all has to be in memory. */
static bool gather_row(gf_input *in, uint8_t *to, gf_shape shape, int y, size_t size, gf_error *err)
{
    const size_t column = size * shape.height, plane = column * shape.width;
    const int channels = gf_channels(shape.layout);
    if (!gf_input_need(in, plane * channels, err))
        return false;
    for (int x = 0; x < shape.width; x++)
        for (int c = 0; c < channels; c++, to += size)
            memcpy(to, in->next + c * plane + x * column + y * size, size);
    return true;
}

static void convert_row(const npy_state *npy, uint8_t *row, int samples)
{
    const uint8_t *elements = npy->elements.data;
    if (npy->type->code[0] == 'b') {
        for (int i = 0; i < samples; i++)
            row[i] = elements[i] ? UINT8_MAX : 0;
    } else if (npy->type->size == sizeof(double)) {
        for (int i = 0; i < samples; i++)
            ((float *)row)[i] = (float)((const double *)elements)[i];
    } else if (npy->type->depth == GF_F32 && npy->type->size == sizeof(uint16_t)) {
        for (int i = 0; i < samples; i++)
            ((float *)row)[i] = gf_half_to_float(((const uint16_t *)elements)[i]);
    } else {
        memcpy(row, elements, (size_t)samples * npy->type->size);
    }
}

static bool npy_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    npy_state *npy = reader->state;
    const int samples = gf_row_samples(band->shape);
    const size_t size = (size_t)samples * npy->type->size;
    if (!gf_buffer_reserve(&npy->elements, size, err))
        return false;
    uint8_t *elements = npy->elements.data;
    for (int y = band->top; y < band->bottom; y++) {
        if (npy->fortran_order
                ? !gather_row(&reader->input, elements, band->shape, y, npy->type->size, err)
                : !gf_input_read(&reader->input, elements, size, err))
            return false;
        gf_reorder_samples(elements, size, npy->type->size, npy->big_endian);
        convert_row(npy, gf_row(band, y), samples);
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
};
