#include "io/tiff/page.h"

#include "io/bytes.h"
#include "io/decoder.h"
#include "io/isal.h"
#include "io/tiff/convert.h"

/* Threads take whole rows of blocks, if those are small and many. Otherwise bands would be vast. */
enum { CONCURRENT_BYTES = 8 << 20, CONCURRENT_BLOCKS = 16 };

static bool is_deflate(int compression)
{
    return compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE;
}

static bool decodes_by_row(int compression)
{
    return is_deflate(compression) || compression <= COMPRESSION_LZW ||
           compression == COMPRESSION_JPEG || compression == COMPRESSION_PACKBITS ||
           compression == COMPRESSION_LZMA || compression == COMPRESSION_ZSTD;
}

bool gf_tiff_lay_out(gf_tiff_page *page, const gf_tiff *tiff, gf_error *err)
{
    const gf_tiff_pixels *pixels = &page->pixels;
    const gf_shape shape = page->shape;
    const bool tiled = tiff->lib->TIFFIsTiled(tiff->file);
    page->compression = gf_tiff_short(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (!tiff->lib->TIFFIsCODECConfigured(page->compression))
        return gf_fail(err, "TIFF files with compression %d cannot be read", page->compression);
    if (gf_tiff_long(tiff, TIFFTAG_IMAGEDEPTH) > 1)
        return gf_fail(err, "TIFF volumes cannot be read");

    const int64_t width = tiled ? gf_tiff_long(tiff, TIFFTAG_TILEWIDTH) : (uint32_t)shape.width;
    const int64_t height =
        tiled ? gf_tiff_long(tiff, TIFFTAG_TILELENGTH)
              : GF_MIN(gf_tiff_long(tiff, TIFFTAG_ROWSPERSTRIP), (uint32_t)shape.height);
    if (GF_MIN(width, height) < 1 || GF_MAX(width, height) > GF_MAX_SIDE)
        return gf_fail(err, "damaged TIFF: its strips or tiles have no sensible size");
    const int samples = pixels->planar ? 1 : pixels->samples;
    page->block_stride = GF_DIV_UP(width * samples * pixels->bits, 8);
    page->strip_rows = (int)height;
    const size_t stored_row = (size_t)shape.width * samples * pixels->bits / 8;
    const bool large =
        GF_MAX(gf_row_bytes(shape), stored_row) * GF_MIN(height, shape.height) > CONCURRENT_BYTES;
    const bool by_row = large && !pixels->rendered && decodes_by_row(page->compression);
    page->concurrent = !large && height * CONCURRENT_BLOCKS <= shape.height &&
                       page->compression != COMPRESSION_OJPEG;
    page->block = tiled ? GF_TIFF_TILE : by_row ? GF_TIFF_ROW : GF_TIFF_STRIP;
    page->block_width = (int)width;
    page->block_height = page->block == GF_TIFF_ROW ? 1 : (int)height;
    /* A block is held whole, and a pixel of many samples counts as several. */
    return gf_check_canvas(width * GF_DIV_UP(samples, 4), page->block_height, page->file.size, err);
}

bool gf_tiff_check_blocks(gf_tiff *tiff, gf_error *err)
{
    const gf_libtiff *lib = tiff->lib;
    const int compression = gf_tiff_short(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (compression == COMPRESSION_OJPEG) /* its offsets are often wrong, and libtiff copes */
        return true;
    const bool tiled = lib->TIFFIsTiled(tiff->file);
    const uint32_t count =
        tiled ? lib->TIFFNumberOfTiles(tiff->file) : lib->TIFFNumberOfStrips(tiff->file);
    const uint32_t strip_rows = GF_MAX(gf_tiff_long(tiff, TIFFTAG_ROWSPERSTRIP), 1);
    const uint32_t last_rows = (gf_tiff_long(tiff, TIFFTAG_IMAGELENGTH) - 1) % strip_rows + 1;
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t offset = lib->TIFFGetStrileOffset(tiff->file, i);
        uint64_t size = lib->TIFFGetStrileByteCount(tiff->file, i);
        if (!gf_tiff_check(tiff, true, err))
            return false;
        if (offset == 0 && size == 0)
            return gf_fail(err, "sparse TIFF files cannot be read: a %s is missing",
                           tiled ? "tile" : "strip");
        if (offset == 0 || size == 0)
            return gf_fail(err, "damaged TIFF: a %s is missing", tiled ? "tile" : "strip");
        /* Some writers give a short last strip the size of the others. */
        if (!tiled && i == count - 1 && compression == COMPRESSION_NONE)
            size = lib->TIFFVStripSize64(tiff->file, last_rows);
        if (!gf_span_holds(tiff->source, offset, size))
            return gf_fail_cut_off(err);
    }
    return true;
}

typedef struct inflater {
    struct inflate_state state;
    uint8_t in[64 << 10], out[64 << 10];
} inflater;

/* libtiff stops inflating once a block is full, so it often misses a damaged block's checksum. */
static bool check_deflate(const gf_tiff *tiff, gf_buffer *storage, uint32_t index, gf_error *err)
{
    if (!gf_buffer_reserve(storage, sizeof(inflater), err))
        return false;
    inflater *z = (inflater *)storage->data;
    struct inflate_state *state = &z->state;
    isal_inflate_init(state);
    state->crc_flag = ISAL_ZLIB;
    uint64_t offset = tiff->lib->TIFFGetStrileOffset(tiff->file, index);
    const uint64_t end = offset + tiff->lib->TIFFGetStrileByteCount(tiff->file, index);
    const bool reversed = gf_tiff_short(tiff, TIFFTAG_FILLORDER, 0) == FILLORDER_LSB2MSB;
    do {
        if (state->avail_in == 0) {
            state->next_in = z->in;
            state->avail_in = GF_MIN(end - offset, sizeof z->in);
            if (!gf_span_read(tiff->source, offset, z->in, state->avail_in, err))
                return false;
            if (reversed)
                tiff->lib->TIFFReverseBits(z->in, state->avail_in);
            offset += state->avail_in;
        }
        state->next_out = z->out;
        state->avail_out = sizeof z->out;
        if (gf_isal_inflate(state) != ISAL_DECOMP_OK)
            break;
        if (state->block_state == ISAL_BLOCK_FINISH)
            return true;
    } while (offset < end || state->avail_in > 0 || state->avail_out == 0);
    return gf_fail(err, "damaged TIFF: deflated pixels are invalid or fail their checksum");
}

static bool prepare(const gf_tiff_page *page, gf_tiff *tiff, gf_error *err)
{
    if (!tiff->file) {
        *tiff = (gf_tiff){.lib = &page->lib, .source = &page->file, .shift = page->shift};
        if (!gf_tiff_open(tiff, "rhO", err) ||
            !gf_tiff_check(tiff, page->lib.TIFFSetSubDirectory(tiff->file, page->directory), err))
            return false;
        gf_tiff_choose_delivery(tiff);
    }
    gf_tiff_expect_pixels(tiff);
    return true;
}

/* Decodes one plane of the block that starts at (x, y) and has `rows` rows. */
static bool decode(const gf_tiff_page *page, gf_tiff_cursor *cursor, int channel, int x, int y,
                   int rows, uint8_t *to, gf_error *err)
{
    const gf_libtiff *lib = &page->lib;
    gf_tiff *tiff = &cursor->handles[page->block == GF_TIFF_ROW ? channel : 0];
    if (!prepare(page, tiff, err))
        return false;
    const int sample = page->pixels.planar ? page->pixels.sample_of[channel] : 0;
    const uint32_t index = page->block == GF_TIFF_TILE
                               ? lib->TIFFComputeTile(tiff->file, x, y, 0, sample)
                               : lib->TIFFComputeStrip(tiff->file, y, sample);
    if (is_deflate(page->compression) && y % page->strip_rows == 0 &&
        !check_deflate(tiff, &cursor->inflater, index, err))
        return false;

    const tmsize_t size = page->block_stride * rows;
    const bool decoded = page->block == GF_TIFF_TILE
                             ? lib->TIFFReadEncodedTile(tiff->file, index, to, size) == size
                         : page->block == GF_TIFF_STRIP
                             ? lib->TIFFReadEncodedStrip(tiff->file, index, to, size) == size
                             : lib->TIFFScanlineSize(tiff->file) == size &&
                                   lib->TIFFReadScanline(tiff->file, to, y, sample) == 1;
    return gf_tiff_check(tiff, decoded, err);
}

/* Subsampled YCbCr, which libtiff turns into four bytes a pixel. */
static bool render(const gf_tiff_page *page, gf_tiff *tiff, int x, int y, int rows, uint8_t *to,
                   gf_error *err)
{
    const gf_libtiff *lib = &page->lib;
    TIFFRGBAImage image;
    char refusal[1024];
    if (!prepare(page, tiff, err))
        return false;
    if (!lib->TIFFRGBAImageBegin(&image, tiff->file, true, refusal))
        return gf_fail(err, "this kind of YCbCr TIFF cannot be read: %.200s", refusal);
    image.orientation = image.req_orientation = ORIENTATION_TOPLEFT;
    image.col_offset = x;
    image.row_offset = y;
    const int width = GF_MIN(page->block_width, page->shape.width - x);
    const bool ok = lib->TIFFRGBAImageGet(&image, (uint32_t *)to, width, rows);
    lib->TIFFRGBAImageEnd(&image);
    gf_reorder_samples(to, (size_t)width * rows * sizeof(uint32_t), sizeof(uint32_t), false);
    return gf_tiff_check(tiff, ok, err);
}

static void fill_planes(const gf_tiff_page *page, const uint8_t *row, int x, int y, int width)
{
    const size_t skipped = (size_t)x * gf_sample_bytes(page->pixels.depth);
    for (int sample = 0; sample < page->pixels.samples; sample++)
        if (page->planes[sample].data)
            gf_tiff_copy_sample(&page->pixels, row, sample,
                                gf_row(&page->planes[sample], y) + skipped, width);
}

static bool read_block(const gf_tiff_page *page, gf_tiff_cursor *cursor, const gf_view *to, int x,
                       gf_error *err)
{
    const gf_tiff_pixels *pixels = &page->pixels;
    const int width = GF_MIN(page->block_width, page->shape.width - x), rows = to->bottom - to->top;
    const int planes = pixels->planar ? pixels->channels : 1;
    const int stored_rows = page->block == GF_TIFF_TILE ? page->block_height : rows;
    const size_t plane_size = GF_ROUND_UP(page->block_stride * stored_rows, sizeof(double));
    if (!gf_buffer_reserve(&cursor->block, plane_size * planes, err))
        return false;
    const uint8_t *from[GF_TIFF_MAX_CHANNELS];
    for (int c = 0; c < planes; c++) {
        uint8_t *plane = cursor->block.data + c * plane_size;
        from[c] = plane;
        if (pixels->rendered ? !render(page, cursor->handles, x, to->top, rows, plane, err)
                             : !decode(page, cursor, c, x, to->top, stored_rows, plane, err))
            return false;
    }
    for (int y = to->top; y < to->bottom; y++) {
        gf_tiff_convert_row(pixels, from, gf_row(to, y) + (size_t)x * gf_pixel_bytes(page->shape),
                            width);
        if (page->planes)
            fill_planes(page, from[0], x, y, width);
        for (int c = 0; c < planes; c++)
            from[c] += pixels->rendered ? width * sizeof(uint32_t) : page->block_stride;
    }
    return true;
}

static bool read_blocks(const gf_tiff_page *page, gf_tiff_cursor *cursor, const gf_view *to,
                        gf_error *err)
{
    for (int x = 0; x < page->shape.width; x += page->block_width)
        if (!read_block(page, cursor, to, x, err))
            return false;
    return true;
}

static bool hold_rows(const gf_tiff_page *page, gf_tiff_cursor *cursor, int top, int bottom,
                      gf_error *err)
{
    gf_view *held = &cursor->rows;
    if (held->top == top && held->bottom == bottom)
        return true;
    gf_shape shape = page->shape;
    shape.height = GF_MIN(shape.height, page->block_height);
    if (!held->data && !gf_image_alloc(held, shape, err))
        return false;
    held->top = top;
    held->bottom = bottom;
    if (read_blocks(page, cursor, held, err))
        return true;
    held->bottom = top;
    return false;
}

bool gf_tiff_read_band(const gf_tiff_page *page, gf_tiff_cursor *cursor, const gf_view *band,
                       gf_error *err)
{
    const int step = page->block_height;
    for (int top = band->top / step * step; top < band->bottom; top += step) {
        const int bottom = GF_MIN(top + step, page->shape.height);
        if (top >= band->top && bottom <= band->bottom) {
            const gf_view part = gf_band(band, top, bottom);
            if (!read_blocks(page, cursor, &part, err))
                return false;
        } else if (hold_rows(page, cursor, top, bottom, err)) {
            gf_copy_rows(band, &cursor->rows);
        } else {
            return false;
        }
    }
    return true;
}

void gf_tiff_cursor_close(gf_tiff_cursor *cursor)
{
    for (int i = 0; i < GF_COUNT(cursor->handles); i++)
        gf_tiff_close(&cursor->handles[i]);
    gf_buffer_free(&cursor->block);
    gf_buffer_free(&cursor->inflater);
    gf_image_free(&cursor->rows);
}
