#include "engine/chain/second.h"

#include <stdatomic.h>

#include "io/colour/converter.h"
#include "io/colour/stated.h"

enum { BAND_ROWS = 16, MOST_VARIANT_BYTES = 64 << 20 };

typedef struct variant {
    gf_view copy; /* without data if the original serves */
    uint64_t id;
} variant;

typedef struct conversion {
    const gf_second_colours *colours;
    const gf_step *step;
    gf_first_colours first;
    gf_pool *pool;
    gf_converter *converter;
    const gf_view *to;
} conversion;

static uint64_t new_id(void)
{
    static atomic_ullong last;
    return ++last;
}

gf_second_colours *gf_second_colours_create(gf_error *err)
{
    gf_second_colours *colours = gf_alloc_zero(sizeof *colours, err);
    if (colours) {
        colours->id = new_id();
        gf_lru_init(&colours->variants, MOST_VARIANT_BYTES);
    }
    return colours;
}

void gf_second_colours_destroy(gf_second_colours *colours)
{
    if (!colours)
        return;
    gf_lru_destroy(&colours->variants);
    gf_buffer_free(&colours->profile);
    free(colours);
}

static bool convert_band(void *arg, int item, int worker, gf_error *err)
{
    (void)worker, (void)err;
    const conversion *c = arg;
    const int top = item * BAND_ROWS;
    const gf_view band = gf_band(c->step->with, top, GF_MIN(top + BAND_ROWS, c->to->bottom));
    gf_convert_rows(c->converter, c->to, &band);
    return true;
}

/* The primaries of linear light count as a profile. Between floats, only stated ones do. */
static bool open_converter(conversion *c, gf_error *err)
{
    const gf_second_colours *second = c->colours;
    const gf_first_colours *first = &c->first;
    const bool stated = first->light != GF_LIGHT_UNSTATED && second->light != GF_LIGHT_UNSTATED;
    const bool from_linear = stated && second->light == GF_LIGHT_LINEAR;
    const bool to_linear = stated && first->light == GF_LIGHT_LINEAR;
    if (from_linear && to_linear && !gf_primaries_differ(&first->primaries, &second->primaries))
        return true;
    const gf_shape in = c->step->with->shape;
    const int colors = gf_colors(in.layout);
    gf_buffer from = {0}, to = {0};
    const bool ok =
        (!from_linear || gf_profile_of_primaries(&from, &second->primaries, true, colors, err)) &&
        (!to_linear || gf_profile_of_primaries(&to, &first->primaries, true, colors, err)) &&
        gf_converter_open(&c->converter, from_linear ? &from : &second->profile,
                          to_linear ? &to : first->icc, in, c->step->with_shape.depth, err);
    gf_buffer_free(&from);
    gf_buffer_free(&to);
    return ok;
}

static bool make_variant(gf_lru_request *request, void *value, gf_error *err)
{
    conversion *c = request->arg;
    variant *v = value;
    gf_shape shape = c->step->with->shape;
    shape.depth = c->step->with_shape.depth;
    c->to = &v->copy;
    const bool ok =
        open_converter(c, err) &&
        (!c->converter || (gf_image_alloc(&v->copy, shape, err) &&
                           gf_pool_run(c->pool, GF_DIV_UP(shape.height, BAND_ROWS),
                                       gf_pool_threads(c->pool), convert_band, c, err)));
    v->id = c->converter ? new_id() : c->colours->id;
    request->bytes = c->first.icc->size + (size_t)v->copy.stride * v->copy.bottom;
    gf_converter_close(c->converter);
    return ok;
}

static void destroy_variant(void *value)
{
    gf_image_free(&((variant *)value)->copy);
}

void *gf_second_in_profile(gf_second_colours *colours, gf_step *step, gf_first_colours first,
                           gf_pool *pool, gf_error *err)
{
    const struct {
        int light, depth;
        gf_chromaticities primaries;
    } key = {first.light, step->with_shape.depth, first.primaries};
    conversion c = {colours, step, first, .pool = pool};
    gf_lru_request request = {&key,
                              first.icc->data,
                              sizeof key,
                              first.icc->size,
                              sizeof(variant),
                              .make = make_variant,
                              .destroy = destroy_variant,
                              .arg = &c};
    variant *v = gf_lru_acquire(&colours->variants, &request, err);
    if (v) {
        step->with = v->copy.data ? &v->copy : step->with;
        step->with_id = v->id;
    }
    return v;
}
