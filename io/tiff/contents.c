#include "io/contents.h"
#include "io/tiff/geotiff.h"
#include "io/tiff/metadata.h"

/* Those that say how pixels are stored or repeat what pixels tell, and those in gf_metadata. */
static const int known_tags[] = {
    TIFFTAG_SUBFILETYPE,
    TIFFTAG_OSUBFILETYPE,
    TIFFTAG_IMAGEWIDTH,
    TIFFTAG_IMAGELENGTH,
    TIFFTAG_BITSPERSAMPLE,
    TIFFTAG_COMPRESSION,
    TIFFTAG_PHOTOMETRIC,
    TIFFTAG_THRESHHOLDING,
    TIFFTAG_FILLORDER,
    TIFFTAG_STRIPOFFSETS,
    TIFFTAG_SAMPLESPERPIXEL,
    TIFFTAG_ROWSPERSTRIP,
    TIFFTAG_STRIPBYTECOUNTS,
    TIFFTAG_MINSAMPLEVALUE,
    TIFFTAG_MAXSAMPLEVALUE,
    TIFFTAG_PLANARCONFIG,
    TIFFTAG_GROUP3OPTIONS,
    TIFFTAG_GROUP4OPTIONS,
    TIFFTAG_PREDICTOR,
    TIFFTAG_COLORMAP,
    TIFFTAG_TILEWIDTH,
    TIFFTAG_TILELENGTH,
    TIFFTAG_TILEOFFSETS,
    TIFFTAG_TILEBYTECOUNTS,
    TIFFTAG_INKSET,
    TIFFTAG_EXTRASAMPLES,
    TIFFTAG_SAMPLEFORMAT,
    TIFFTAG_SMINSAMPLEVALUE,
    TIFFTAG_SMAXSAMPLEVALUE,
    TIFFTAG_JPEGTABLES,
    TIFFTAG_YCBCRCOEFFICIENTS,
    TIFFTAG_YCBCRSUBSAMPLING,
    TIFFTAG_YCBCRPOSITIONING,
    TIFFTAG_REFERENCEBLACKWHITE,
    TIFFTAG_ORIENTATION,
    TIFFTAG_XRESOLUTION,
    TIFFTAG_YRESOLUTION,
    TIFFTAG_RESOLUTIONUNIT,
    TIFFTAG_XMLPACKET,
    TIFFTAG_RICHTIFFIPTC,
    TIFFTAG_PHOTOSHOP,
    TIFFTAG_ICCPROFILE,
};

typedef struct walk {
    gf_tiff_structure tiff;
    gf_contents *contents;
    int most_sides; /* of an array that the pages and their pixels tell */
    int page, pages;
    uint64_t end; /* of all that the directories lead to */
} walk;

static uint64_t value_of(const walk *w, const gf_tiff_entry *e, uint64_t index)
{
    const int size = gf_tiff_part_size(e->type);
    return e->size > 0 && index < e->count
               ? gf_tiff_number_at(&w->tiff, e->offset + index * size, size)
               : 0;
}

static uint64_t first_value(const walk *w, uint64_t directory, int id)
{
    const gf_tiff_entry e = gf_tiff_find_entry(&w->tiff, directory, id);
    return value_of(w, &e, 0);
}

/* tifffile's description of a picture or a plain stack, which says nothing but its size. */
static bool is_only_shape(const walk *w, const gf_tiff_entry *e)
{
    static const char start[] = "{\"shape\": [";
    char text[64] = "";
    if (e->id != TIFFTAG_IMAGEDESCRIPTION || e->size >= sizeof text ||
        !gf_span_read(w->tiff.bytes, e->offset, text, e->size, &(gf_error){0}) ||
        strncmp(text, start, strlen(start)) != 0)
        return false;
    const char *sides = text + strlen(start);
    int count = 1;
    for (const char *at = sides; *at; at++)
        count += *at == ',';
    return count <= w->most_sides && strcmp(sides + strspn(sides, "0123456789, "), "]}") == 0;
}

/* Some writers count from 1, and a total of 0 is unknown. A page out of a longer file says more. */
static bool only_repeats_order(const walk *w, const gf_tiff_entry *e)
{
    if (e->id != TIFFTAG_PAGENUMBER)
        return false;
    const uint64_t total = value_of(w, e, 1);
    return value_of(w, e, 0) - w->page <= 1 && (total == 0 || total == (uint64_t)w->pages);
}

/* A maker's note holds offsets, which would be wrong once it has moved. */
static bool is_stored_again(const walk *w, const gf_tiff_entry *e, int parent)
{
    if (parent != 0)
        return e->id == TIFFTAG_INTEROPERABILITYIFD || parent == TIFFTAG_INTEROPERABILITYIFD ||
               (e->id != EXIFTAG_MAKERNOTE && gf_tiff_is_exif(&w->tiff, e, parent));
    for (int i = 0; i < GF_COUNT(known_tags); i++)
        if (e->id == known_tags[i])
            return true;
    return gf_is_geotiff_tag(e->id) || gf_tiff_is_exif(&w->tiff, e, parent) ||
           is_only_shape(w, e) || only_repeats_order(w, e);
}

static void add_tag(const walk *w, const gf_tiff_entry *e)
{
    if (e->id == TIFFTAG_SUBIFD)
        gf_contents_add(w->contents, GF_PART_OTHER, "further images in subdirectories");
    else if (e->id == TIFFTAG_IMAGESOURCEDATA)
        gf_contents_add(w->contents, GF_PART_OTHER, "Photoshop's layers");
    else if (e->id == TIFFTAG_PAGENUMBER)
        gf_contents_add(w->contents, GF_PART_OTHER_METADATA, "page numbers");
    else if (e->id == TIFFTAG_IMAGEDESCRIPTION) /* its other images may have no directories */
        gf_contents_add(w->contents, GF_PART_OTHER, "a description of a stack");
    else
        gf_contents_add(w->contents, GF_PART_OTHER_METADATA, "TIFF tag %d", e->id);
}

