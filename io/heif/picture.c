#include "io/heif/picture.h"

#include <inttypes.h>
#include <math.h>

#include "io/decoder.h"

enum { MAX_DERIVATIONS = 8, MAX_TILE_SIDE = 32767, MAX_PADDING = 128, FULL_BOX_BYTES = 4 };

const gf_heif_item *gf_heif_next_image(const gf_heif_container *c, const gf_heif_item *previous)
{
    if (!previous)
        return c->primary;
    for (const gf_heif_item *item = previous == c->primary ? c->items : previous + 1;
         item < c->items + c->item_count; item++)
        if (item != c->primary && !item->hidden && !item->source && !item->role.text[0] &&
            gf_fourcc_in(item->type, "hvc1 av01 grid iden"))
            return item;
    return NULL;
}

bool gf_heif_is_alpha(const gf_heif_container *c, const gf_heif_item *item)
{
    gf_cursor auxc = gf_heif_property(c, item, "auxC");
    gf_take_bytes(&auxc, FULL_BOX_BYTES);
    const gf_cursor kind = gf_take_string(&auxc);
    return gf_cursor_is(kind, "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha") ||
           gf_cursor_is(kind, "urn:mpeg:hevc:2015:auxid:1");
}

const gf_heif_item *gf_heif_alpha_of(const gf_heif_container *c, const gf_heif_picture *picture)
{
    for (const gf_heif_item *item = c->items; item < c->items + c->item_count; item++)
        if ((gf_heif_belongs_to(item, "auxl", picture->item) ||
             gf_heif_belongs_to(item, "auxl", picture->base)) &&
            gf_heif_is_alpha(c, item))
            return item;
    return NULL;
}

bool gf_heif_is_lossless(const gf_heif_picture *p)
{
    if (p->coding.chroma == GF_HEIF_GRAY)
        return p->coding.unquantised;
    return p->codec == GF_AV1 && p->colour.matrix == GF_NCLX_IDENTITY;
}

int gf_heif_orientation(const gf_heif_picture *p)
{
    return 1 + 4 * p->transposed + (p->mirror_y ? 3 - p->mirror_x : p->mirror_x);
}

gf_cursor gf_heif_config(const gf_heif_container *c, const gf_heif_item *tile)
{
    return gf_heif_property(c, tile, "hvcC av1C");
}

const gf_heif_item *gf_heif_tile(const gf_heif_container *c, const gf_heif_picture *p, int index,
                                 gf_error *err)
{
    const gf_heif_item *tile =
        gf_fourcc_in(p->base->type, "grid") ? gf_heif_listed(c, p->base->sources, index) : p->base;
    if (tile && gf_fourcc_in(tile->type, "hvc1 av01"))
        return tile;
    if (tile)
        gf_error_set(err, "HEIF images of type '%s' cannot be read", tile->type.text);
    else
        (void)gf_fail_heif(err, "tile %d of its grid is missing", index);
    return NULL;
}

static bool parse_header(gf_heif_codec codec, gf_cursor config, gf_cursor data,
                         gf_heif_coding *coding, gf_error *err)
{
    enum { AV1C_FIELDS = 4 };
    if (codec == GF_HEVC)
        return gf_parse_hevc_header(config, coding) ||
               gf_fail_heif(err, "an image has no usable HEVC header");
    gf_take_bytes(&config, AV1C_FIELDS);
    return gf_parse_av1_header(data, coding) || gf_parse_av1_header(config, coding) ||
           gf_fail_heif(err, "an image has no usable AV1 header");
}

bool gf_heif_check_tile(const gf_heif_picture *p, gf_cursor config, gf_cursor data, gf_error *err)
{
    gf_heif_coding coding;
    return parse_header(p->codec, config, data, &coding, err) &&
           ((coding.width == p->coding.width && coding.height == p->coding.height &&
             coding.bits == p->coding.bits && coding.chroma == p->coding.chroma) ||
            gf_fail_heif(err, "its tiles differ in size or coding"));
}

