#include <string.h>

#include "io/decoder.h"
#include "io/tiff/metadata.h"
#include "io/tiff/page.h"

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

/* These are TIFF files whose first page is only a preview. */
static bool is_camera_raw(const gf_tiff *tiff)
{
    char canon[3];
    gf_error ignored;
    const uint8_t *version;
    return tiff->lib->TIFFGetField(tiff->file, TIFFTAG_DNGVERSION, &version) ||
           (is_auxiliary(tiff) && has_subdirectories(tiff)) ||
           (gf_span_read(tiff->source, 8, canon, sizeof canon, &ignored) &&
            memcmp(canon, "CR\2", sizeof canon) == 0);
}

/* Counts the pages and notes the wanted one. A link to nonsense inside the file ends them. */
static bool find_page(gf_reader *reader, gf_tiff *tiff, uint64_t *directory, gf_error *err)
{
    const gf_libtiff *lib = tiff->lib;
    int pages = 0;
    *directory = lib->TIFFCurrentDirOffset(tiff->file);
    do {
        if (is_auxiliary(tiff))
            continue;
        if (!gf_tiff_check_blocks(tiff, err))
            return false;
        if (pages++ == reader->options.frame)
            *directory = lib->TIFFCurrentDirOffset(tiff->file);
    } while (!lib->TIFFLastDirectory(tiff->file) && lib->TIFFReadDirectory(tiff->file));
    reader->info.frames = GF_MAX(pages, 1);
    if (!gf_tiff_check(tiff, true, err))
        return false;
    if (lib->TIFFLastDirectory(tiff->file) && lib->TIFFCurrentDirOffset(tiff->file) == *directory)
        return pages > 0 || gf_tiff_check_blocks(tiff, err);
    gf_tiff_close(tiff);
    tiff->position = 0;
    return gf_tiff_open(tiff, "rhO", err) &&
           gf_tiff_check(tiff, lib->TIFFSetSubDirectory(tiff->file, *directory), err) &&
           (pages > 0 || gf_tiff_check_blocks(tiff, err));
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
    if (!read_block_tag(tiff, TIFFTAG_ICCPROFILE, &metadata->icc, err) ||
        !read_block_tag(tiff, TIFFTAG_XMLPACKET, &metadata->xmp, err) ||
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

static bool read_header(gf_reader *reader, gf_tiff *tiff, gf_tiff_page *page, gf_error *err)
{
    if (is_camera_raw(tiff))
        return gf_fail(err, "Camera raw files cannot be read");
    if (!find_page(reader, tiff, &page->directory, err))
        return false;
    gf_tiff_choose_delivery(tiff);
    if (!gf_tiff_describe_pixels(&page->pixels, tiff, err) ||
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
    gf_tiff tiff = {.lib = &page->lib, .source = &page->file};
    const bool ok = gf_libtiff_load(&page->lib, err) &&
                    gf_span_of_input(&reader->input, &page->file, err) &&
                    gf_tiff_open(&tiff, "rO", err) && read_header(reader, &tiff, page, err);
    gf_tiff_close(&tiff);
    if (!ok)
        return false;

    reader->info.codec = "libtiff";
    reader->beyond_opencv = misread_by_opencv(&page->pixels);
    reader->concurrent = page->concurrent;
    if (page->concurrent)
        reader->info.granule = reader->info.band_rows = page->block_height;
    return true;
}

static bool tiff_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    tiff_state *s = reader->state;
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
    .close = tiff_close,
};
