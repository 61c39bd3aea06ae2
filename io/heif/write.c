/* Writes AVIF. libheif codes the colours and the alpha apart, and compose.c makes one file of them.
 */
#include "io/fit.h"
#include "io/heif/compose.h"
#include "io/heif/heif.h"
#include "io/heif/planes.h"
#include "io/metadata/exif.h"
#include "io/png/chunks.h"
#include "io/png/metadata.h"

typedef struct avif_state {
    const gf_heif_module *module;
} avif_state;

static bool avif_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    (void)out;
    avif_state *s = writer->state;
    return (s->module = gf_heif_load_encoder(err)) != NULL;
}

typedef struct coded {
    gf_buffer config, data; /* the body of the av1C box, and the item's bytes */
} coded;

static bool copy_item(const gf_heif_container *c, const gf_heif_item *item, coded *to,
                      gf_error *err)
{
    const gf_cursor config = gf_heif_config(c, item);
    return gf_heif_load_item(c, item, SIZE_MAX, &to->data, err) &&
           gf_buffer_append(&to->config, config.data, config.size, err);
}

/* From a file of one image. */
static bool unwrap(const gf_buffer *file, coded *result, gf_error *err)
{
    gf_heif_container c;
    const bool ok = gf_heif_open(&c, &(gf_span){.size = file->size, .data = file->data}, err) &&
                    copy_item(&c, c.primary, result, err);
    gf_heif_close(&c);
    return ok;
}

static bool copy_pixels(const gf_span *file, gf_heif_coding *coding, coded *image, coded *alpha,
                        gf_error *err)
{
    gf_heif_container c;
    gf_heif_picture picture;
    bool ok = gf_heif_open(&c, file, err) &&
              gf_heif_find_picture(&c, c.primary, INT64_MAX, &picture, err);
    if (ok) {
        const gf_heif_item *item = gf_heif_alpha_of(&c, &picture);
        *coding = picture.coding;
        coding->colour = picture.colour;
        ok = copy_item(&c, c.primary, image, err) && (!item || copy_item(&c, item, alpha, err));
    }
    gf_heif_close(&c);
    return ok;
}

static gf_heif_coded view_of(const coded *c)
{
    return (gf_heif_coded){{c->config.data, c->config.size, false},
                           {c->data.data, c->data.size, false}};
}

/* Alpha loses nothing, as in WebP: errors in it would show as holes and haze. */
static bool code_planes(const gf_writer *writer, const gf_heif_coding *coding, bool is_alpha,
                        bool narrow, coded *result, gf_error *err)
{
    const gf_heif_module *module = ((const avif_state *)writer->state)->module;
    const gf_write_options *o = &writer->options;
    const gf_nclx none = {true, GF_NCLX_UNSPECIFIED, GF_NCLX_UNSPECIFIED, GF_NCLX_UNSPECIFIED,
                          true};
    const gf_av1_settings settings = {o->quality, o->threads, o->lossless || is_alpha,
                                      is_alpha ? none : coding->colour};
    gf_heif_planes planes = {writer->shape.width, writer->shape.height, coding->bits,
                             .chroma = is_alpha ? GF_HEIF_GRAY : coding->chroma};
    gf_buffer file = {0};
    bool ok = module->allocate(&planes, err);
    if (ok && is_alpha)
        gf_fill_alpha_plane(&planes, &writer->image);
    else if (ok)
        gf_fill_colour_planes(&planes, &writer->image, coding->colour.matrix, narrow);
    ok = ok && module->encode(&planes, &settings, gf_buffer_append, &file, err) &&
         unwrap(&file, result, err);
    module->release(&planes);
    gf_buffer_free(&file);
    return ok;
}