static bool read_coding(const gf_heif_container *c, const gf_heif_item *tile, gf_heif_picture *p,
                        gf_error *err)
{
    enum { HEAD_BYTES = 4096 };
    gf_buffer head = {0};
    p->codec = gf_fourcc_in(tile->type, "av01") ? GF_AV1 : GF_HEVC;
    const bool ok = gf_heif_load_item(c, tile, HEAD_BYTES, &head, err) &&
                    parse_header(p->codec, gf_heif_config(c, tile),
                                 (gf_cursor){head.data, head.size, false}, &p->coding, err);
    gf_buffer_free(&head);
    return ok;
}

/* Some versions of libheif wrote the size that a turned image is shown at. */
static bool find_tile_size(gf_cursor ispe, int64_t max_pixels, gf_heif_picture *p, gf_error *err)
{
    const gf_heif_coding *coded = &p->coding;
    gf_take_bytes(&ispe, FULL_BOX_BYTES);
    int64_t width = (int64_t)gf_take_number(&ispe, 4), height = (int64_t)gf_take_number(&ispe, 4);
    if (ispe.overrun || (width == coded->height && height == coded->width)) {
        width = coded->width;
        height = coded->height;
    }
    if (!gf_check_size(width, height, max_pixels, err))
        return false;
    if (width > coded->width || coded->width > width + MAX_PADDING || height > coded->height ||
        coded->height > height + MAX_PADDING)
        return gf_fail_heif(
            err, "it claims %" PRId64 "x%" PRId64 " pixels, and codes %" PRId64 "x%" PRId64, width,
            height, coded->width, coded->height);
    if (GF_MAX(coded->width, coded->height) > MAX_TILE_SIDE)
        return gf_fail(err, "a coded image's side is over the limit of %d", MAX_TILE_SIDE);
    p->width = p->tile_width = (int)width;
    p->height = p->tile_height = (int)height;
    return true;
}

static bool lay_out_grid(gf_cursor grid, gf_heif_picture *p, gf_error *err)
{
    const int side_bytes = gf_take_number(&grid, 2) & 1 ? 4 : 2;
    p->rows = (int)gf_take_number(&grid, 1) + 1;
    p->columns = (int)gf_take_number(&grid, 1) + 1;
    const uint64_t width = gf_take_number(&grid, side_bytes);
    const uint64_t height = gf_take_number(&grid, side_bytes);
    if (GF_DIV_UP(width, p->tile_width) != (uint64_t)p->columns ||
        GF_DIV_UP(height, p->tile_height) != (uint64_t)p->rows)
        return gf_fail_heif(err, "its tiles do not make up %" PRIu64 "x%" PRIu64 " pixels", width,
                            height);
    p->width = (int)width;
    p->height = (int)height;
    return true;
}

static bool read_grid(const gf_heif_container *c, gf_heif_picture *p, gf_error *err)
{
    enum { GRID_BYTES = 12 };
    gf_buffer grid = {0};
    const bool ok = gf_heif_load_item(c, p->base, GRID_BYTES, &grid, err) &&
                    lay_out_grid((gf_cursor){grid.data, grid.size, false}, p, err);
    gf_buffer_free(&grid);
    return ok;
}

static double take_fraction(gf_cursor *from)
{
    const double numerator = (int32_t)gf_take_number(from, 4);
    return numerator / (double)gf_take_number(from, 4);
}

/* `offset` is of the centre of what is kept, along the axis as it is shown by now. */
static bool crop_axis(int *start, int *size, bool mirrored, double kept, double offset)
{
    const double first = floor(offset + (*size - kept) / 2), end = first + round(kept);
    if (!(end > first && first < *size && end > 0))
        return false;
    const int from = (int)fmax(first, 0), to = (int)fmin(end, *size);
    *start += mirrored ? *size - to : from;
    *size = to - from;
    return true;
}

static bool crop(gf_heif_picture *p, gf_cursor clap)
{
    const double width = take_fraction(&clap), height = take_fraction(&clap);
    const double x = take_fraction(&clap), y = take_fraction(&clap);
    if (p->transposed)
        return crop_axis(&p->top, &p->height, p->mirror_x, width, x) &&
               crop_axis(&p->left, &p->width, p->mirror_y, height, y);
    return crop_axis(&p->left, &p->width, p->mirror_x, width, x) &&
           crop_axis(&p->top, &p->height, p->mirror_y, height, y);
}

