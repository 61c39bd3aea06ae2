#include "filters/text/raster.h"

#include "core/memory.h"
#include "filters/gravity.h"
#include "filters/text/pango.h"

enum {
    MAX_EXTENT = 1 << 19, /* characters times size, so that Pango's units fit their integers */
    MAX_PIXELS = 1 << 26,
};

/* The user's locale and settings for screens must not change the pixels. */
static void *create_layout(const gf_pango *p)
{
    void *context = p->pango_font_map_create_context(p->pango_cairo_font_map_get_default());
    void *options = p->cairo_font_options_create();
    p->cairo_font_options_set_antialias(options, GF_CAIRO_ANTIALIAS_GRAY);
    p->cairo_font_options_set_hint_style(options, GF_CAIRO_HINT_STYLE_NONE);
    p->cairo_font_options_set_hint_metrics(options, GF_CAIRO_HINT_METRICS_OFF);
    p->pango_cairo_context_set_font_options(context, options);
    p->cairo_font_options_destroy(options);
    p->pango_context_set_language(context, p->pango_language_from_string("c"));
    void *layout = p->pango_layout_new(context);
    p->g_object_unref(context);
    return layout;
}

static void set_font(const gf_pango *p, void *layout, const gf_text *text)
{
    char *name = p->g_utf8_make_valid(text->font, -1);
    void *font = p->pango_font_description_from_string(name);
    if (!p->pango_font_description_get_family(font))
        p->pango_font_description_set_family(font, "sans");
    p->pango_font_description_set_absolute_size(font, text->size * GF_PANGO_SCALE);
    p->pango_layout_set_font_description(layout, font);
    p->pango_font_description_free(font);
    p->g_free(name);
}

static void lay_out(const gf_pango *p, void *layout, const gf_text *text, int width)
{
    set_font(p, layout, text);
    char *string = p->g_utf8_make_valid(text->string, -1);
    p->pango_layout_set_text(layout, string, -1);
    p->g_free(string);
    p->pango_layout_set_alignment(layout, text->gravity % 3); /* left, centre or right */
    if (text->shorten) {
        p->pango_layout_set_width(layout, GF_MIN(width, GF_CAIRO_MAX_SIDE) * GF_PANGO_SCALE);
        p->pango_layout_set_ellipsize(layout, GF_PANGO_ELLIPSIZE_MIDDLE);
    }
}

/* Places the lines' box, and clips the ink to the image. Gives the layout's origin in the raster.
 */
static void place(gf_raster *r, const gf_text *text, gf_shape image, gf_pango_rectangle ink,
                  gf_pango_rectangle box, int origin[2])
{
    const int x = gf_gravity_x(text->gravity, image.width - box.width) - box.x +
                  (text->gravity % 3 == 2 ? -text->x : text->x);
    const int y = gf_gravity_y(text->gravity, image.height - box.height) - box.y +
                  (text->gravity / 3 == 2 ? -text->y : text->y);
    /* Antialiasing may reach a pixel beyond the ink. */
    r->x = GF_MAX(x + ink.x - 1, 0);
    r->y = GF_MAX(y + ink.y - 1, 0);
    r->width = GF_MIN(x + ink.x + ink.width + 1, image.width) - r->x;
    r->height = GF_MIN(y + ink.y + ink.height + 1, image.height) - r->y;
    if (ink.width <= 0 || r->width <= 0 || r->height <= 0)
        r->width = r->height = 0;
    origin[0] = x - r->x;
    origin[1] = y - r->y;
}

static bool draw(const gf_pango *p, void *layout, const gf_raster *r, const int origin[2],
                 bool white, gf_error *err)
{
    void *surface = p->cairo_image_surface_create_for_data(white ? r->white : r->black,
                                                           GF_CAIRO_ARGB32, r->width, r->height,
                                                           r->width * (int)sizeof *r->black);
    void *cairo = p->cairo_create(surface);
    p->cairo_set_source_rgb(cairo, white, white, white);
    p->cairo_move_to(cairo, origin[0], origin[1]);
    p->pango_cairo_show_layout(cairo, layout);
    const int status = p->cairo_status(cairo);
    p->cairo_destroy(cairo);
    p->cairo_surface_destroy(surface);
    return status == 0 ||
           gf_fail(err, "Cairo could not draw it: %s", p->cairo_status_to_string(status));
}

static bool draw_both(const gf_pango *p, void *layout, gf_raster *r, const int origin[2],
                      gf_error *err)
{
    const size_t pixels = (size_t)r->width * r->height;
    if (GF_MAX(r->width, r->height) > GF_CAIRO_MAX_SIDE || pixels > MAX_PIXELS)
        return gf_fail(err, "it would cover %dx%d pixels, and the most is %d, with sides of %d",
                       r->width, r->height, MAX_PIXELS, GF_CAIRO_MAX_SIDE);
    if (!(r->black = gf_alloc_zero(2 * pixels * sizeof *r->black, err)))
        return false;
    r->white = r->black + pixels;
    return draw(p, layout, r, origin, false, err) && draw(p, layout, r, origin, true, err);
}

bool gf_rasterise(gf_raster *raster, const gf_text *text, gf_shape image, gf_error *err)
{
    *raster = (gf_raster){0};
    if ((double)strlen(text->string) * text->size > MAX_EXTENT)
        return gf_fail(err, "%zu bytes are too many at a size of %g; their product is at most %d",
                       strlen(text->string), text->size, MAX_EXTENT);
    const gf_pango *p = gf_pango_load(err);
    if (!p)
        return false;
    void *layout = create_layout(p);
    lay_out(p, layout, text, image.width);
    gf_pango_rectangle ink, box;
    p->pango_layout_get_pixel_extents(layout, &ink, &box);
    int origin[2];
    place(raster, text, image, ink, box, origin);
    const bool ok = raster->width == 0 || draw_both(p, layout, raster, origin, err);
    p->g_object_unref(layout);
    return ok;
}
