/* Stricter than libpng throughout, so that nothing depends on how that treats an irregular file. */
#include "io/png/chunks.h"
#include "io/png/gpu/decode.h"

enum { GREY = 0, RGB = 2, GREY_ALPHA = 4, RGB_ALPHA = 6, HEADER_BYTES = 13 };
enum { BEST_DEFLATE_RATIO = 1032 };

typedef struct parser {
    const uint8_t *next, *end;
    int type;
    const uint8_t *palette, *transparency; /* chunks */
} parser;

static const uint8_t *data_of(const uint8_t *chunk)
{
    return chunk + GF_PNG_CHUNK_HEADER;
}

static bool is_capital(uint8_t c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_letter(uint8_t c)
{
    return is_capital(c & ~0x20);
}

/* NULL unless a whole chunk with a valid name comes next. */
static const uint8_t *take_chunk(parser *p)
{
    const uint8_t *chunk = p->next;
    const size_t left = p->end - chunk;
    if (left < GF_PNG_CHUNK_FRAME || gf_png_data_size(chunk) > left - GF_PNG_CHUNK_FRAME ||
        !is_letter(chunk[4]) || !is_letter(chunk[5]) || !is_capital(chunk[6]) ||
        !is_letter(chunk[7]))
        return NULL;
    p->next += GF_PNG_CHUNK_FRAME + gf_png_data_size(chunk);
    return chunk;
}

static bool is_critical(const uint8_t *chunk)
{
    return is_capital(chunk[4]);
}

/* 0 for a combination that PNG lacks. */
static int channels_of(int type, int bits)
{
    const bool whole = bits == 8 || bits == 16, packed = bits == 1 || bits == 2 || bits == 4;
    switch (type) {
    case GREY:
        return whole || packed;
    case GF_PNG_INDEXED:
        return bits == 8 || packed;
    case GREY_ALPHA:
        return whole ? 2 : 0;
    case RGB:
        return whole ? 3 : 0;
    case RGB_ALPHA:
        return whole ? 4 : 0;
    default:
        return 0;
    }
}

static bool read_header(parser *p, gf_png_image *image)
{
    const uint8_t *chunk = take_chunk(p);
    if (!chunk || !gf_png_chunk_is(chunk, "IHDR") || gf_png_data_size(chunk) != HEADER_BYTES ||
        !gf_png_crc_holds(chunk))
        return false;
    const uint8_t *fields = data_of(chunk);
    const uint32_t width = gf_load_be(fields, 4), height = gf_load_be(fields + 4, 4);
    const uint32_t methods = gf_load_be(fields + 10, 3); /* compression, filtering, interlacing */
    if (!width || !height || GF_MAX(width, height) > GF_PNG_MAX_SIDE || methods)
        return false;
    image->bits = fields[8];
    p->type = fields[9];
    image->channels = channels_of(p->type, image->bits);
    image->row_bytes = GF_DIV_UP(width * image->channels * image->bits, 8);
    image->shape = (gf_shape){(int)width, (int)height, GF_GRAY, image->bits == 16 ? GF_U16 : GF_U8};
    return image->channels && image->row_bytes + 1 <= GF_PNG_MAX_BYTES / height;
}

static bool note_chunk(parser *p, const uint8_t *chunk)
{
    if (gf_png_chunk_is(chunk, "PLTE")) {
        const size_t size = gf_png_data_size(chunk);
        const bool expected = p->type & RGB && !p->palette && !p->transparency;
        p->palette = chunk;
        return expected && size > 0 && size <= 3 * 256 && size % 3 == 0;
    }
    if (gf_png_chunk_is(chunk, "tRNS")) {
        const bool expected = !(p->type & GREY_ALPHA) && !p->transparency;
        p->transparency = chunk;
        return expected && gf_png_data_size(chunk) > 0;
    }
    return !is_critical(chunk);
}

static bool read_chunks(parser *p, gf_png_file *file)
{
    const uint8_t *chunk;
    while ((chunk = take_chunk(p)) && !gf_png_chunk_is(chunk, "IDAT"))
        if (!note_chunk(p, chunk) || !gf_png_crc_holds(chunk))
            return false;
    file->first_chunk = chunk ? chunk - file->data : 0;
    for (; chunk && gf_png_chunk_is(chunk, "IDAT"); chunk = take_chunk(p)) {
        file->image.stream_bytes += gf_png_data_size(chunk);
        file->chunks++;
    }
    while (chunk && !is_critical(chunk))
        chunk = take_chunk(p);
    return chunk && gf_png_chunk_is(chunk, "IEND");
}

/* An index beyond the palette is opaque black. */
static bool use_palette(const parser *p, gf_png_image *image)
{
    const size_t colours = p->palette ? gf_png_data_size(p->palette) / 3 : 0;
    const size_t alphas = p->transparency ? gf_png_data_size(p->transparency) : 0;
    if (colours == 0 || colours > 1u << image->bits || alphas > colours)
        return false;
    for (size_t i = 0; i < colours; i++)
        memcpy(image->palette[i], data_of(p->palette) + 3 * i, 3);
    for (size_t i = 0; i < 256; i++)
        image->palette[i][3] = i < alphas ? data_of(p->transparency)[i] : UINT8_MAX;
    image->expansion = GF_PNG_BY_PALETTE;
    return true;
}

static bool use_key(const uint8_t *chunk, gf_png_image *image)
{
    if (gf_png_data_size(chunk) != 2 * (size_t)image->channels)
        return false;
    for (int c = 0; c < image->channels; c++)
        if ((image->key[c] = gf_load_be(data_of(chunk) + 2 * c, 2)) >> image->bits)
            return false;
    image->expansion = GF_PNG_BY_KEY;
    return true;
}

static void use_grey_levels(gf_png_image *image, int step)
{
    for (int i = 0; i < 1 << image->bits; i++) {
        image->palette[i][0] = i * step;
        image->palette[i][1] = i == image->key[0] ? 0 : UINT8_MAX;
    }
    image->expansion = GF_PNG_BY_PALETTE;
}

static bool choose_expansion(const parser *p, gf_png_image *image, bool indices)
{
    const bool indexed = p->type == GF_PNG_INDEXED;
    if (indexed ? !use_palette(p, image) : p->transparency && !use_key(p->transparency, image))
        return false;
    if (indexed && indices) {
        use_grey_levels(image, 1);
        return true;
    }
    if (!indexed && image->bits < 8)
        use_grey_levels(image, UINT8_MAX / ((1 << image->bits) - 1));
    image->shape.layout =
        gf_layout_of(p->type & RGB ? 3 : 1, p->transparency || p->type & GREY_ALPHA, false);
    return true;
}

bool gf_png_parse(gf_png_file *file, const uint8_t *data, size_t size, bool indices)
{
    *file = (gf_png_file){.data = data, .size = size};
    if (size < GF_PNG_SIGNATURE_BYTES || size > GF_PNG_MAX_FILE_BYTES ||
        memcmp(data, GF_PNG_SIGNATURE, GF_PNG_SIGNATURE_BYTES) != 0)
        return false;
    parser p = {.next = data + GF_PNG_SIGNATURE_BYTES, .end = data + size};
    gf_png_image *image = &file->image;
    return read_header(&p, image) && read_chunks(&p, file) &&
           image->stream_bytes > gf_png_filtered_bytes(image) / BEST_DEFLATE_RATIO &&
           choose_expansion(&p, image, indices);
}