static void turn_anticlockwise(gf_heif_picture *p, uint64_t quarters)
{
    for (; quarters > 0; quarters--) {
        const bool mirror_x = p->mirror_x;
        p->transposed = !p->transposed;
        p->mirror_x = p->mirror_y;
        p->mirror_y = !mirror_x;
    }
}

static void take_colour(gf_heif_picture *p, gf_cursor colr)
{
    const gf_fourcc kind = gf_take_fourcc(&colr);
    if (gf_fourcc_in(kind, "prof rICC")) {
        p->icc = colr;
    } else if (gf_fourcc_in(kind, "nclx") && colr.size >= 7) {
        p->colour.present = true;
        p->colour.primaries = (int)gf_take_number(&colr, 2);
        p->colour.transfer = (int)gf_take_number(&colr, 2);
        p->colour.matrix = (int)gf_take_number(&colr, 2);
        p->colour.full_range = gf_take_number(&colr, 1) >> 7;
    }
}

/* Of a tile, only the colours count. */
static bool apply_properties(const gf_heif_container *c, const gf_heif_item *item, bool is_tile,
                             gf_heif_picture *p, gf_error *err)
{
    static const char harmless[] = "hvcC av1C ispe pixi colr auxC pasp clli mdcv a1op a1lx lsel";
    gf_heif_list list = item->properties;
    bool essential;
    for (const gf_box *box; (box = gf_heif_next_property(c, &list, &essential));) {
        gf_cursor body = box->body;
        if (gf_fourcc_in(box->type, "colr"))
            take_colour(p, body);
        else if (is_tile)
            continue;
        else if (gf_fourcc_in(box->type, "irot"))
            turn_anticlockwise(p, gf_take_number(&body, 1) & 3);
        else if (gf_fourcc_in(box->type, "imir"))
            *(gf_take_number(&body, 1) & 1 ? &p->mirror_x : &p->mirror_y) ^= true;
        else if (gf_fourcc_in(box->type, "clap") && !crop(p, body))
            return gf_fail_heif(err, "its crop leaves nothing");
        else if (essential && !gf_fourcc_in(box->type, "clap") &&
                 !gf_fourcc_in(box->type, harmless))
            return gf_fail(err, "HEIF images with the property '%s' cannot be read",
                           box->type.text);
    }
    return true;
}

static bool find_base(const gf_heif_container *c, int64_t max_pixels, gf_heif_picture *p,
                      gf_error *err)
{
    const gf_heif_item *tile = gf_heif_tile(c, p, 0, err);
    if (!tile || !read_coding(c, tile, p, err) ||
        !find_tile_size(gf_heif_property(c, tile, "ispe"), max_pixels, p, err))
        return false;
    p->colour = p->coding.colour;
    return (tile == p->base || (read_grid(c, p, err) && apply_properties(c, tile, true, p, err))) &&
           gf_check_size(p->width, p->height, max_pixels, err) &&
           gf_check_canvas(GF_MAX(p->width, p->tile_width), GF_MAX(p->height, p->tile_height),
                           c->file.size, err);
}

bool gf_heif_find_picture(const gf_heif_container *c, const gf_heif_item *item, int64_t max_pixels,
                          gf_heif_picture *p, gf_error *err)
{
    const gf_heif_item *chain[MAX_DERIVATIONS] = {item};
    int last = 0;
    for (; gf_fourcc_in(chain[last]->type, "iden"); last++)
        if (last + 1 == MAX_DERIVATIONS ||
            !(chain[last + 1] = gf_heif_listed(c, chain[last]->sources, 0)))
            return gf_fail_heif(err, "a derived image has no source");
    *p = (gf_heif_picture){item, chain[last], .columns = 1, .rows = 1};
    bool ok = find_base(c, max_pixels, p, err);
    for (; ok && last >= 0; last--)
        ok = apply_properties(c, chain[last], false, p, err);
    return ok;
}