/* Codes say what they can, and then stand in for the profile that was made from them. */
static void choose_colour(const gf_writer *writer, gf_heif_parts *parts, bool *narrow)
{
    gf_metadata *m = &parts->metadata;
    const uint8_t *chunk = gf_png_find_chunk(&m->png_colour, "cICP");
    const bool stated =
        chunk && (m->origin == GF_PROFILE_FROM_CHUNKS || m->origin == GF_PROFILE_TONE_MAPS);
    gf_nclx *c = &parts->coding.colour;
    *c = (gf_nclx){true, GF_NCLX_BT709, GF_NCLX_SRGB, GF_NCLX_BT601, true};
    *narrow = stated && !chunk[GF_PNG_CHUNK_HEADER + 3];
    if (stated) {
        c->primaries = chunk[GF_PNG_CHUNK_HEADER];
        c->transfer = chunk[GF_PNG_CHUNK_HEADER + 1];
        m->icc.size = 0;
    } else if (m->icc.size) {
        c->primaries = c->transfer = GF_NCLX_UNSPECIFIED;
    }
    if (parts->coding.chroma != GF_HEIF_GRAY && writer->options.lossless)
        c->matrix = GF_NCLX_IDENTITY;
    else if (c->primaries == GF_NCLX_BT2020)
        c->matrix = GF_NCLX_BT2020;
}

static bool choose_coding(const gf_writer *writer, gf_heif_coding *coding, gf_error *err)
{
    const gf_write_options *o = &writer->options;
    const gf_shape shape = writer->shape;
    const bool ten =
        o->bits < 12 && ((const avif_state *)writer->state)->module->encodes_ten_bits();
    *coding = (gf_heif_coding){shape.width, shape.height,
                               .bits = shape.depth == GF_U8 ? 8
                                       : ten                ? 10
                                                            : 12};
    coding->chroma = gf_colors(shape.layout) == 1                     ? GF_HEIF_GRAY
                     : o->lossless || o->subsampling == GF_CHROMA_444 ? GF_HEIF_444
                     : o->subsampling == GF_CHROMA_422                ? GF_HEIF_422
                                                                      : GF_HEIF_420;
    if (!o->lossless || shape.depth == GF_U8 || gf_fits_in_bits(&writer->image, coding->bits))
        return true;
    coding->bits = 12;
    return gf_fits_in_bits(&writer->image, coding->bits) ||
           gf_fail(err, "it cannot be lossless, as AVIF stores at most 12 bits; add --quality");
}

static bool encode(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const gf_buffer *given = &writer->options.metadata.exif;
    gf_heif_parts parts = {GF_AV1, .metadata = writer->options.metadata};
    gf_buffer *exif =
        &parts.metadata.exif; /* a copy, since it is the only place for the resolution */
    *exif = (gf_buffer){0};
    if (!choose_coding(writer, &parts.coding, err))
        return false;
    bool narrow;
    choose_colour(writer, &parts, &narrow);
    coded image = {0}, alpha = {0};
    const gf_span *same = writer->options.same_pixels;
    bool ok = gf_buffer_append(exif, given->data, given->size, err) &&
              gf_exif_set_resolution(exif, parts.metadata.resolution, err) &&
              (same ? copy_pixels(same, &parts.coding, &image, &alpha, err)
                    : code_planes(writer, &parts.coding, false, narrow, &image, err) &&
                          (!gf_has_alpha(writer->shape.layout) ||
                           code_planes(writer, &parts.coding, true, false, &alpha, err)));
    parts.image = view_of(&image);
    parts.alpha = view_of(&alpha);
    ok = ok && gf_heif_compose(&parts, out, err);
    gf_buffer *const buffers[] = {exif, &image.config, &image.data, &alpha.config, &alpha.data};
    for (int i = 0; i < GF_COUNT(buffers); i++)
        gf_buffer_free(buffers[i]);
    return ok;
}

static bool avif_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    return gf_encode_to_fit(writer, encode, out, err);
}

const gf_encoder gf_avif_encoder = {
    .state_size = sizeof(avif_state),
    .stores = GF_USUAL_METADATA,
    .begin = avif_begin,
    .end = avif_end,
};
