#include <stdio.h>
#include <string.h>

#include "io/band_set.h"
#include "io/encoder.h"
#include "io/npy/types.h"

/* NumPy pads its header to a multiple of 64 bytes, and ours always fits in this many. */
enum { HEADER_SIZE = 128, PREAMBLE_SIZE = 10, DICTIONARY_SIZE = HEADER_SIZE - PREAMBLE_SIZE };

static gf_sample_type type_of(const gf_writer *writer)
{
    return gf_written_type(writer->options.sample_type, writer->shape.depth);
}

static bool npy_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const gf_shape shape = writer->shape;
    const int bands = gf_written_band_count(writer->options.bands, shape.layout);
    char last_side[16] = "";
    if (bands > 1)
        snprintf(last_side, sizeof last_side, ", %d", bands);
    const char *code = gf_npy_code_of(type_of(writer), shape.depth);

    char header[HEADER_SIZE] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, DICTIONARY_SIZE, 0};
    char *dictionary = header + PREAMBLE_SIZE;
    const int length =
        snprintf(dictionary, DICTIONARY_SIZE,
                 "{'descr': '%c%s', 'fortran_order': False, 'shape': (%d, %d%s), }",
                 code[1] == '1' ? '|' : '<', code, shape.height, shape.width, last_side);
    memset(dictionary + length, ' ', DICTIONARY_SIZE - length);
    header[HEADER_SIZE - 1] = '\n';
    return gf_buffer_append(out, header, sizeof header, err);
}

static bool npy_strip(gf_writer *writer, const gf_view *strip, gf_buffer *out, gf_error *err)
{
    const gf_alpha_kind alpha = writer->options.alpha;
    const gf_sample_form form = {
        .type = type_of(writer), .premultiplied = alpha != GF_ALPHA_STRAIGHT, .rows_alpha = alpha};
    return gf_append_bands(out, strip, writer->options.bands, form, err);
}

const gf_encoder gf_npy_encoder = {.stores = GF_PART(BANDS),
                                   .sample_types = GF_NARROW_SAMPLE_TYPES,
                                   .begin = npy_begin,
                                   .strip = npy_strip};
