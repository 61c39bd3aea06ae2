#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "io/encoder.h"

GF_PRINTF(3) static bool append_header(gf_buffer *out, gf_error *err, const char *format, ...)
{
    char text[128];
    va_list args;
    va_start(args, format);
    const int length = vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return gf_buffer_append(out, text, length, err);
}

static int maxval_of(gf_shape shape)
{
    return shape.depth == GF_U8 ? UINT8_MAX : UINT16_MAX;
}

static bool pbm_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    return append_header(out, err, "P4\n%d %d\n", writer->shape.width, writer->shape.height);
}

static bool pnm_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const gf_shape shape = writer->shape;
    return append_header(out, err, "P%c\n%d %d\n%d\n", shape.layout == GF_GRAY ? '5' : '6',
                         shape.width, shape.height, maxval_of(shape));
}

static bool pam_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const gf_shape shape = writer->shape;
    return append_header(out, err,
                         "P7\nWIDTH %d\nHEIGHT %d\nDEPTH %d\nMAXVAL %d\nTUPLTYPE %s%s\nENDHDR\n",
                         shape.width, shape.height, gf_channels(shape.layout), maxval_of(shape),
                         gf_colors(shape.layout) == 1 ? "GRAYSCALE" : "RGB",
                         gf_has_alpha(shape.layout) ? "_ALPHA" : "");
}

/* The darker half of the range becomes black, which is a set bit. */
static bool pbm_strip(gf_writer *writer, const gf_view *strip, gf_buffer *out, gf_error *err)
{
    const int width = writer->shape.width;
    const size_t size = GF_DIV_UP(width, 8);
    for (int y = strip->top; y < strip->bottom; y++, out->size += size) {
        if (!gf_buffer_reserve(out, size, err))
            return false;
        uint8_t *bits = memset(out->data + out->size, 0, size);
        const uint8_t *row = gf_row(strip, y);
        for (int x = 0; x < width; x++)
            bits[x / 8] |= (~row[x] & 0x80) >> x % 8;
    }
    return true;
}

static bool binary_strip(gf_writer *writer, const gf_view *strip, gf_buffer *out, gf_error *err)
{
    (void)writer;
    return gf_append_rows(out, strip, true, err);
}

/* PFM runs from the bottom up, so it is written at the end. A negative scale is little-endian. */
static bool pfm_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const gf_shape shape = writer->shape;
    const gf_view *image = &writer->image;
    const gf_view flipped = {shape, 0, shape.height, gf_row(image, shape.height - 1),
                             -image->stride};
    return append_header(out, err, "P%c\n%d %d\n-1.0\n", shape.layout == GF_GRAY ? 'f' : 'F',
                         shape.width, shape.height) &&
           gf_append_rows(out, &flipped, false, err);
}

const gf_encoder gf_pbm_encoder = {.begin = pbm_begin, .strip = pbm_strip};
const gf_encoder gf_pnm_encoder = {.begin = pnm_begin, .strip = binary_strip, .plain = true};
const gf_encoder gf_pam_encoder = {.begin = pam_begin, .strip = binary_strip, .plain = true};
const gf_encoder gf_pfm_encoder = {.end = pfm_end};
