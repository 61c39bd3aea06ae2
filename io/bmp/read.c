#include "io/bmp/header.h"
#include "io/bytes.h"
#include "io/decoder.h"
#include "io/indices.h"
#include "io/samples.h"

typedef struct bmp_state {
    gf_span file;
    gf_bmp_header header;
    uint8_t *indices; /* a byte for every pixel of a run-length file, with rows as it has them */
} bmp_state;

/* Pillow, OpenCV and ImageMagick put alpha in the spare byte. Others fill it with 0 or 255. */
static bool settle_implied_alpha(bmp_state *s, gf_error *err)
{
    gf_bmp_header *h = &s->header;
    const uint64_t size = gf_bmp_stride(h->width, h->bits) * h->height;
    uint8_t bytes[16 << 10], any = 0, all = UINT8_MAX;
    for (uint64_t at = 0; at < size && (any == 0 || all == UINT8_MAX); at += sizeof bytes) {
        const size_t part = GF_MIN(size - at, sizeof bytes);
        if (!gf_span_read(&s->file, h->pixels_at + at, bytes, part, err))
            return false;
        for (size_t i = 3; i < part; i += 4) {
            any |= bytes[i];
            all &= bytes[i];
        }
    }
    if (any == 0 || all == UINT8_MAX)
        h->masks[3] = 0;
    return true;
}

/* The last row may lack its padding. */
static uint64_t size_of_rows(const gf_bmp_header *h, int64_t rows)
{
    return gf_bmp_stride(h->width, h->bits) * (rows - 1) + GF_DIV_UP(h->width * h->bits, 8);
}

static bool check_size(const bmp_state *s, gf_error *err)
{
    const gf_bmp_header *h = &s->header;
    if (h->run_length)
        return gf_check_canvas(h->width, h->height, s->file.size, err);
    return gf_span_holds(&s->file, h->pixels_at, size_of_rows(h, h->height)) ||
           gf_fail_cut_off(err);
}

static gf_layout layout_of(const gf_bmp_header *h)
{
    bool gray = h->bits <= 8;
    for (int i = 0; i < h->colors; i++)
        gray &= h->palette[i][0] == h->palette[i][1] && h->palette[i][1] == h->palette[i][2];
    return gf_layout_of(gray ? 1 : 3, h->masks[3], false);
}

static gf_depth depth_of(const gf_bmp_header *h)
{
    for (int c = 0; c < 4; c++)
        if (__builtin_popcount(h->masks[c]) > 8)
            return GF_U16;
    return GF_U8;
}

static bool has_whole_bytes(const gf_bmp_header *h)
{
    return h->masks[0] == 0xFF0000 && h->masks[1] == 0xFF00 && h->masks[2] == 0xFF &&
           (h->masks[3] == 0 || h->masks[3] == 0xFF000000);
}

static const char *misread_by_opencv(const gf_bmp_header *h)
{
    if (h->bare)
        return "no file header";
    if (h->run_length || h->core)
        return h->core ? "an OS/2 header" : "run-length coding";
    if (h->bits > 8 && !has_whole_bytes(h))
        return h->bits == 16 ? "16 bits a pixel" : "an unusual order of channels";
    return NULL;
}

/* It follows the pixels, so one that is cut off or misplaced is dropped like any sloppy profile. */
static bool read_profile(const bmp_state *s, gf_buffer *icc, gf_error *err)
{
    const gf_bmp_header *h = &s->header;
    if (!gf_span_holds(&s->file, h->profile_at, h->profile_size))
        return true;
    return h->profile_size <= GF_METADATA_LIMIT
               ? gf_span_load(&s->file, h->profile_at, h->profile_size, icc, err)
               : gf_fail_metadata_limit(err);
}

/* Every level of grey in order is just how BMP stores a grey image. */
static void report_palette(const gf_bmp_header *h, gf_palette *palette)
{
    bool ramp = h->colors == GF_PALETTE_MAX;
    for (int i = 0; i < h->colors; i++)
        ramp &= memcmp(h->palette[i], (uint8_t[]){i, i, i}, 3) == 0;
    for (int i = 0; !ramp && i < h->colors; i++)
        gf_palette_add(palette, h->palette[i], UINT8_MAX);
}

