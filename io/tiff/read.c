#include <string.h>

#include "io/decoder.h"
#include "io/tiff/bands.h"
#include "io/tiff/geotiff.h"
#include "io/tiff/metadata.h"
#include "io/tiff/page.h"
#include "io/tiff/stack.h"

typedef struct tiff_state {
    gf_tiff_page page;
    pthread_mutex_t lock;
    gf_tiff_cursor *idle; /* a list */
} tiff_state;

static bool has_subdirectories(const gf_tiff *tiff)
{
    uint16_t count;
    uint64_t *offsets;
    return tiff->lib->TIFFGetField(tiff->file, TIFFTAG_SUBIFD, &count, &offsets);
}

/* A thumbnail, a level of a pyramid or a mask. */
static bool is_auxiliary(const gf_tiff *tiff)
{
    return gf_tiff_long(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

/* Canon's mark follows the header, where other files may have their first pixels. */
static bool is_cr2(const gf_tiff *tiff)
{
    enum { MARK_AT = 8, FIRST_DIRECTORY = 16 };
    char mark[4];
    gf_error ignored;
    return tiff->lib->TIFFCurrentDirOffset(tiff->file) == FIRST_DIRECTORY &&
           gf_span_read(tiff->source, MARK_AT, mark, sizeof mark, &ignored) &&
           memcmp(mark, "CR\2", sizeof mark) == 0 &&
           tiff->lib->TIFFGetStrileOffset(tiff->file, 0) != MARK_AT;
}

/* These are TIFF files whose first page is only a preview. */
static bool is_camera_raw(const gf_tiff *tiff)
{
    const uint8_t *version;
    return tiff->lib->TIFFGetField(tiff->file, TIFFTAG_DNGVERSION, &version) ||
           (is_auxiliary(tiff) && has_subdirectories(tiff)) || is_cr2(tiff);
}

static bool go_to(gf_tiff *tiff, uint64_t directory, gf_error *err)
{
    gf_tiff_close(tiff);
    tiff->position = 0;
    return gf_tiff_open(tiff, "rhO", err) &&
           gf_tiff_check(tiff, tiff->lib->TIFFSetSubDirectory(tiff->file, directory), err);
}

static uint64_t packed_size(const gf_tiff *tiff)
{
    return (uint64_t)gf_tiff_long(tiff, TIFFTAG_IMAGEWIDTH) << 32 |
           gf_tiff_long(tiff, TIFFTAG_IMAGELENGTH);
}

static bool is_mask_of(const gf_tiff *tiff, uint64_t page_size)
{
    return (gf_tiff_long(tiff, TIFFTAG_SUBFILETYPE) & FILETYPE_MASK) &&
           packed_size(tiff) == page_size;
}

/*
 * Counts the pages, and notes the wanted one or its mask, which comes before the next. A link to
 * nonsense inside the file ends them.
 */
static bool find_page(gf_reader *reader, gf_tiff *tiff, uint64_t *directory, gf_error *err)
{
    const gf_libtiff *lib = tiff->lib;
    const gf_bookmark known = reader->options.bookmark;
    if (known.offset && !go_to(tiff, known.offset, err))
        return false;
    gf_bookmark *next = &reader->info.next_frame;
    int pages = known.offset ? reader->options.frame : 0;
    *directory = lib->TIFFCurrentDirOffset(tiff->file);
    uint64_t size = 0, mask = 0;
    do {
        if (!mask && pages == reader->options.frame + 1 && is_mask_of(tiff, size))
            mask = lib->TIFFCurrentDirOffset(tiff->file);
        if (is_auxiliary(tiff))
            continue;
        if (!gf_tiff_check_blocks(tiff, err))
            return false;
        if (pages == reader->options.frame) {
            *directory = lib->TIFFCurrentDirOffset(tiff->file);
            size = packed_size(tiff);
        }
        if (pages++ == reader->options.frame + 1)
            next->offset = lib->TIFFCurrentDirOffset(tiff->file);
    } while (!(known.offset && next->offset) && !lib->TIFFLastDirectory(tiff->file) &&
             lib->TIFFReadDirectory(tiff->file));
    reader->info.frames = next->frames = known.offset ? known.frames : GF_MAX(pages, 1);
    if (!gf_tiff_check(tiff, true, err))
        return false;
    reader->info.masked = mask != 0;
    if (mask && reader->options.mask)
        return go_to(tiff, *directory = mask, err) && gf_tiff_check_blocks(tiff, err);
    if (lib->TIFFLastDirectory(tiff->file) && lib->TIFFCurrentDirOffset(tiff->file) == *directory)
        return pages > 0 || gf_tiff_check_blocks(tiff, err);
    return go_to(tiff, *directory, err) && (pages > 0 || gf_tiff_check_blocks(tiff, err));
}

static bool read_block_tag(const gf_tiff *tiff, uint32_t tag, gf_buffer *block, gf_error *err)
{
    uint32_t size;
    const void *data;
    return !tiff->lib->TIFFGetField(tiff->file, tag, &size, &data) ||
           gf_metadata_append(block, data, size, err);
}

static gf_resolution read_resolution(const gf_tiff *tiff)
{
    float x, y;
    if (!tiff->lib->TIFFGetField(tiff->file, TIFFTAG_XRESOLUTION, &x) ||
        !tiff->lib->TIFFGetField(tiff->file, TIFFTAG_YRESOLUTION, &y) || !(x > 0 && y > 0))
        return (gf_resolution){0};
    const int unit = gf_tiff_short(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    return (gf_resolution){x, y,
                           unit == RESUNIT_INCH         ? GF_INCH
                           : unit == RESUNIT_CENTIMETER ? GF_CENTIMETRE
                                                        : GF_NO_UNIT};
}

static bool read_metadata(gf_reader *reader, const gf_tiff *tiff, gf_tiff_page *page, gf_error *err)
{
    gf_metadata *metadata = &reader->info.metadata;
    const int orientation = gf_tiff_short(tiff, TIFFTAG_ORIENTATION, 1);
    reader->info.orientation = orientation >= 1 && orientation <= 8 ? orientation : 1;
    metadata->resolution = read_resolution(tiff);
    const bool all_bands = reader->options.every_band && !reader->info.picked &&
                           page->pixels.colors == gf_colors(page->pixels.layout);
    const gf_bands *described = all_bands ? &(gf_bands){0} : &reader->bands;
    if (!read_block_tag(tiff, TIFFTAG_ICCPROFILE, &metadata->icc, err) ||
        !read_block_tag(tiff, TIFFTAG_XMLPACKET, &metadata->xmp, err) ||
        !gf_geotiff_read(&page->file, page->directory, described, &metadata->geotiff, err) ||
        !gf_tiff_extract_metadata(&page->file, page->directory, metadata, err))
        return false;
    if (page->pixels.colors == 4 && !gf_reader_expect_inks(reader, false, err))
        return false;
    page->pixels.inks = reader->inks;
    return true;
}

static const char *misread_by_opencv(const gf_tiff_pixels *pixels)
{
    const int photometric = pixels->photometric;
    if (pixels->colors == 1 && pixels->samples > 1)
        return "grey with alpha or further channels";
    if (pixels->samples > pixels->channels && !pixels->rendered)
        return "further bands";
    if (pixels->type != GF_SAMPLES_AS_HELD && pixels->type != GF_SAMPLES_FLOAT64 &&
        pixels->type != GF_SAMPLES_FLOAT16)
        return "signed or 32-bit integers";
    if (photometric == PHOTOMETRIC_MINISWHITE && pixels->bits > 8)
        return "inverted grey of more than 8 bits";
    if (photometric == PHOTOMETRIC_PALETTE && pixels->bits == 1)
        return "a 1-bit palette";
    if (pixels->planar && pixels->bits > 8)
        return "separate planes of more than 8 bits";
    if (pixels->lab)
        return "Lab colours";
    if (pixels->premultiplied)
        return "premultiplied alpha";
    if (pixels->colors == 4 && (pixels->bits != 8 || pixels->samples > 4))
        return "CMYK that is deep or has alpha";
    return NULL;
}

static bool offer_palette(gf_reader *reader, const gf_tiff_pixels *pixels, gf_error *err)
{
    reader->info.bilevel = !pixels->palette && pixels->bits == 1 && pixels->samples == 1;
    if (!pixels->palette)
        return true;
    if (pixels->bits > 8 || pixels->samples > 1)
        return !reader->options.indices ||
               gf_fail(err, "--indices takes a palette of up to 8 bits with no further bands");
    gf_palette *palette = &reader->info.palette;
    palette->count = 1 << pixels->bits;
    for (int i = 0; i < palette->count; i++)
        for (int c = 0; c < 4; c++)
            palette->rgba[i][c] = c < 3 ? pixels->palette[i][c] * 257 : UINT16_MAX;
    return true;
}

static bool read_header(gf_reader *reader, gf_tiff *tiff, gf_tiff_page *page, gf_error *err)
{
    if (is_camera_raw(tiff))
        return gf_fail(err, "Camera raw files cannot be read");
    int *frames = &reader->info.frames;
    if (!find_page(reader, tiff, &page->directory, err) ||
        (*frames == 1 &&
         !gf_tiff_find_stack(tiff, reader->options.frame, frames, &page->shift, err)))
        return false;
    gf_tiff_choose_delivery(tiff);
    if (!gf_tiff_describe_pixels(&page->pixels, tiff, err) ||
        !gf_tiff_choose_bands(reader, page, err) || !offer_palette(reader, &page->pixels, err) ||
        !gf_reader_set_shape(reader, gf_tiff_long(tiff, TIFFTAG_IMAGEWIDTH),
                             gf_tiff_long(tiff, TIFFTAG_IMAGELENGTH), page->pixels.layout,
                             page->pixels.depth, err))
        return false;
    page->shape = reader->info.shape;
    return gf_tiff_lay_out(page, tiff, err) && read_metadata(reader, tiff, page, err);
}

static bool tiff_open(gf_reader *reader, gf_error *err)
{
    tiff_state *s = reader->state;
    gf_tiff_page *page = &s->page;
    pthread_mutex_init(&s->lock, NULL);
    if (!gf_reader_hold(reader, err))
        return false;
    page->file = reader->whole;
    gf_tiff tiff = {.lib = &page->lib, .source = &page->file};
    const bool ok = gf_libtiff_load(&page->lib, err) && gf_tiff_open(&tiff, "rO", err) &&
                    read_header(reader, &tiff, page, err);
    gf_tiff_close(&tiff);
    if (!ok)
        return false;

    reader->info.codec = "libtiff";
    reader->info.directory = page->directory;
    reader->info.sample_type = page->pixels.type;
    reader->info.lab = page->pixels.lab;
    page->pixels.remainder = reader->options.remainder;
    reader->beyond_opencv = reader->info.masked ? "a mask" : misread_by_opencv(&page->pixels);
    reader->concurrent = page->concurrent;
    reader->fills_planes = !page->pixels.planar && !page->pixels.palette;
    if (page->concurrent)
        reader->info.granule = reader->info.band_rows = page->block_height;
    return true;
}

static bool tiff_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    tiff_state *s = reader->state;
    if (reader->planes) /* then one thread reads */
        s->page.planes = reader->planes;
    pthread_mutex_lock(&s->lock);
    gf_tiff_cursor *cursor = s->idle;
    if (cursor)
        s->idle = cursor->next;
    pthread_mutex_unlock(&s->lock);
    if (!cursor && !(cursor = gf_alloc_zero(sizeof *cursor, err)))
        return false;
    if (!gf_tiff_read_band(&s->page, cursor, band, err)) {
        gf_tiff_cursor_close(cursor);
        free(cursor);
        return false;
    }
    pthread_mutex_lock(&s->lock);
    cursor->next = s->idle;
    s->idle = cursor;
    pthread_mutex_unlock(&s->lock);
    return true;
}

static void tiff_take_indices(gf_reader *reader)
{
    tiff_state *s = reader->state;
    s->page.shape = reader->info.shape;
    s->page.pixels.indices = true;
}

static void tiff_close(gf_reader *reader)
{
    tiff_state *s = reader->state;
    for (gf_tiff_cursor *cursor; (cursor = s->idle); free(cursor)) {
        s->idle = cursor->next;
        gf_tiff_cursor_close(cursor);
    }
    free(s->page.pixels.palette);
    pthread_mutex_destroy(&s->lock);
}

const gf_decoder gf_tiff_decoder = {
    .state_size = sizeof(tiff_state),
    .open = tiff_open,
    .read = tiff_read,
    .take_indices = tiff_take_indices,
    .close = tiff_close,
    .list_contents = gf_tiff_contents,
};
