/*
 * libpng reads every PNG's header. It also reads the rows that need expanding to 8 or 16 bits of
 * grey or RGB and alpha; the others take the fast path.
 */
#include <png.h>

#include "io/bytes.h"
#include "io/decoder.h"
#include "io/indices.h"
#include "io/isal.h"
#include "io/png/chunk_scan.h"
#include "io/png/fast_rows.h"
#include "io/png/gpu/decode_readers.h"

typedef struct png_state {
    png_structp png;
    png_infop info;
    gf_input *input;
    gf_error *err;                             /* of the call in progress */
    uint8_t chunk_header[GF_PNG_CHUNK_HEADER]; /* the latest */
    uint32_t crc;                              /* of that chunk so far */
    gf_png_fast_rows fast;
    bool indexed;
    int passes;
    gf_view interlaced; /* all of such an image, since no row is whole before the last pass */
} png_state;

static void on_error(png_structp png, const char *message)
{
    const png_state *s = png_get_error_ptr(png);
    if (strstr(message, "unhandled critical chunk"))
        gf_error_set(s->err, "PNG files with the chunk %.4s cannot be read", message);
    else
        gf_error_set(s->err, "damaged PNG: %s", message);
    png_longjmp(png, 1);
}

/* libpng only warns of some damage to the pixels, such as a bad checksum after the last row. */
static void on_warning(png_structp png, const char *message)
{
    const bool surplus = strstr(message, "Too much image data") ||
                         strstr(message, "Too many IDATs") ||
                         strstr(message, "Extra compressed data");
    if ((strncmp(message, "IDAT: ", 6) == 0 && !surplus) || strcmp(message, "tRNS: CRC error") == 0)
        on_error(png, message);
}

static void on_read(png_structp png, png_bytep to, size_t size)
{
    png_state *s = png_get_io_ptr(png);
    const unsigned part = png_get_io_state(png) & PNG_IO_MASK_LOC;
    if (!gf_input_fill(s->input, part == PNG_IO_CHUNK_CRC ? size : 0, s->err))
        png_longjmp(png, 1);
    /* The pixels have a checksum of their own, so a file that ends in a CRC may have them all. */
    if (part == PNG_IO_CHUNK_CRC && s->input->available < size)
        gf_store_be(to, 4, s->crc);
    else if (!gf_input_read(s->input, to, size, s->err))
        png_longjmp(png, 1);
    if (part == PNG_IO_CHUNK_HDR) {
        memcpy(s->chunk_header, to, sizeof s->chunk_header);
        s->crc = gf_crc32(0, to + 4, 4);
    } else if (part == PNG_IO_CHUNK_DATA) {
        s->crc = gf_crc32(s->crc, to, size);
    }
}

static void read_palette(const png_state *s, gf_palette *palette)
{
    png_colorp colors = NULL;
    png_bytep alphas = NULL;
    int count = 0, alpha_count = 0;
    png_get_PLTE(s->png, s->info, &colors, &count);
    png_get_tRNS(s->png, s->info, &alphas, &alpha_count, NULL);
    for (int i = 0; i < count; i++)
        gf_palette_add(palette, &colors[i], i < alpha_count ? alphas[i] : UINT8_MAX);
}