static bool bmp_open(gf_reader *reader, gf_error *err)
{
    bmp_state *s = reader->state;
    const gf_bmp_header *h = &s->header;
    if (!gf_span_of_input(&reader->input, &s->file, err) ||
        !gf_bmp_read_header(&s->file, &s->header, err) ||
        !gf_check_size(h->width, h->height, reader->options.max_pixels, err) ||
        !check_size(s, err) || (h->alpha_implied && !settle_implied_alpha(s, err)) ||
        !read_profile(s, &reader->info.metadata.icc, err))
        return false;
    report_palette(h, &reader->info.palette);
    reader->info.metadata.resolution =
        (gf_resolution){h->per_metre[0] / 100.0, h->per_metre[1] / 100.0, GF_CENTIMETRE};
    reader->beyond_opencv = misread_by_opencv(h);
    reader->info.codec = "gpufilter";
    reader->concurrent = !h->run_length;
    return gf_reader_set_shape(reader, h->width, h->height, layout_of(h), depth_of(h), err);
}

/* Each index becomes its own level of grey. */
static void bmp_take_indices(gf_reader *reader)
{
    bmp_state *s = reader->state;
    for (int i = 0; i < s->header.colors; i++)
        s->header.palette[i][0] = i;
}

/* Puts `count` indices at `x`: those of `bytes` or, if `repeated`, of its first byte only. */
static bool put_run(bmp_state *s, int64_t *x, int64_t y, const uint8_t *bytes, int count,
                    bool repeated, gf_error *err)
{
    const gf_bmp_header *h = &s->header;
    /* Some writers encode a row's padding too. */
    const int64_t padded = (int64_t)gf_bmp_stride(h->width, h->bits) * 8 / h->bits;
    if (y >= h->height || *x + count > padded)
        return gf_fail(err, "damaged BMP: a run leaves the image");
    for (int i = 0; i < count && *x + i < h->width; i++)
        s->indices[y * h->width + *x + i] =
            gf_packed_sample(bytes, repeated ? i % (8 / h->bits) : i, h->bits);
    *x += count;
    return true;
}

/* Pixels that the runs pass over have the palette's first colour. */
static bool expand_runs(bmp_state *s, gf_input *in, gf_error *err)
{
    enum { END_OF_ROW, END_OF_IMAGE, JUMP };
    const gf_bmp_header *h = &s->header;
    for (int64_t x = 0, y = 0; y < h->height - 1 || (y < h->height && x < h->width);) {
        uint8_t code[2], bytes[256];
        if (!gf_input_read(in, code, sizeof code, err))
            return false;
        if (code[0] > 0) {
            if (!put_run(s, &x, y, &code[1], code[0], true, err))
                return false;
        } else if (code[1] == END_OF_IMAGE) {
            break;
        } else if (code[1] == END_OF_ROW) {
            x = 0;
            y++;
        } else if (code[1] == JUMP) {
            if (!gf_input_read(in, code, sizeof code, err))
                return false;
            x += code[0];
            y += code[1];
        } else if (!gf_input_read(in, bytes, GF_DIV_UP(code[1] * h->bits, 16) * 2, err) ||
                   !put_run(s, &x, y, bytes, code[1], false, err)) {
            return false;
        }
    }
    return true;
}

static bool look_up(const gf_bmp_header *h, const uint8_t *from, int bits, uint8_t *to,
                    gf_shape shape, gf_error *err)
{
    for (int x = 0; x < shape.width; x++) {
        const int index = bits == 8 ? from[x] : (int)gf_packed_sample(from, x, bits);
        if (index >= h->colors)
            return gf_fail(err, "damaged BMP: a colour is not in the palette");
        if (shape.layout == GF_GRAY)
            to[x] = h->palette[index][0];
        else
            memcpy(to + 3 * x, h->palette[index], 3);
    }
    return true;
}

