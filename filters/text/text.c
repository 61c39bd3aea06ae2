#include "filters/text/text.h"

#include <stdlib.h>

#include "core/scan.h"
#include "filters/gravity.h"
#include "filters/op.h"
#include "filters/point/point.h"
#include "filters/text/overlay.h"
#include "filters/text/raster.h"

static int byte_of(uint32_t argb, int channel)
{
    return (int)(argb >> (channel == GF_ALPHA ? 24 : 16 - 8 * channel) & 255);
}

static bool has_colour(const gf_raster *raster, const double *rgba)
{
    bool found = rgba[0] != rgba[1] || rgba[0] != rgba[2];
    for (int i = 0; !found && i < raster->width * raster->height; i++)
        found = (raster->black[i] ^ raster->black[i] >> 8) & 0xFFFF;
    return found;
}

static double channel_at(const gf_raster *raster, int pixel, int channel, const double *rgba)
{
    const int alpha = byte_of(raster->black[pixel], GF_ALPHA);
    const int own = byte_of(raster->black[pixel], channel);
    if (channel == GF_ALPHA)
        return alpha / 255.0;
    const double share = (double)(byte_of(raster->white[pixel], channel) - own) / alpha;
    return (double)own / alpha + share * rgba[channel];
}

static void paint(const gf_view *top, const gf_raster *raster, const double *rgba)
{
    const gf_shape shape = top->shape;
    const int channels = gf_channels(shape.layout);
    for (int y = 0, pixel = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++, pixel++)
            for (int i = 0; raster->black[pixel] && i < channels; i++) {
                const double value =
                    channel_at(raster, pixel, gf_stored_channel(shape.layout, i), rgba);
                gf_store_value(gf_row(top, y), x * channels + i, shape.depth,
                               (float)(value * gf_full_value(shape.depth)));
            }
}

static bool plan_raster(gf_plan *plan, const gf_raster *r, const double *rgba, gf_error *err)
{
    const gf_shape in = plan->shape;
    if (gf_colors(in.layout) == 1 && has_colour(r, rgba) &&
        !gf_plan_convert(plan, gf_layout_of(3, gf_has_alpha(in.layout), false), in.depth, err))
        return false;
    if (r->width == 0)
        return true;
    gf_view top;
    if (!gf_plan_overlay(plan, r->x, r->y, r->width, r->height, (float)rgba[3], &top, err))
        return false;
    paint(&top, r, rgba);
    return true;
}

bool gf_plan_text(gf_plan *plan, const gf_text *text, gf_error *err)
{
    gf_raster raster;
    const bool ok = gf_rasterise(&raster, text, plan->shape, err) &&
                    plan_raster(plan, &raster, text->rgba, err);
    free(raster.black);
    return ok;
}

enum { STRING, FONT, SIZE, COLOR, GRAVITY, AT };

static const gf_param params[] = {
    [STRING] = {"string", GF_PARAM_TEXT, "TEMPLATE",
                "What to write. {name} is the input's name without {dir} and {ext}, and {{name}} "
                "is {name} itself.",
                .required = true},
    [FONT] =
        {"font", GF_PARAM_TEXT, "NAME",
         "An installed family and any style, such as 'serif bold'. The system picks the nearest.",
         .fallback = "sans"},
    [SIZE] = {"size", GF_PARAM_TEXT, "N|N%",
              "The font's size, in pixels or as a share of the image's height.", .fallback = "24"},
    [COLOR] = {"color", GF_PARAM_COLOR, "COLOUR", "The text's colour, which may have alpha.",
               .fallback = "black"},
    [GRAVITY] =
        GF_GRAVITY_PARAM("northwest", "The corner or side that the text is placed against."),
    [AT] = {"at", GF_PARAM_POINT, "X,Y",
            "Moves the text inwards from the sides that gravity names.", "0,0", .min = -GF_MAX_SIDE,
            .max = GF_MAX_SIDE},
    {0},
};

static bool parse_size(const char *text, int height, double *size, gf_error *err)
{
    const char *at = text;
    if (gf_scan_number(&at, size) && *size > 0) {
        *size = gf_scan_char(&at, '%') ? fmax(*size * height / 100, 1) : *size;
        if (!*at && *size >= 1 && *size <= GF_MAX_TEXT_SIZE)
            return true;
    }
    gf_error_set(err, "--size must be N or N%%, and come to 1 to %d pixels, not '%.100s'",
                 GF_MAX_TEXT_SIZE, text);
    return gf_suspect_commas(err, text);
}

/* Pango would take the file's name for a family that it lacks, and silently use another. */
static bool check_font(const char *name, gf_error *err)
{
    const char *dot = strrchr(name, '.');
    return !(strchr(name, '/') ||
             (dot && (!strcasecmp(dot, ".ttf") || !strcasecmp(dot, ".otf")))) ||
           gf_fail(err,
                   "--font takes an installed family's name, not a file; copy '%.200s' into "
                   "~/.local/share/fonts, and see fc-list",
                   name);
}

static bool plan_text(gf_plan *plan, const gf_value *values, gf_error *err)
{
    gf_text text = {values[STRING].text, values[FONT].text, .gravity = (int)values[GRAVITY].integer,
                    .x = (int)values[AT].list[0], .y = (int)values[AT].list[1]};
    memcpy(text.rgba, values[COLOR].list, sizeof text.rgba);
    return check_font(text.font, err) &&
           parse_size(values[SIZE].text, plan->shape.height, &text.size, err) &&
           gf_plan_text(plan, &text, err);
}

const gf_op gf_op_text = {
    .name = "text",
    .summary = "Write text on the image",
    .details = "Pango shapes the Unicode text, which is never markup. Lines end only at newlines, "
               "and are clipped to the image. A character that no font has becomes a box. Grey "
               "becomes colour if the text has any. The same on every device, given the same "
               "fonts and libraries.",
    .params = params,
    .examples =
        (const char *const[]){
            "--string 'Hello, world' --size 15% --color white --gravity south --at 0,8",
            "--string Wg --size 60 --color '#e0402080' --at -9,-7", "--string 'a b' --size 9",
            NULL},
    .plan = plan_text,
};