/* Returns the offset of the next directory. */
static uint64_t visit_directory(walk *w, uint64_t directory, int parent)
{
    const int count = gf_tiff_entry_count(&w->tiff, directory), word = w->tiff.dialect.word;
    const uint64_t link = directory + gf_tiff_entry_offset(w->tiff.dialect, count);
    w->end = GF_MAX(w->end, link + word);
    if (count == GF_TIFF_MAX_ENTRIES)
        gf_contents_add(w->contents, GF_PART_OTHER_METADATA, "too many TIFF tags");
    unsigned links = 0;
    for (int i = 0; i < count; i++) {
        const gf_tiff_entry e = gf_tiff_entry_at(&w->tiff, directory, i);
        w->end = GF_MAX(w->end, e.size ? e.offset + e.size : 0);
        if (!is_stored_again(w, &e, parent) || (gf_tiff_is_link(&e, parent) && ++links > 2))
            add_tag(w, &e);
        else if (gf_tiff_is_link(&e, parent))
            visit_directory(w, gf_tiff_link_of(&w->tiff, &e), e.id);
    }
    return gf_tiff_number_at(&w->tiff, link, word);
}

static void visit_blocks(walk *w, uint64_t directory, int offsets_tag, int sizes_tag)
{
    const gf_tiff_entry offsets = gf_tiff_find_entry(&w->tiff, directory, offsets_tag);
    const gf_tiff_entry sizes = gf_tiff_find_entry(&w->tiff, directory, sizes_tag);
    for (uint64_t i = 0; offsets.size > 0 && i < offsets.count; i++) {
        const uint64_t end = value_of(w, &offsets, i) + value_of(w, &sizes, i);
        w->end = GF_MAX(w->end, end);
    }
}

/* Entries that hold 8 bits are v * 256, v * 257 or v. */
static bool has_deep_palette(const walk *w, uint64_t directory)
{
    const gf_tiff_entry map = gf_tiff_find_entry(&w->tiff, directory, TIFFTAG_COLORMAP);
    bool wide = false, exact = true;
    for (uint64_t i = 0; i < GF_MIN(map.count, 3 * GF_PALETTE_MAX); i++) {
        const uint64_t entry = value_of(w, &map, i);
        wide |= entry > UINT8_MAX;
        exact &= entry % 256 == 0 || entry % 257 == 0;
    }
    return wide && !exact;
}

/* tifffile follows a later page's directory with room for values that it takes from the first. */
static uint64_t unused_room(const walk *w, uint64_t directory)
{
    static const int shared[] = {TIFFTAG_BITSPERSAMPLE, TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION,
                                 TIFFTAG_EXTRASAMPLES, TIFFTAG_SAMPLEFORMAT};
    uint64_t room = 0;
    for (int i = 0; i < GF_COUNT(shared); i++) {
        const gf_tiff_entry e = gf_tiff_find_entry(&w->tiff, directory, shared[i]);
        room += e.offset < directory ? e.size : 0;
    }
    return room;
}

static void add_samples(const walk *w, uint64_t directory, const gf_file_info *info)
{
    const int bits = (int)GF_MAX(first_value(w, directory, TIFFTAG_BITSPERSAMPLE), 1);
    const uint64_t model = first_value(w, directory, TIFFTAG_PHOTOMETRIC);
    if (model > PHOTOMETRIC_YCBCR)
        gf_contents_add(w->contents, GF_PART_COLOUR_MODEL,
                        model < PHOTOMETRIC_LOGL ? "Lab" : "LogLuv");
    else if (model == PHOTOMETRIC_PALETTE)
        gf_contents_add(w->contents, GF_PART_PALETTE, "a palette");
    else if (bits != 8 * gf_stored_bytes(info->sample_type, info->shape.depth))
        gf_contents_add(w->contents, GF_PART_SAMPLE_TYPE, "%d-bit samples", bits);
    if (model == PHOTOMETRIC_PALETTE && has_deep_palette(w, directory))
        gf_contents_add(w->contents, GF_PART_SAMPLE_TYPE, "16-bit colours in its palette");
}

bool gf_tiff_contents(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                      gf_error *err)
{
    const bool planes = info->bands > 0 || gf_channels(info->shape.layout) > 1;
    walk w = {gf_tiff_structure_of(file), contents, info->frames > 1 ? 3 + planes : INT32_MAX,
              .pages = info->frames};
    const uint64_t first = gf_tiff_first_directory(&w.tiff);
    add_samples(&w, info->directory ? info->directory : first, info);
    if (info->frame > 0) /* the first page's list has all that is not about pixels */
        return true;

    uint64_t directory = first, last = first;
    for (; directory && w.page < w.pages; w.page++) {
        last = directory;
        visit_blocks(&w, directory, TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS);
        visit_blocks(&w, directory, TIFFTAG_TILEOFFSETS, TIFFTAG_TILEBYTECOUNTS);
        directory = visit_directory(&w, directory, 0);
    }
    if (directory)
        gf_contents_add(contents, GF_PART_OTHER, "a mask or smaller versions");
    if (gf_has_part(contents->parts, GF_PART_OTHER))
        return true;
    /* GDAL repeats the last four bytes of a tile after it. */
    const uint64_t surplus = file->size - GF_MIN(w.end, file->size);
    return surplus <= 4 || (last != first && surplus == unused_room(&w, last)) ||
           gf_contents_add_trailer(contents, file, w.end, err);
}
