#include "core/pixel.h"
#include "io/heif/heif.h"
#include "io/heif/tiles.h"

typedef struct heif_state {
    gf_heif_container container;
    gf_heif_picture picture, alpha; /* the latter's item is NULL if there is none */
    gf_heif_tiles *colour_tiles, *alpha_tiles;
} heif_state;

/* libheif decodes only the still image that a sequence has for its first frame. */
static bool find_frame(gf_reader *reader, const gf_heif_item **found, gf_error *err)
{
    const gf_heif_container *c = &((heif_state *)reader->state)->container;
    const int wanted = reader->options.frame;
    int count = 0;
    *found = NULL;
    for (const gf_heif_item *item = NULL; (item = gf_heif_next_image(c, item)); count++)
        *found = count == wanted ? item : *found;
    reader->info.frames = GF_MAX(count, c->sequence_frames);
    if (wanted >= reader->info.frames) /* the reader refuses it */
        *found = c->primary;
    return *found ||
           gf_fail(err,
                   "only the first frame of a HEIF or AVIF sequence can be read; add --frame 0");
}

/* Alpha is turned as the colours are, whether or not it says so too. */
static bool find_alpha(heif_state *s, int64_t max_pixels, gf_error *err)
{
    const gf_heif_picture *p = &s->picture;
    const gf_heif_item *item = gf_heif_alpha_of(&s->container, p);
    gf_heif_picture *a = &s->alpha;
    if (!item)
        return true;
    if (!gf_heif_find_picture(&s->container, item, max_pixels, a, err))
        return false;
    if (a->width == p->width && a->height == p->height)
        return true;
    const bool cropped_alike = gf_heif_property(&s->container, p->item, "clap").data &&
                               a->width >= p->left + p->width && a->height >= p->top + p->height &&
                               a->left == 0 && a->top == 0;
    a->left = p->left;
    a->top = p->top;
    a->width = p->width;
    a->height = p->height;
    return cropped_alike || gf_fail(err, "HEIF images whose alpha has another size cannot be read");
}

/* libheif would take the others for BT.601. */
static bool check_matrix(const gf_heif_picture *p, gf_error *err)
{
    enum { YCGCO = 8, FROM_PRIMARIES = 12 };
    const int matrix = p->colour.matrix;
    return p->coding.chroma == GF_HEIF_GRAY || matrix < YCGCO || matrix == GF_NCLX_BT2020 ||
           matrix == FROM_PRIMARIES ||
           (matrix == YCGCO && p->coding.bits == 8 && p->colour.full_range) ||
           gf_fail(err, "HEIF images with matrix coefficients %d cannot be read", matrix);
}

static bool describe(gf_reader *reader, gf_error *err)
{
    const heif_state *s = reader->state;
    const gf_heif_picture *p = &s->picture;
    gf_file_info *info = &reader->info;
    const gf_layout layout =
        gf_layout_of(p->coding.chroma == GF_HEIF_GRAY ? 1 : 3, s->alpha.item != NULL, false);
    const gf_depth depth = GF_MAX(p->coding.bits, s->alpha.coding.bits) > 8 ? GF_U16 : GF_U8;
    /* The brand may be one that both have. */
    reader->format = gf_format_of_extension(p->codec == GF_AV1 ? ".avif" : ".heic");
    info->format = reader->format->name;
    info->codec = "libheif";
    info->orientation = gf_heif_orientation(p);
    info->lossless_webp = gf_heif_is_lossless(p) && depth == GF_U8; /* it can stay so */
    reader->concurrent = true;
    return gf_reader_set_shape(reader, p->width, p->height, layout, depth, err) &&
           gf_heif_read_metadata(&s->container, p, &info->metadata, err);
}

static bool open_tiles(heif_state *s, int threads, gf_error *err)
{
    return check_matrix(&s->picture, err) &&
           (s->colour_tiles =
                gf_heif_tiles_open(&s->container, &s->picture, false, threads, err)) &&
           (!s->alpha.item ||
            (s->alpha_tiles = gf_heif_tiles_open(&s->container, &s->alpha, true, threads, err)));
}

static bool heif_open(gf_reader *reader, gf_error *err)
{
    heif_state *s = reader->state;
    const gf_read_options *options = &reader->options;
    const gf_heif_item *item;
    return gf_reader_hold(reader, err) && gf_heif_open(&s->container, &reader->whole, err) &&
           find_frame(reader, &item, err) &&
           gf_heif_find_picture(&s->container, item, options->max_pixels, &s->picture, err) &&
           find_alpha(s, options->max_pixels, err) && describe(reader, err) &&
           (options->header_only || open_tiles(s, GF_MAX(options->threads, 1), err));
}

static void divide_by_alpha(const gf_view *band)
{
    const gf_depth depth = band->shape.depth;
    const int colors = gf_colors(band->shape.layout), samples = gf_row_samples(band->shape);
    const uint32_t white = depth == GF_U8 ? UINT8_MAX : UINT16_MAX;
    for (int y = band->top; y < band->bottom; y++) {
        uint8_t *row = gf_row(band, y);
        for (int i = 0; i < samples; i += colors + 1) {
            const uint32_t alpha = gf_load(row, i + colors, depth);
            for (int c = 0; c < colors && alpha > 0; c++)
                gf_store(row, i + c, depth,
                         GF_MIN((gf_load(row, i + c, depth) * white + alpha / 2) / alpha, white));
        }
    }
}

static bool heif_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    const heif_state *s = reader->state;
    if (!gf_heif_tiles_read(s->colour_tiles, band, err) ||
        (s->alpha_tiles && !gf_heif_tiles_read(s->alpha_tiles, band, err)))
        return false;
    if (s->alpha_tiles && (s->picture.item->premultiplied || s->picture.base->premultiplied))
        divide_by_alpha(band);
    return true;
}

static void heif_close(gf_reader *reader)
{
    heif_state *s = reader->state;
    gf_heif_tiles_close(s->colour_tiles);
    gf_heif_tiles_close(s->alpha_tiles);
    gf_heif_close(&s->container);
}

const gf_decoder gf_heif_decoder = {
    .state_size = sizeof(heif_state),
    .open = heif_open,
    .read = heif_read,
    .close = heif_close,
    .list_contents = gf_heif_contents,
};
