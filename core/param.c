#include "core/param.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/scan.h"

static bool scan_decimal(const gf_param *param, const char **text, double *value)
{
    if (param->unit == GF_SAMPLE_VALUE)
        return gf_scan_sample(text, value);
    if (!gf_scan_number(text, value))
        return false;
    *text += param->unit == GF_PERCENTAGE && **text == '%';
    return true;
}

static bool scan_in_range(const gf_param *param, const char **text, bool whole, double *value)
{
    int64_t integer = 0;
    if (!(whole ? gf_scan_integer(text, &integer) : scan_decimal(param, text, value)))
        return false;
    if (whole)
        *value = (double)integer;
    return *value >= param->min && *value <= param->max;
}

static bool parse_list(const gf_param *param, const char *text, int count, bool whole, double *list)
{
    for (int i = 0; i < count; i++) {
        if (i > 0 && !gf_scan_char(&text, ','))
            return false;
        text += i > 0 ? strspn(text, " \t") : 0;
        if (!scan_in_range(param, &text, whole, &list[i]))
            return false;
    }
    return *text == '\0';
}

/* Other tools write southeast as SouthEast or south-east, and 4:2:0 as 420. */
static bool is_spelling_of(const char *text, const char *choice)
{
    for (; *text && *choice; text += strspn(text, "-_:"), choice += strspn(choice, "-_:"))
        if (strncasecmp(text++, choice++, 1) != 0)
            return false;
    return *text == *choice;
}

static bool parse_choice(const gf_param *param, const char *text, int64_t *index)
{
    text = strcasecmp(text, "centre") == 0 ? "center" : text;
    for (*index = 0; param->choices[*index]; ++*index)
        if (is_spelling_of(text, param->choices[*index]))
            return true;
    return false;
}

/* #RGB, #RGBA, #RRGGBB or #RRGGBBAA. All but the second may lack the sign. */
static bool parse_hex_color(const char *text, double *rgba)
{
    const bool marked = gf_scan_char(&text, '#');
    const size_t digits = strspn(text, "0123456789abcdefABCDEF");
    if (text[digits] || !(digits == 3 || (digits == 4 && marked) || digits == 6 || digits == 8))
        return false;
    const int channels = digits % 3 ? 4 : 3, bits = (int)digits / channels * 4;
    const unsigned long packed = strtoul(text, NULL, 16), full = (1ul << bits) - 1;
    for (int c = 0; c < channels; c++)
        rgba[c] = (double)(packed >> (channels - 1 - c) * bits & full) / (double)full;
    return true;
}

static bool parse_color(const char *text, double *rgba)
{
    /* As in CSS. ImageMagick's name for transparent is none. */
    static const char *const names[][2] = {
        {"white", "fff"},  {"black", "000"},    {"gray", "808080"}, {"grey", "808080"},
        {"red", "f00"},    {"green", "008000"}, {"lime", "0f0"},    {"blue", "00f"},
        {"cyan", "0ff"},   {"magenta", "f0f"},  {"yellow", "ff0"},  {"transparent", "#0000"},
        {"none", "#0000"},
    };
    static const gf_param unit = {.min = 0, .max = 1, .unit = GF_SAMPLE_VALUE};
    rgba[3] = 1;
    for (int i = 0; i < GF_COUNT(names); i++)
        if (strcasecmp(text, names[i][0]) == 0)
            return parse_hex_color(names[i][1], rgba);
    return parse_hex_color(text, rgba) || parse_list(&unit, text, 3, false, rgba);
}

static bool parse_value(const gf_param *param, const char *text, gf_value *value)
{
    value->text = text;
    switch (param->type) {
    case GF_PARAM_INTEGER:
        if (!parse_list(param, text, 1, true, &value->number))
            return false;
        value->integer = (int64_t)value->number;
        return true;
    case GF_PARAM_NUMBER:
        return parse_list(param, text, 1, false, &value->number);
    case GF_PARAM_POINT:
    case GF_PARAM_PAIR:
        return parse_list(param, text, 2, param->type == GF_PARAM_POINT, value->list);
    case GF_PARAM_CHOICE:
        return parse_choice(param, text, &value->integer);
    case GF_PARAM_COLOR:
        return parse_color(text, value->list);
    case GF_PARAM_IMAGE:
    case GF_PARAM_TEXT:
        return *text != '\0';
    default:
        return true;
    }
}

