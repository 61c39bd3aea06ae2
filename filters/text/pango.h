/*
 * The part of Pango, Cairo and GLib that is used. They are large and few jobs need them, so they
 * are loaded on demand. All their objects are opaque, and the build needs none of their headers.
 */
#ifndef GF_FILTERS_TEXT_PANGO_H
#define GF_FILTERS_TEXT_PANGO_H

#include <stdint.h>

#include "core/error.h"

enum {
    GF_PANGO_SCALE = 1024, /* of its units to a pixel */
    GF_PANGO_ELLIPSIZE_MIDDLE = 2,
    GF_CAIRO_ARGB32 = 0,
    GF_CAIRO_ANTIALIAS_GRAY = 2,
    GF_CAIRO_HINT_STYLE_NONE = 1,
    GF_CAIRO_HINT_METRICS_OFF = 1,
    GF_CAIRO_MAX_SIDE = 32767,
};

typedef struct gf_pango_rectangle {
    int x, y, width, height;
} gf_pango_rectangle;

/* clang-format off */
#define GF_PANGO_FUNCTIONS(X)                                                                      \
    X(void, g_free, void *block)                                                                   \
    X(void, g_object_unref, void *object)                                                          \
    X(char *, g_utf8_make_valid, const char *text, long length)                                    \
    X(void *, pango_cairo_font_map_get_default, void)                                              \
    X(void, pango_font_map_list_families, void *map, void ***families, int *count)                 \
    X(void *, pango_font_map_create_context, void *map)                                            \
    X(void *, pango_language_from_string, const char *name)                                        \
    X(void, pango_context_set_language, void *context, void *language)                             \
    X(void, pango_cairo_context_set_font_options, void *context, const void *options)              \
    X(void *, pango_font_description_from_string, const char *text)                                \
    X(const char *, pango_font_description_get_family, const void *font)                           \
    X(void, pango_font_description_set_family, void *font, const char *family)                     \
    X(void, pango_font_description_set_absolute_size, void *font, double size)                     \
    X(void, pango_font_description_free, void *font)                                               \
    X(void *, pango_layout_new, void *context)                                                     \
    X(void, pango_layout_set_font_description, void *layout, const void *font)                     \
    X(void, pango_layout_set_text, void *layout, const char *text, int length)                     \
    X(void, pango_layout_set_alignment, void *layout, int alignment)                               \
    X(void, pango_layout_set_width, void *layout, int width)                                       \
    X(void, pango_layout_set_ellipsize, void *layout, int mode)                                    \
    X(void, pango_layout_get_pixel_extents, void *layout, gf_pango_rectangle *ink,                 \
      gf_pango_rectangle *logical)                                                                 \
    X(void, pango_cairo_show_layout, void *cairo, void *layout)                                    \
    X(void *, cairo_font_options_create, void)                                                     \
    X(void, cairo_font_options_set_antialias, void *options, int antialias)                        \
    X(void, cairo_font_options_set_hint_style, void *options, int style)                           \
    X(void, cairo_font_options_set_hint_metrics, void *options, int metrics)                       \
    X(void, cairo_font_options_destroy, void *options)                                             \
    X(void *, cairo_image_surface_create_for_data, void *data, int format, int width, int height,  \
      int stride)                                                                                  \
    X(void, cairo_surface_destroy, void *surface)                                                  \
    X(void *, cairo_create, void *surface)                                                         \
    X(void, cairo_set_source_rgb, void *cairo, double red, double green, double blue)              \
    X(void, cairo_move_to, void *cairo, double x, double y)                                        \
    X(int, cairo_status, void *cairo)                                                              \
    X(const char *, cairo_status_to_string, int status)                                            \
    X(void, cairo_destroy, void *cairo)
/* clang-format on */

typedef struct gf_pango {
#define GF_PANGO_POINTER(result, name, ...)                                                        \
    result (*name)(__VA_ARGS__); /* NOLINT(*parentheses)                                           \
                                  */
    GF_PANGO_FUNCTIONS(GF_PANGO_POINTER)
#undef GF_PANGO_POINTER
} gf_pango;

/* Any thread may call it. Fails if the libraries, or all fonts, are missing. */
const gf_pango *gf_pango_load(gf_error *err);

#endif
