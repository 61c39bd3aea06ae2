#include "workflows/batch/recipe.h"

#include <stdio.h>
#include <sys/stat.h>

#include "core/hash.h"
#include "core/scan.h"
#include "io/colour/profile.h"
#include "io/fs/input.h"

static uint64_t add_text(uint64_t hash, const char *text)
{
    return gf_hash_add(hash, text, strlen(text) + 1);
}

static uint64_t add_number(uint64_t hash, double number)
{
    return gf_hash_add(hash, &number, sizeof number);
}

/* Text in which 50% counts as 0.5. */
static uint64_t add_samples(uint64_t hash, const char *text)
{
    for (const char *end = text; *text; text = end) {
        double value;
        char decimal[32];
        if (!gf_scan_sample(&end, &value))
            end++;
        else if (end[-1] == '%') {
            hash = gf_hash_add(hash, decimal, snprintf(decimal, sizeof decimal, "%.15g", value));
            continue;
        }
        hash = gf_hash_add(hash, text, end - text);
    }
    return add_text(hash, "");
}

static bool is_at_file(const gf_param *param, const gf_value *value)
{
    return param->type == GF_PARAM_TEXT && !gf_is_template(param) && value->text &&
           value->text[0] == '@';
}

static uint64_t add_value(uint64_t hash, const gf_param *param, const gf_value *value)
{
    if (!value->text || param->type == GF_PARAM_IMAGE || is_at_file(param, value))
        return hash;
    hash = add_text(hash, param->name);
    if (param->type == GF_PARAM_TEXT && param->unit == GF_SAMPLE_VALUE)
        return add_samples(hash, value->text);
    if (param->type == GF_PARAM_TEXT || param->type == GF_PARAM_CHOICE)
        return add_text(hash, value->text);
    hash = add_number(hash, value->number);
    for (int i = 0; i < 3; i++)
        hash = add_number(hash, value->list[i]);
    const bool translucent = param->type == GF_PARAM_COLOR && value->list[3] < 1;
    return translucent ? add_number(hash, value->list[3]) : hash;
}

uint64_t gf_hash_options(uint64_t hash, const gf_options *options)
{
    gf_options defaults;
    gf_options_init(&defaults, options->params);
    for (int i = 0; options->params && options->params[i].name; i++) {
        const uint64_t added = add_value(hash, &options->params[i], &options->values[i]);
        if (added != add_value(hash, &options->params[i], &defaults.values[i]))
            hash = added;
    }
    return hash;
}

static uint64_t add_image(uint64_t hash, const gf_view *image, bool as_bgr)
{
    const gf_shape shape = image->shape;
    const bool swaps = as_bgr && gf_colors(shape.layout) == 3 && !gf_is_bgr(shape.layout);
    const gf_layout layout =
        swaps ? gf_layout_of(3, gf_has_alpha(shape.layout), true) : shape.layout;
    hash = add_number(add_number(hash, shape.width), shape.height);
    hash = add_text(add_text(hash, gf_layout_names[layout]), gf_depth_names[shape.depth]);
    const int channels = gf_channels(layout), bytes = gf_sample_bytes(shape.depth);
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            for (int c = 0; c < channels; c++) {
                const int sample = x * channels + (swaps && c < 3 ? 2 - c : c);
                hash = gf_hash_add(hash, gf_row(image, y) + sample * bytes, bytes);
            }
    return hash;
}

/* Stored fingerprints have these formats' colours in OpenCV's order, whatever decodes them now. */
static bool counts_as_bgr(const char *format)
{
    return strcmp(format, "tiff") == 0 || strcmp(format, "webp") == 0 ||
           strcmp(format, "bmp") == 0 || strcmp(format, "exr") == 0;
}

/* A profile that means sRGB changes no result. Stored fingerprints know only embedded ones. */
static bool add_second(uint64_t *hash, const gf_operation *operation, gf_error *err)
{
    const gf_buffer *icc = &operation->second_colours->profile;
    bool srgb = true;
    if (operation->second_colours->origin == GF_PROFILE_EMBEDDED &&
        !gf_same_profile(icc, NULL, gf_colors(operation->second.shape.layout), &srgb, err))
        return false;
    *hash = add_image(*hash, &operation->second, counts_as_bgr(operation->second_format));
    *hash = gf_hash_add(*hash, icc->data, srgb ? 0 : icc->size);
    return true;
}

static bool add_file(uint64_t *hash, const char *path, gf_error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return gf_fail_errno(err, path);
    if (!S_ISREG(status.st_mode))
        return gf_fail(err, "%s: a batch reads it many times, so it must be a regular file", path);
    *hash = add_number(*hash, (double)status.st_size);
    gf_input in;
    bool ok = gf_input_open(&in, path, err);
    while (ok && (ok = gf_input_fill(&in, 1, err)) && in.available > 0) {
        *hash = gf_hash_add(*hash, in.next, in.available);
        gf_input_skip(&in, in.available);
    }
    gf_input_close(&in);
    return ok || gf_fail_in(err, "%s", path);
}

/* Even at its default, a tee's option takes the place of the command's. */
static uint64_t add_tee(uint64_t hash, const gf_operation *tee)
{
    for (int i = 0; tee->options.params[i].name; i++)
        if (tee->options.values[i].given)
            hash = add_text(hash, tee->options.params[i].name);
    return add_text(hash, tee->path);
}

bool gf_hash_chain(uint64_t *hash, const gf_chain *chain, gf_error *err)
{
    for (int k = 0; k < chain->count; k++) {
        const gf_operation *operation = &chain->operations[k];
        const gf_options *options = &operation->options;
        *hash = gf_hash_options(add_text(add_text(*hash, "|"), operation->op->name), options);
        if (operation->path)
            *hash = add_tee(*hash, operation);
        if (operation->second.data && !add_second(hash, operation, err))
            return false;
        for (int i = 0; options->params && options->params[i].name; i++)
            if (is_at_file(&options->params[i], &options->values[i]) &&
                !add_file(hash, options->values[i].text + 1, err))
                return false;
    }
    return true;
}

uint64_t gf_hash_background(uint64_t hash, const gf_chain *chain, gf_background background)
{
    for (int i = 0; background.given && i < chain->count; i++) {
        const gf_operation *operation = &chain->operations[i];
        if (operation->op->adds_area && operation->op->adds_area(operation->options.values))
            return add_text(hash, "background");
    }
    return hash;
}