GF_INLINE void swap_bytes(const uint8_t *restrict from, int size, uint8_t *restrict to,
                          int channels, int width)
{
    for (int x = 0; x < width; x++)
        for (int c = 0; c < channels; c++)
            to[x * channels + c] = from[x * size + (c < 3 ? 2 - c : c)];
}

static void split_fields(const gf_bmp_header *h, const uint8_t *from, uint8_t *to, gf_shape shape)
{
    const int size = h->bits / 8, channels = gf_channels(shape.layout);
    if (has_whole_bytes(h)) {
        if (channels == 4)
            swap_bytes(from, 4, to, 4, shape.width);
        else
            swap_bytes(from, size, to, 3, shape.width);
        return;
    }
    for (int c = 0; c < channels; c++) {
        const uint32_t mask = h->masks[c];
        const int shift = mask ? __builtin_ctz(mask) + GF_MAX(__builtin_popcount(mask) - 16, 0) : 0;
        for (int x = 0; x < shape.width; x++) {
            const uint32_t value = (gf_load_le(from + x * size, size) & mask) >> shift;
            gf_store(to, x * channels + c, shape.depth,
                     gf_rescale(value, GF_MAX(mask >> shift, 1), shape.depth));
        }
    }
}

/* `stored` has the band's rows in the file's order. */
static bool convert(const gf_bmp_header *h, const uint8_t *stored, size_t stride, int bits,
                    const gf_view *band, gf_error *err)
{
    for (int y = band->top; y < band->bottom; y++) {
        const uint8_t *from =
            stored + stride * (h->top_down ? y - band->top : band->bottom - 1 - y);
        if (bits > 8)
            split_fields(h, from, gf_row(band, y), band->shape);
        else if (!look_up(h, from, bits, gf_row(band, y), band->shape, err))
            return false;
    }
    return true;
}

/* `first` is the lowest of the band's rows as the file counts them; `bytes` is scratch. */
static bool read_plain(const bmp_state *s, int64_t first, gf_buffer *bytes, const gf_view *band,
                       gf_error *err)
{
    const gf_bmp_header *h = &s->header;
    const size_t stride = gf_bmp_stride(h->width, h->bits);
    return gf_span_load(&s->file, h->pixels_at + first * stride,
                        size_of_rows(h, band->bottom - band->top), bytes, err) &&
           convert(h, bytes->data, stride, h->bits, band, err);
}

static bool decode_runs(bmp_state *s, gf_buffer *bytes, gf_error *err)
{
    const gf_bmp_header *h = &s->header;
    if (!gf_span_load(&s->file, h->pixels_at, s->file.size - GF_MIN(h->pixels_at, s->file.size),
                      bytes, err) ||
        !(s->indices = gf_alloc_zero(h->width * h->height, err)))
        return false;
    gf_input in = gf_input_borrow(bytes->data, bytes->size);
    return expand_runs(s, &in, err);
}

static bool read_runs(bmp_state *s, int64_t first, gf_buffer *bytes, const gf_view *band,
                      gf_error *err)
{
    const gf_bmp_header *h = &s->header;
    return (s->indices || decode_runs(s, bytes, err)) &&
           convert(h, s->indices + first * h->width, h->width, 8, band, err);
}

static bool bmp_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    bmp_state *s = reader->state;
    const gf_bmp_header *h = &s->header;
    const int64_t first = h->top_down ? band->top : h->height - band->bottom;
    gf_buffer bytes = gf_buffer_pool_take(&reader->scratch);
    const bool ok = h->run_length ? read_runs(s, first, &bytes, band, err)
                                  : read_plain(s, first, &bytes, band, err);
    gf_buffer_pool_give(&reader->scratch, bytes);
    return ok;
}

static void bmp_close(gf_reader *reader)
{
    bmp_state *s = reader->state;
    free(s->indices);
}

const gf_decoder gf_bmp_decoder = {
    .state_size = sizeof(bmp_state),
    .open = bmp_open,
    .read = bmp_read,
    .take_indices = bmp_take_indices,
    .close = bmp_close,
    .list_contents = gf_bmp_contents,
};
