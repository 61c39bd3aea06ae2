#include "io/colour/converter.h"

#include <errno.h>

#include "core/pixel.h"
#include "io/colour/float_shaper.h"
#include "io/colour/press.h"
#include "io/colour/profile.h"
#include "io/colour/shaper.h"

enum { INKS = 4 };

/* The pixels on one side of a conversion. */
typedef struct side {
    int colors, channels;
    gf_depth depth;
    bool bgr, inverted;
} side;

struct gf_converter {
    side in, out;
    gf_cms cms; /* not loaded for inks without a profile */

    /* The first of these that is set does the work. Inks without a profile need none. */
    void *greys; /* the result for each level */
    gf_shaper *shaper;
    gf_float_shaper *float_shaper; /* it leaves some pixels to the transform */
    gf_press *press;
    cmsHTRANSFORM transform;
};

static side side_of(gf_layout layout, gf_depth depth)
{
    return (side){gf_colors(layout), gf_channels(layout), depth, .bgr = gf_is_bgr(layout)};
}

static gf_layout layout_of(side s)
{
    return gf_layout_of(s.colors, s.channels > s.colors, s.bgr);
}

static cmsUInt32Number format_of(side s)
{
    const bool alpha = s.channels > s.colors;
    return gf_cms_format(s.colors, gf_sample_bytes(s.depth)) | EXTRA_SH(alpha) | DOSWAP_SH(s.bgr) |
           SWAPFIRST_SH(s.bgr && alpha) | FLAVOR_SH(s.inverted);
}

static gf_converter *create(side in, side out, gf_error *err)
{
    gf_converter *c = gf_alloc_zero(sizeof *c, err);
    if (c)
        *c = (gf_converter){.in = in, .out = out};
    return c;
}

/*
 * False if memory is short, when Little CMS would quietly take a path that rounds otherwise. A
 * malloc that succeeds may set errno too, but not on the second try, which has the first's memory.
 */
static bool make_transform(gf_converter *c, cmsHPROFILE from, cmsHPROFILE to, cmsUInt32Number flags)
{
    for (int tries = 0; tries < 2; tries++) {
        errno = 0;
        c->transform = c->cms.cmsCreateTransform(from, format_of(c->in), to, format_of(c->out),
                                                 GF_INTENT, flags);
        if (errno != ENOMEM)
            return true;
        if (c->transform)
            c->cms.cmsDeleteTransform(c->transform);
        c->transform = NULL;
    }
    return false;
}

static bool link_profiles(gf_converter *c, cmsHPROFILE from, cmsHPROFILE to, gf_error *err)
{
    /* Little CMS's short cuts are only good for 8 bits, and in grey not even for those. */
    const bool coarse = c->in.depth == GF_U8 && c->out.depth == GF_U8 && c->in.colors > 1;
    const bool integers = c->in.depth != GF_F32 && c->out.depth != GF_F32;
    if (!coarse && integers && c->in.colors == 3 &&
        !gf_shaper_open(&c->cms, &c->shaper, from, to, err))
        return false;
    if (c->shaper)
        return true;
    if (!integers && c->in.colors == 3 &&
        !gf_float_shaper_open(&c->cms, &c->float_shaper, from, to, err))
        return false;
    if (!make_transform(c, from, to, coarse ? 0 : cmsFLAGS_NOOPTIMIZE))
        return gf_fail_cms(err);
    return c->transform || gf_fail(err, "its colours cannot be converted to the other image's "
                                        "profile; --srgb converts both to sRGB");
}

static bool link_spaces(gf_converter *c, const gf_buffer *from, const gf_buffer *to, gf_error *err)
{
    if (!gf_cms_load(&c->cms, err))
        return false;
    cmsHPROFILE source = gf_cms_open(&c->cms, from, c->in.colors, err);
    cmsHPROFILE target = source ? gf_cms_open(&c->cms, to, c->in.colors, err) : NULL;
    const bool ok = target && link_profiles(c, source, target, err);
    c->cms.cmsCloseProfile(target);
    c->cms.cmsCloseProfile(source);
    return ok;
}

static bool link_press(gf_converter *c, const gf_buffer *icc, gf_error *err)
{
    cmsHPROFILE press;
    if (!gf_cms_load(&c->cms, err) || !gf_cms_parse(&c->cms, &press, icc, err))
        return false;
    if (!press)
        return true;
    cmsHPROFILE srgb = gf_cms_open(&c->cms, NULL, 3, err);
    const bool ok =
        srgb && link_profiles(c, press, srgb, err) &&
        (c->in.depth != GF_U16 || gf_press_open(&c->cms, &c->press, press, srgb, c->transform,
                                                layout_of(c->out), c->in.inverted, err));
    c->cms.cmsCloseProfile(srgb);
    c->cms.cmsCloseProfile(press);
    return ok;
}

static bool tabulate_greys(gf_converter *c, gf_error *err)
{
    if (c->in.colors > 1 || c->in.depth == GF_F32)
        return true;
    const int levels = (int)gf_full_sample(c->in.depth) + 1;
    if (!(c->greys = gf_alloc_zero(levels * gf_sample_bytes(c->out.depth), err)))
        return false;
    for (int level = 0; level < levels; level++) {
        uint16_t pixel[2] = {0};
        gf_store(pixel, 0, c->in.depth, level);
        c->cms.cmsDoTransform(c->transform, pixel,
                              (uint8_t *)c->greys + level * gf_sample_bytes(c->out.depth), 1);
    }
    return true;
}

