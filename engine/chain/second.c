#include "engine/chain/second.h"

#include <string.h>

#include "io/colour/converter.h"
#include "io/colour/stated.h"

enum { BAND_ROWS = 16 };

typedef struct gf_variant {
    struct gf_variant *next;
    gf_buffer profile;
    gf_light light;
    gf_depth depth;
    gf_view copy; /* without data if the original serves */
} variant;

gf_second_colours *gf_second_colours_create(gf_error *err)
{
    gf_second_colours *colours = gf_alloc_zero(sizeof *colours, err);
    if (colours)
        pthread_mutex_init(&colours->lock, NULL);
    return colours;
}

static void discard(variant *r)
{
    gf_buffer_free(&r->profile);
    gf_image_free(&r->copy);
    free(r);
}

void gf_second_colours_destroy(gf_second_colours *colours)
{
    if (!colours)
        return;
    for (variant *r = colours->variants, *next; r; r = next) {
        next = r->next;
        discard(r);
    }
    pthread_mutex_destroy(&colours->lock);
    gf_buffer_free(&colours->profile);
    free(colours);
}

typedef struct conversion {
    gf_converter *converter;
    const gf_view *to, *from;
} conversion;

static bool convert_band(void *arg, int item, int worker, gf_error *err)
{
    (void)worker;
    (void)err;
    const conversion *c = arg;
    const int top = item * BAND_ROWS;
    const gf_view band = gf_band(c->from, top, GF_MIN(top + BAND_ROWS, c->from->bottom));
    gf_convert_rows(c->converter, c->to, &band);
    return true;
}

/* Between a linear format and an integer one, the linear side counts as a profile. */
static bool open_converter(conversion *c, const gf_second_colours *colours, const variant *r,
                           gf_error *err)
{
    const bool from_linear = colours->light == GF_LIGHT_LINEAR && r->light == GF_LIGHT_ENCODED;
    const bool to_linear = colours->light == GF_LIGHT_ENCODED && r->light == GF_LIGHT_LINEAR;
    const gf_shape in = c->from->shape;
    gf_buffer linear = {0};
    const bool ok = (!(from_linear || to_linear) ||
                     gf_profile_of_primaries(&linear, NULL, true, gf_colors(in.layout), err)) &&
                    gf_converter_open(&c->converter, from_linear ? &linear : &colours->profile,
                                      to_linear ? &linear : &r->profile, in, r->depth, err);
    gf_buffer_free(&linear);
    return ok;
}

static bool convert(variant *r, const gf_second_colours *colours, const gf_view *image,
                    gf_pool *pool, gf_error *err)
{
    gf_shape shape = image->shape;
    shape.depth = r->depth;
    conversion c = {.to = &r->copy, .from = image};
    const bool ok = open_converter(&c, colours, r, err) &&
                    (!c.converter || (gf_image_alloc(&r->copy, shape, err) &&
                                      gf_pool_run(pool, GF_DIV_UP(shape.height, BAND_ROWS),
                                                  gf_pool_threads(pool), convert_band, &c, err)));
    gf_converter_close(c.converter);
    return ok;
}

static variant *add(gf_second_colours *colours, const gf_view *image, const gf_buffer *icc,
                    gf_light light, gf_depth depth, gf_pool *pool, gf_error *err)
{
    variant *r = gf_alloc_zero(sizeof *r, err);
    if (!r)
        return NULL;
    *r = (variant){.next = colours->variants, .light = light, .depth = depth};
    if (gf_buffer_append(&r->profile, icc->data, icc->size, err) &&
        convert(r, colours, image, pool, err))
        return colours->variants = r;
    discard(r);
    return NULL;
}

static bool serves(const variant *r, const gf_buffer *icc, gf_light light, gf_depth depth)
{
    return r->depth == depth && r->light == light && r->profile.size == icc->size &&
           (icc->size == 0 || memcmp(r->profile.data, icc->data, icc->size) == 0);
}

const gf_view *gf_second_in_profile(gf_second_colours *colours, const gf_view *image,
                                    const gf_buffer *icc, gf_light light, gf_depth depth,
                                    gf_pool *pool, gf_error *err)
{
    pthread_mutex_lock(&colours->lock);
    const variant *r = colours->variants;
    while (r && !serves(r, icc, light, depth))
        r = r->next;
    if (!r)
        r = add(colours, image, icc, light, depth, pool, err);
    pthread_mutex_unlock(&colours->lock);
    return !r ? NULL : r->copy.data ? &r->copy : image;
}
