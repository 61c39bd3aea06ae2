#include "io/bmp/header.h"

#include "io/bytes.h"

enum { CORE_HEADER = 12, SHORTEST_OS2_HEADER = 16, OS2_HEADER = 64, V5_HEADER = 124 };
enum { PLAIN, RLE8, RLE4, BIT_FIELDS, JPEG, PNG, ALPHA_BIT_FIELDS };

/* Where an info header has its fields. Those beyond its size count as zero. */
enum {
    WIDTH = 4,
    HEIGHT = 8,
    BITS = 14,
    COMPRESSION = 16,
    RESOLUTION = 24,
    COLORS_USED = 32,
    MASKS = 40,
    COLOR_SPACE = 56,
    PROFILE_AT = 112,
    PROFILE_SIZE = 116,
};

static bool read_palette(const gf_span *file, gf_bmp_header *h, uint64_t at, uint32_t count,
                         int entry_size, gf_error *err)
{
    h->colors = (int)GF_MIN(GF_MIN(count, 1u << h->bits), (h->pixels_at - at) / entry_size);
    uint8_t entries[GF_COUNT(h->palette) * 4];
    if (!gf_span_read(file, at, entries, (size_t)h->colors * entry_size, err))
        return false;
    for (int i = 0; i < h->colors; i++)
        for (int c = 0; c < 3; c++)
            h->palette[i][c] = entries[i * entry_size + 2 - c];
    return h->colors > 0 || gf_fail(err, "damaged BMP: the palette is missing");
}

static bool is_sound(uint32_t mask, int bits)
{
    const uint64_t field = mask ? mask >> __builtin_ctz(mask) : 0;
    return (field & (field + 1)) == 0 && (uint64_t)mask >> bits == 0;
}

static bool read_masks(gf_bmp_header *h, const uint8_t *info, bool given, gf_error *err)
{
    static const uint32_t usual[2][4] = {{0x7C00, 0x3E0, 0x1F},
                                         {0xFF0000, 0xFF00, 0xFF, 0xFF000000}};
    if (!given) {
        memcpy(h->masks, usual[h->bits > 16], (h->bits == 32 ? 4 : 3) * sizeof *h->masks);
        h->alpha_implied = h->bits == 32;
        return true;
    }
    for (int c = 0; c < 4; c++) {
        h->masks[c] = gf_load_le(info + MASKS + 4 * c, 4);
        if (c == 3 && h->bits < 32)
            h->masks[c] &= (1u << h->bits) - 1;
        if (!is_sound(h->masks[c], h->bits))
            return gf_fail(err, "damaged BMP: a bit field makes no sense");
    }
    return (h->masks[0] | h->masks[1] | h->masks[2]) ||
           gf_fail(err, "damaged BMP: the bit fields are empty");
}

static bool check_coding(int bits, uint32_t compression, bool os2, gf_error *err)
{
    if (os2 && (compression == BIT_FIELDS || compression == JPEG))
        return gf_fail(err,
                       "OS/2 BMP files with Huffman or 24-bit run-length coding cannot be read");
    if (compression == JPEG || compression == PNG)
        return gf_fail(err, "BMP files that wrap a JPEG or PNG cannot be read");
    const bool direct = bits == 16 || bits == 24 || bits == 32;
    if (!direct && bits != 1 && bits != 2 && bits != 4 && bits != 8)
        return gf_fail(err, "BMP files of %d bits a pixel cannot be read", bits);
    return compression == PLAIN || (compression == RLE8 && bits == 8) ||
           (compression == RLE4 && bits == 4) ||
           (direct && (compression == BIT_FIELDS || compression == ALPHA_BIT_FIELDS)) ||
           gf_fail(err, "BMP files of %d bits with compression %u cannot be read", bits,
                   compression);
}

static void read_geometry(gf_bmp_header *h, const uint8_t *info)
{
    const bool core = h->core;
    h->width = core ? (int64_t)gf_load_le(info + 4, 2) : (int32_t)gf_load_le(info + WIDTH, 4);
    h->height = core ? (int64_t)gf_load_le(info + 6, 2) : (int32_t)gf_load_le(info + HEIGHT, 4);
    h->bits = (int)gf_load_le(info + (core ? 10 : BITS), 2);
    for (int i = 0; i < 2; i++)
        h->per_metre[i] = gf_load_le(info + RESOLUTION + 4 * i, 4);
    h->top_down = h->height < 0;
    h->height = llabs(h->height);
}

/* OS/2 2 may cut its header short anywhere. Windows has three sizes in that range. */
static bool is_os2(uint32_t size)
{
    return size <= OS2_HEADER && size != MASKS && size != MASKS + 12 && size != MASKS + 16;
}

/* What follows the info header, which is at `start`: bit fields, a palette, and the pixels. */
static bool read_colors(const gf_span *file, gf_bmp_header *h, uint8_t *info, uint64_t start,
                        gf_error *err)
{
    const uint32_t size = gf_load_le(info, 4), compression = gf_load_le(info + COMPRESSION, 4);
    const uint32_t fields = compression == BIT_FIELDS ? 3 : compression == ALPHA_BIT_FIELDS ? 4 : 0;
    const uint32_t full_size = fields ? GF_MAX(size, MASKS + 4 * fields) : size;
    if (!gf_span_read(file, start, info, full_size, err))
        return false;

    const uint32_t used = gf_load_le(info + COLORS_USED, 4);
    const uint32_t colors = used == 0 && h->bits <= 8 ? 1u << h->bits : used;
    const uint64_t end = start + full_size;
    const int entry_size = h->core ? 3 : 4;
    if (h->pixels_at == 0)
        h->pixels_at = end + (uint64_t)colors * entry_size;
    if (h->pixels_at < end)
        return gf_fail(err, "damaged BMP: the pixels start inside the header");
    return h->bits > 8 ? read_masks(h, info, fields, err)
                       : read_palette(file, h, end, colors, entry_size, err);
}

bool gf_bmp_read_header(const gf_span *file, gf_bmp_header *h, gf_error *err)
{
    uint8_t front[GF_BMP_FILE_HEADER + 4], info[V5_HEADER] = {0};
    if (!gf_span_read(file, 0, front, sizeof front, err))
        return false;
    const bool bare = front[0] != 'B';
    const uint64_t start = bare ? 0 : GF_BMP_FILE_HEADER;
    const uint32_t size = gf_load_le(front + start, 4);
    const bool core = size == CORE_HEADER;
    if (!core && (size < SHORTEST_OS2_HEADER || size > V5_HEADER))
        return gf_fail(err, "damaged BMP: unknown header");
    if (!gf_span_read(file, start, info, size, err))
        return false;
    *h = (gf_bmp_header){
        .pixels_at = bare ? 0 : gf_load_le(front + 10, 4), .core = core, .bare = bare};
    read_geometry(h, info);
    const uint32_t compression = gf_load_le(info + COMPRESSION, 4);
    if (!check_coding(h->bits, compression, is_os2(size), err))
        return false;
    h->run_length = compression == RLE8 || compression == RLE4;
    if (memcmp(info + COLOR_SPACE, "DEBM", 4) == 0) { /* "embedded", backwards */
        h->profile_at = start + gf_load_le(info + PROFILE_AT, 4);
        h->profile_size = gf_load_le(info + PROFILE_SIZE, 4);
    }
    return read_colors(file, h, info, start, err);
}