static gf_converter *keep_if(bool ok, gf_converter *c)
{
    if (!ok)
        gf_converter_close(c);
    return ok ? c : NULL;
}

bool gf_converter_open(gf_converter **result, const gf_buffer *from, const gf_buffer *to,
                       gf_shape in, gf_depth depth, gf_error *err)
{
    bool same;
    *result = NULL;
    if (!gf_same_profile(from, to, gf_colors(in.layout), &same, err))
        return false;
    if (same)
        return true;
    gf_converter *c = create(side_of(in.layout, in.depth), side_of(in.layout, depth), err);
    *result = keep_if(c && link_spaces(c, from, to, err) && tabulate_greys(c, err), c);
    return *result != NULL;
}

gf_converter *gf_converter_for_inks(const gf_buffer *icc, bool inverted, gf_shape out,
                                    gf_error *err)
{
    const side inks = {INKS, INKS + gf_has_alpha(out.layout), out.depth, .inverted = inverted};
    gf_converter *c = create(inks, side_of(out.layout, out.depth), err);
    return keep_if(c && (gf_profile_colors(icc) != INKS || link_press(c, icc, err)), c);
}

void gf_converter_close(gf_converter *c)
{
    if (!c)
        return;
    if (c->transform)
        c->cms.cmsDeleteTransform(c->transform);
    free(c->shaper);
    free(c->float_shaper);
    free(c->press);
    free(c->greys);
    free(c);
}

GF_INLINE void absorb_light(const gf_converter *c, void *to, const void *from, int width,
                            gf_depth depth)
{
    const uint32_t full = gf_full_sample(depth), flip = c->in.inverted ? 0 : full;
    const int in_step = c->in.channels, out_step = c->out.channels, red = c->out.bgr ? 2 : 0;
    for (int x = 0; x < width; x++) {
        const uint32_t unblackened = gf_load(from, x * in_step + 3, depth) ^ flip;
        for (int i = 0; i < 3; i++) {
            const uint32_t passed = gf_load(from, x * in_step + abs(i - red), depth) ^ flip;
            gf_store(to, x * out_step + i, depth, (passed * unblackened + full / 2) / full);
        }
    }
}

static void look_up_greys(const gf_converter *c, void *to, const void *from, int width)
{
    const side in = c->in, out = c->out;
    for (int i = 0; i < width * in.channels; i += in.channels)
        gf_store(to, i, out.depth, gf_load(c->greys, gf_load(from, i, in.depth), out.depth));
}

static void shape_floats(const gf_converter *c, uint8_t *to, const uint8_t *from, int width)
{
    const size_t in_bytes = c->in.channels * gf_sample_bytes(c->in.depth);
    const size_t out_bytes = c->out.channels * gf_sample_bytes(c->out.depth);
    for (int x = 0; x < width; x++) {
        x += gf_float_shaper_run(c->float_shaper, to + x * out_bytes, c->out.depth,
                                 from + x * in_bytes,
                                 (gf_shape){width - x, 1, layout_of(c->in), c->in.depth});
        if (x < width)
            c->cms.cmsDoTransform(c->transform, from + x * in_bytes, to + x * out_bytes, 1);
    }
}

static void copy_alpha(const gf_converter *c, void *to, const void *from, int width)
{
    const side in = c->in, out = c->out;
    const double scale = (double)gf_full_value(out.depth) / gf_full_value(in.depth);
    for (int x = 1; x <= width; x++)
        gf_store_value(to, x * out.channels - 1, out.depth,
                       (float)(scale * gf_load_value(from, x * in.channels - 1, in.depth)));
}

void gf_convert_row(const gf_converter *c, void *to, const void *from, int width)
{
    if (c->greys)
        look_up_greys(c, to, from, width);
    else if (c->shaper)
        gf_shaper_run(c->shaper, to, c->out.depth, from,
                      (gf_shape){width, 1, layout_of(c->in), c->in.depth});
    else if (c->float_shaper)
        shape_floats(c, to, from, width);
    else if (c->press)
        gf_press_run(c->press, to, from, width);
    else if (c->transform)
        c->cms.cmsDoTransform(c->transform, from, to, width);
    else if (c->in.depth == GF_U8)
        absorb_light(c, to, from, width, GF_U8);
    else
        absorb_light(c, to, from, width, GF_U16);

    if (c->out.channels > c->out.colors && to != from)
        copy_alpha(c, to, from, width);
    for (int i = 0; c->out.depth == GF_F32 && i < width * c->out.channels; i++)
        gf_store_value(to, i, GF_F32, gf_load_value(to, i, GF_F32)); /* one NaN, as everywhere */
}

void gf_convert_rows(const gf_converter *c, const gf_view *to, const gf_view *from)
{
    for (int y = from->top; y < from->bottom; y++)
        gf_convert_row(c, gf_row(to, y), gf_row(from, y), from->shape.width);
}