static bool read_header(gf_reader *reader, png_state *s, gf_error *err)
{
    png_structp png = s->png;
    png_set_read_fn(png, s, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png, PNG_UINT_31_MAX); /* long chunks are only skipped */
    png_set_option(png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON); /* headers understate it */
    /* The scan of the chunks has the metadata, so skip every ancillary chunk but tRNS. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, s->info);

    const int type = png_get_color_type(png, s->info);
    const bool keyed = png_get_valid(png, s->info, PNG_INFO_tRNS);
    if (keyed && type == PNG_COLOR_TYPE_GRAY)
        reader->beyond_opencv = "a transparent grey level";
    if (type == PNG_COLOR_TYPE_PALETTE)
        read_palette(s, &reader->info.palette);
    reader->info.keyed = keyed && type != PNG_COLOR_TYPE_PALETTE;
    reader->info.bilevel = type == PNG_COLOR_TYPE_GRAY && png_get_bit_depth(png, s->info) == 1;
    const gf_layout layout = gf_layout_of(type & PNG_COLOR_MASK_COLOR ? 3 : 1,
                                          keyed || type & PNG_COLOR_MASK_ALPHA, false);
    return gf_reader_set_shape(reader, png_get_image_width(png, s->info),
                               png_get_image_height(png, s->info), layout,
                               png_get_bit_depth(png, s->info) == 16 ? GF_U16 : GF_U8, err);
}

static bool needs_expanding(const png_state *s)
{
    return png_get_bit_depth(s->png, s->info) < 8 ||
           png_get_color_type(s->png, s->info) == PNG_COLOR_TYPE_PALETTE ||
           png_get_valid(s->png, s->info, PNG_INFO_tRNS) ||
           png_get_interlace_type(s->png, s->info) != PNG_INTERLACE_NONE;
}

static bool check_length(gf_reader *reader, const png_state *s, gf_error *err)
{
    enum { BEST_DEFLATE_RATIO = 1032 };
    const size_t bytes = png_get_rowbytes(s->png, s->info) * reader->info.shape.height;
    return gf_reader_need_at_least(reader, bytes / BEST_DEFLATE_RATIO, err);
}

static bool open_still(gf_reader *reader, png_state *s, gf_error *err)
{
    s->input = &reader->input;
    s->err = err;
    s->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, s, on_error, on_warning);
    s->info = png_create_info_struct(s->png);
    if (!s->info)
        return gf_fail_no_memory_in(err, "libpng");
    if (setjmp(png_jmpbuf(s->png)))
        return false;
    if (!read_header(reader, s, err) || !check_length(reader, s, err))
        return false;
    reader->info.codec = needs_expanding(s) ? "libpng" : "the fast path";
    return needs_expanding(s) || gf_png_fast_open(&s->fast, reader, s->chunk_header, err);
}

static bool is_apples_variant(const gf_input *in)
{
    return in->available >= GF_PNG_SIGNATURE_BYTES + GF_PNG_CHUNK_HEADER &&
           gf_png_chunk_is(in->next + GF_PNG_SIGNATURE_BYTES, "CgBI");
}

static bool png_open(gf_reader *reader, gf_error *err)
{
    png_state *s = reader->state;
    if (is_apples_variant(&reader->input))
        return gf_fail(err, "Apple's CgBI variant of PNG cannot be read");
    if (!gf_png_scan_chunks(&reader->input, &reader->info.metadata, &reader->info.frames, err))
        return false;
    if (reader->options.frame == 0 || reader->options.frame >= reader->info.frames)
        return open_still(reader, s, err);
    return gf_fail(err, "an animated PNG with over %d MiB before its pixels cannot be played",
                   GF_PNG_PIPE_LOOKAHEAD >> 20);
}

static void png_take_indices(gf_reader *reader)
{
    png_state *s = reader->state;
    s->indexed = true;
}

static void start_rows(png_state *s)
{
    png_set_check_for_invalid_index(s->png, false); /* one beyond the palette is black */
    if (s->indexed)
        png_set_packing(s->png);
    else
        png_set_expand(s->png);
    if (!GF_HOST_IS_BIG)
        png_set_swap(s->png);
    s->passes = png_set_interlace_handling(s->png);
    png_read_update_info(s->png, s->info);
}

/* Nothing after the pixels can change them. It is read only so that a pipe's writer can finish. */
static void skip_rest(png_state *s)
{
    gf_error ignored;
    s->err = &ignored;
    if (!setjmp(png_jmpbuf(s->png)))
        png_read_end(s->png, NULL);
    s->err = NULL;
}

static void read_rows(png_state *s, const gf_view *view)
{
    for (int pass = 0; pass < s->passes; pass++)
        for (int y = view->top; y < view->bottom; y++)
            png_read_row(s->png, gf_row(view, y), NULL);
    if (view->bottom == view->shape.height)
        skip_rest(s);
}

static bool read_expanded(png_state *s, const gf_view *band, gf_error *err)
{
    s->err = err;
    if (setjmp(png_jmpbuf(s->png)))
        return false;
    if (band->top == 0)
        start_rows(s);
    if (s->passes == 1 || band->bottom - band->top == band->shape.height) {
        read_rows(s, band);
        return true;
    }
    if (band->top == 0) {
        if (!gf_image_alloc(&s->interlaced, band->shape, err))
            return false;
        read_rows(s, &s->interlaced);
    }
    gf_copy_rows(band, &s->interlaced);
    return true;
}

static bool png_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    png_state *s = reader->state;
    return s->fast.stream ? gf_png_fast_read(&s->fast, reader, band, err)
                          : read_expanded(s, band, err);
}

static void png_close(gf_reader *reader)
{
    png_state *s = reader->state;
    png_destroy_read_struct(&s->png, &s->info, NULL);
    gf_png_fast_close(&s->fast);
    gf_image_free(&s->interlaced);
}

const gf_decoder gf_png_decoder = {
    .state_size = sizeof(png_state),
    .open = png_open,
    .read = png_read,
    .take_indices = png_take_indices,
    .gpu = &gf_png_gpu_decoder,
    .close = png_close,
    .list_contents = gf_png_contents,
};
