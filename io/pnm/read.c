#include "io/bytes.h"
#include "io/decoder.h"
#include "io/pnm/header.h"

static uint32_t full_scale(gf_depth depth)
{
    return depth == GF_U8 ? UINT8_MAX : UINT16_MAX;
}

static bool pnm_open(gf_reader *reader, gf_error *err)
{
    gf_pnm_header *header = reader->state;
    if (!gf_pnm_read_header(&reader->input, header, err))
        return false;
    const gf_depth depth = header->coding == GF_PNM_FLOAT ? GF_F32
                           : header->maxval > UINT8_MAX   ? GF_U16
                                                          : GF_U8;
    if (depth != GF_F32 && header->maxval != full_scale(depth))
        reader->beyond_opencv = "a maxval other than 255 or 65535";
    reader->info.codec = "gpufilter";
    const gf_layout layout = (gf_layout)(GF_GRAY + header->channels - 1);
    return gf_reader_set_shape(reader, header->width, header->height, layout, depth, err);
}

/* Stores a sample scaled from 0..maxval to the depth's whole range. */
static bool store(uint8_t *row, int i, gf_depth depth, int64_t value, int64_t maxval, gf_error *err)
{
    if (value > maxval)
        return gf_fail(err, "damaged PNM: a sample is over the maxval");
    const uint32_t scaled = (uint32_t)(value * full_scale(depth) + maxval / 2) / (uint32_t)maxval;
    if (depth == GF_U8)
        row[i] = scaled;
    else
        ((uint16_t *)row)[i] = scaled;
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

static bool read_binary(gf_input *in, uint8_t *row, gf_shape shape, int64_t maxval, gf_error *err)
{
    if (!gf_input_read(in, row, gf_row_bytes(shape), err))
        return false;
    gf_reorder_samples(row, gf_row_bytes(shape), gf_sample_bytes(shape.depth), true);
    if (maxval == full_scale(shape.depth))
        return true;
    for (int i = 0; i < gf_row_samples(shape); i++) {
        const int value = shape.depth == GF_U8 ? row[i] : ((const uint16_t *)row)[i];
        if (!store(row, i, shape.depth, value, maxval, err))
            return false;
    }
    return true;
}

/* PFM runs from the bottom up, so all of it has to be in memory. */
static bool read_floats(gf_input *in, const gf_view *band, int y, bool big_endian, gf_error *err)
{
    const size_t size = gf_row_bytes(band->shape);
    const int height = band->shape.height;
    if (!gf_input_need(in, size * height, err))
        return false;
    memcpy(gf_row(band, y), in->next + size * (height - 1 - y), size);
    gf_reorder_samples(gf_row(band, y), size, sizeof(float), big_endian);
    if (y == height - 1)
        gf_input_skip(in, size * height);
    return true;
}

static bool read_row(gf_input *in, const gf_pnm_header *header, const gf_view *band, int y,
                     gf_error *err)
{
    switch (header->coding) {
    case GF_PNM_TEXT_BITS:
        return read_text_bits(in, gf_row(band, y), band->shape.width, err);
    case GF_PNM_BITS:
        return read_bits(in, gf_row(band, y), band->shape.width, err);
    case GF_PNM_TEXT:
        return read_text(in, gf_row(band, y), band->shape, header->maxval, err);
    case GF_PNM_BINARY:
        return read_binary(in, gf_row(band, y), band->shape, header->maxval, err);
    default:
        return read_floats(in, band, y, header->big_endian, err);
    }
}

static bool pnm_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    for (int y = band->top; y < band->bottom; y++)
        if (!read_row(&reader->input, reader->state, band, y, err))
            return false;
    return true;
}

const gf_decoder gf_pnm_decoder = {
    .state_size = sizeof(gf_pnm_header),
    .open = pnm_open,
    .read = pnm_read,
};