static void describe_choices(const char *const *choices, char *text, size_t size)
{
    size_t used = 0;
    for (int i = 0; choices[i] && used < size; i++) {
        const char *separator = i == 0 ? "" : choices[i + 1] ? ", " : " or ";
        used += snprintf(text + used, size - used, "%s%s", separator, choices[i]);
    }
}

void gf_param_describe(const gf_param *param, char *text, size_t size)
{
    static const char *const kinds[] = {
        [GF_PARAM_FLAG] = "no value",
        [GF_PARAM_INTEGER] = "a whole number",
        [GF_PARAM_NUMBER] = "a number",
        [GF_PARAM_POINT] = "two whole numbers with a comma between, each",
        [GF_PARAM_PAIR] = "two numbers with a comma between, each",
        [GF_PARAM_COLOR] =
            "a name such as white or transparent, #RRGGBB, #RRGGBBAA, or R,G,B from 0 to 1",
        [GF_PARAM_IMAGE] = "the name of an image file",
        [GF_PARAM_TEXT] = "some text",
    };
    if (param->type == GF_PARAM_CHOICE)
        describe_choices(param->choices, text, size);
    else if (param->min < param->max)
        snprintf(text, size, "%s from %.15g to %.15g%s", kinds[param->type], param->min, param->max,
                 param->unit == GF_SAMPLE_VALUE ? ", or a percentage" : "");
    else
        snprintf(text, size, "%s", kinds[param->type]);
}

void gf_options_init(gf_options *options, const gf_param *params)
{
    static const gf_param none = {0};
    *options = (gf_options){.params = params ? params : &none};
    for (int i = 0; options->params[i].name; i++)
        if (options->params[i].fallback)
            parse_value(&options->params[i], options->params[i].fallback, &options->values[i]);
}

int gf_options_find(const gf_options *options, const char *name)
{
    for (int i = 0; options->params[i].name; i++)
        if (strcmp(options->params[i].name, name) == 0)
            return i;
    return -1;
}

static bool takes_decimals(gf_param_type type)
{
    return type == GF_PARAM_NUMBER || type == GF_PARAM_PAIR || type == GF_PARAM_COLOR;
}

bool gf_options_set(gf_options *options, int index, const char *text, gf_error *err)
{
    const gf_param *param = &options->params[index];
    options->values[index].given = true;
    if (param->repeats) {
        if (options->repeated_count == GF_MAX_REPEATS)
            return gf_fail(err, "--%s: options repeat at most %d times in all", param->name,
                           GF_MAX_REPEATS);
        options->repeated_text[options->repeated_count] = text;
        options->repeated_index[options->repeated_count++] = (uint8_t)index;
    }
    if (parse_value(param, text, &options->values[index]))
        return true;
    char allowed[256];
    gf_param_describe(param, allowed, sizeof allowed);
    gf_error_set(err, "--%s must be %s, not '%.100s'", param->name, allowed, text);
    return takes_decimals(param->type) && gf_suspect_commas(err, text);
}

void gf_options_list(const gf_options *options, int index, const char *texts[GF_MAX_REPEATS + 1])
{
    for (int i = 0; i < options->repeated_count; i++)
        if (options->repeated_index[i] == index)
            *texts++ = options->repeated_text[i];
    *texts = NULL;
}

bool gf_options_complete(const gf_options *options, gf_error *err)
{
    for (int i = 0; options->params[i].name; i++)
        if (options->params[i].required && !options->values[i].text)
            return gf_fail(err, "--%s is required", options->params[i].name);
    return true;
}
