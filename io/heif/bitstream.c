#include "io/heif/bitstream.h"

#include "io/bytes.h"

typedef struct bit_reader {
    gf_cursor bytes;
    bool escaped; /* a 3 after two zeros is not data */
    int zeros, byte, left;
} bit_reader;

static uint32_t take(bit_reader *r, int count)
{
    uint64_t value = 0;
    while (count-- > 0) {
        if (r->left == 0) {
            r->byte = (int)gf_take_number(&r->bytes, 1);
            if (r->escaped && r->zeros >= 2 && r->byte == 3) {
                r->byte = (int)gf_take_number(&r->bytes, 1);
                r->zeros = 0;
            }
            r->zeros = r->byte == 0 ? r->zeros + 1 : 0;
            r->left = 8;
        }
        value = (uint32_t)value * 2ULL + (r->byte >> --r->left & 1);
    }
    return (uint32_t)value;
}

/* Exp-Golomb. */
static int64_t take_golomb(bit_reader *r)
{
    int zeros = 0;
    while (zeros < 32 && !take(r, 1))
        zeros++;
    return ((int64_t)1 << zeros) - 1 + take(r, zeros);
}

/* ITU-T H.265, 7.3.3. */
static void skip_profile_tier_level(bit_reader *r, int sub_layers)
{
    enum { PROFILE_BITS = 88, LEVEL_BITS = 8 };
    take(r, PROFILE_BITS + LEVEL_BITS);
    int bits = sub_layers > 0 ? 2 * (8 - sub_layers) : 0;
    for (int i = 0; i < sub_layers; i++) {
        bits += take(r, 1) ? PROFILE_BITS : 0;
        bits += take(r, 1) ? LEVEL_BITS : 0;
    }
    take(r, bits);
}

/* 7.3.2.2. */
static bool parse_sps(gf_cursor unit, gf_heif_coding *coding)
{
    enum { MAX_CROP = 128 };
    bit_reader r = {unit, .escaped = true};
    take(&r, 16 + 4); /* the unit's header, and the video parameter set's number */
    skip_profile_tier_level(&r, (int)take(&r, 4) >> 1);
    take_golomb(&r);
    const int64_t chroma = take_golomb(&r);
    take(&r, chroma == GF_HEIF_444);
    coding->width = take_golomb(&r);
    coding->height = take_golomb(&r);
    int64_t crop[2] = {0};
    for (int i = 0, sides = take(&r, 1) ? 4 : 0; i < sides; i++)
        crop[i / 2] += take_golomb(&r);
    coding->width -= crop[0] << (chroma == GF_HEIF_420 || chroma == GF_HEIF_422);
    coding->height -= crop[1] << (chroma == GF_HEIF_420);
    const int64_t bits = 8 + take_golomb(&r);
    coding->bits = (int)GF_MIN(bits, 16);
    coding->chroma = (gf_heif_chroma)(chroma & 3);
    return !r.bytes.overrun && chroma <= GF_HEIF_444 && bits <= 16 && crop[0] <= MAX_CROP &&
           crop[1] <= MAX_CROP;
}

bool gf_parse_hevc_header(gf_cursor hvcc, gf_heif_coding *coding)
{
    enum { FIXED_BYTES = 22, SPS = 33 };
    *coding = (gf_heif_coding){0};
    gf_take_bytes(&hvcc, FIXED_BYTES);
    for (uint64_t arrays = gf_take_number(&hvcc, 1); arrays > 0; arrays--) {
        const uint64_t type = gf_take_number(&hvcc, 1) & 0x3F;
        for (uint64_t units = gf_take_number(&hvcc, 2); units > 0 && !hvcc.overrun; units--) {
            const gf_cursor unit = gf_take_bytes(&hvcc, gf_take_number(&hvcc, 2));
            if (type == SPS)
                return parse_sps(unit, coding);
        }
    }
    return false;
}

/* AV1's specification, 5.5.1, up to the size. */
static void skip_operating_points(bit_reader *r)
{
    int delay_bits = 0;
    if (take(r, 1)) { /* timing_info() */
        take(r, 64);
        if (take(r, 1))
            take_golomb(r);
        if (take(r, 1)) { /* decoder_model_info() */
            delay_bits = (int)take(r, 5) + 1;
            take(r, 32 + 5 + 5);
        }
    }
    const bool display_delays = take(r, 1);
    for (uint32_t points = take(r, 5) + 1; points > 0; points--) {
        take(r, 12);
        take(r, take(r, 5) > 7); /* the level, and a high one's tier */
        if (delay_bits && take(r, 1))
            take(r, 2 * delay_bits + 1);
        if (display_delays && take(r, 1))
            take(r, 4);
    }
}

/* What the layout of a frame's header depends on. */
typedef struct av1_tools {
    bool reduced, large_blocks, superres;
} av1_tools;

/* From the size to the colours. */
static void parse_coding_tools(bit_reader *r, av1_tools *tools)
{
    const bool reduced = tools->reduced;
    if (!reduced && take(r, 1))
        take(r, 4 + 3); /* frames' numbers */
    tools->large_blocks = take(r, 3) >> 2;
    if (!reduced) {
        take(r, 4);
        const bool order_hints = take(r, 1);
        take(r, 2 * order_hints);
        const bool screen_tools = take(r, 1) ? true : take(r, 1);
        if (screen_tools && !take(r, 1))
            take(r, 1);
        take(r, 3 * order_hints);
    }
    tools->superres = take(r, 3) >> 2;
}

/* 5.5.2. */
static void parse_color_config(bit_reader *r, uint32_t profile, gf_heif_coding *coding)
{
    coding->bits = !take(r, 1) ? 8 : profile == 2 && take(r, 1) ? 12 : 10;
    const bool gray = profile != 1 && take(r, 1);
    gf_nclx *c = &coding->colour;
    const uint32_t codes = take(r, 1) ? take(r, 24) : 0x010101 * GF_NCLX_UNSPECIFIED;
    *c = (gf_nclx){true, (int)codes >> 16, (int)codes >> 8 & 0xFF, (int)codes & 0xFF, true};
    const bool srgb = !gray && c->primaries == GF_NCLX_BT709 && c->transfer == GF_NCLX_SRGB &&
                      c->matrix == GF_NCLX_IDENTITY;
    c->full_range = srgb || take(r, 1);
    coding->chroma = gray                   ? GF_HEIF_GRAY
                     : srgb || profile == 1 ? GF_HEIF_444
                     : profile == 0         ? GF_HEIF_420
                                            : GF_HEIF_422;
    if (coding->chroma == GF_HEIF_422 && coding->bits == 12)
        coding->chroma = !take(r, 1) ? GF_HEIF_444 : take(r, 1) ? GF_HEIF_420 : GF_HEIF_422;
}

static bool parse_sequence_header(gf_cursor unit, gf_heif_coding *coding, av1_tools *tools)
{
    bit_reader r = {.bytes = unit};
    const uint32_t profile = take(&r, 3);
    tools->reduced = take(&r, 2) & 1;
    if (tools->reduced)
        take(&r, 5);
    else
        skip_operating_points(&r);
    const int width_bits = (int)take(&r, 4) + 1, height_bits = (int)take(&r, 4) + 1;
    coding->width = take(&r, width_bits) + 1;
    coding->height = take(&r, height_bits) + 1;
    parse_coding_tools(&r, tools);
    parse_color_config(&r, profile, coding);
    return !r.bytes.overrun && profile <= 2;
}

static int ceil_log2(int64_t value)
{
    return gf_bit_width((uint32_t)value - 1);
}

static int take_tiles_log2(bit_reader *r, int least, int64_t blocks)
{
    while (least < ceil_log2(GF_MIN(blocks, 64)) && take(r, 1))
        least++;
    return least;
}

/* 5.9.2, for a reduced header with uniform tiles: whether base_q_idx is 0. */
static bool is_unquantised(gf_cursor frame, const gf_heif_coding *coding, av1_tools tools)
{
    enum { MAX_TILE_WIDTH = 4096, MAX_TILE_AREA = 4096 * 2304 };
    bit_reader r = {.bytes = frame};
    const bool screen_tools = take(&r, 2) & 1;
    take(&r, screen_tools);
    if (!tools.reduced || take(&r, tools.superres))
        return false;
    take(&r, (take(&r, 1) ? 32 : 0) + screen_tools);
    const int side = tools.large_blocks ? 128 : 64;
    const int64_t across = GF_DIV_UP(coding->width, side), down = GF_DIV_UP(coding->height, side);
    if (!take(&r, 1))
        return false;
    const int columns =
        take_tiles_log2(&r, ceil_log2(GF_DIV_UP(across * side, MAX_TILE_WIDTH)), across);
    const int least = ceil_log2(GF_DIV_UP(across * down * side * side, MAX_TILE_AREA)) - columns;
    const int tiles = columns + take_tiles_log2(&r, GF_MAX(least, 0), down);
    take(&r, tiles > 0 ? tiles + 2 : 0);
    return take(&r, 8) == 0 && !r.bytes.overrun;
}

static uint64_t take_leb128(gf_cursor *from)
{
    uint64_t value = 0, byte = 0x80;
    for (int i = 0; i < 8 && byte & 0x80; i++) {
        byte = gf_take_number(from, 1);
        value |= (byte & 0x7F) << 7 * i;
    }
    return value;
}

bool gf_parse_av1_header(gf_cursor units, gf_heif_coding *coding)
{
    enum { HAS_SIZE = 2, HAS_EXTENSION = 4, SEQUENCE_HEADER = 1, FRAME_HEADER = 3, FRAME = 6 };
    av1_tools tools = {0};
    bool found = false;
    *coding = (gf_heif_coding){0};
    while (units.size > 0) {
        const uint64_t header = gf_take_number(&units, 1), type = header >> 3 & 15;
        gf_take_bytes(&units, header & HAS_EXTENSION ? 1 : 0);
        const uint64_t size = header & HAS_SIZE ? take_leb128(&units) : units.size;
        const gf_cursor unit = gf_take_bytes(&units, GF_MIN(size, units.size));
        if (type == SEQUENCE_HEADER && !(found = parse_sequence_header(unit, coding, &tools)))
            break;
        if (found && (type == FRAME_HEADER || type == FRAME)) {
            coding->unquantised = is_unquantised(unit, coding, tools);
            break;
        }
    }
    return found;
}
