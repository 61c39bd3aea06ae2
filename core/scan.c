#include "core/scan.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

static const char *after_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

bool gf_scan_integer(const char **text, int64_t *value)
{
    if (!is_digit(*after_sign(*text)))
        return false;
    char *end;
    errno = 0;
    *value = strtoll(*text, &end, 10);
    if (errno)
        return false;
    *text = end;
    return true;
}

bool gf_scan_number(const char **text, double *value)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale)
        return false;
    char *end;
    *value = strtod_l(*text, &end, c_locale);
    freelocale(c_locale);

    /* strtod also takes leading spaces, hexadecimal, "inf" and "nan". */
    for (const char *at = *text; at < end; at++)
        if (!strchr("0123456789+-.eE", *at))
            return false;
    if (end == *text || !isfinite(*value))
        return false;
    *text = end;
    return true;
}

bool gf_scan_sample(const char **text, double *value)
{
    const char *start = *text;
    if (!gf_scan_number(text, value))
        return false;
    if (!gf_scan_char(text, '%'))
        return true;
    /* Dividing would round a second time. */
    char shifted[64];
    const char *at = shifted;
    const int digits = (int)strcspn(start, "eE%");
    if (start[digits] == '%' &&
        snprintf(shifted, sizeof shifted, "%.*se-2", digits, start) < (int)sizeof shifted)
        return gf_scan_number(&at, value);
    *value /= 100;
    return true;
}

bool gf_scan_fraction(const char **text, double *value)
{
    const char *at = *text;
    if (!gf_scan_number(&at, value))
        return false;
    if (*after_blanks(at) == '/') {
        double divisor;
        at = after_blanks(after_blanks(at) + 1);
        if (!gf_scan_number(&at, &divisor))
            return false;
        *value /= divisor;
    }
    *text = at;
    return true;
}

bool gf_scan_size(const char **text, int64_t *width, int64_t *height)
{
    return gf_scan_integer(text, width) && gf_scan_char(text, 'x') &&
           gf_scan_integer(text, height) && *width >= 1 && *height >= 1;
}

int gf_scan_numbers(const char **text, double *values, int most)
{
    int count = 0;
    for (const char *at = after_blanks(*text);
         count < most && gf_scan_number(&at, &values[count]);) {
        count++;
        *text = after_blanks(at);
        if (*text == at && *at != ',')
            break;
        at = after_blanks(*text + (**text == ','));
    }
    return count;
}

bool gf_scan_char(const char **text, char wanted)
{
    if (**text != wanted)
        return false;
    ++*text;
    return true;
}

bool gf_is_digit_comma(const char *text, const char *at)
{
    return *at == ',' && at > text && is_digit(at[-1]) && is_digit(at[1]);
}

/* No number has both a point and a decimal comma. */
static bool may_be_decimal(const char *text, const char *at)
{
    if (!gf_is_digit_comma(text, at))
        return false;
    const char *before = at - 1, *after = at + 1;
    while (before > text && is_digit(*before))
        before--;
    while (is_digit(*after))
        after++;
    return *before != '.' && *after != '.';
}

bool gf_suspect_commas(gf_error *err, const char *text)
{
    const char *at = text;
    while (*at && !may_be_decimal(text, at))
        at++;
    const gf_error cause = *err;
    return *at && gf_fail(err, "%s; if there are decimal commas, write points instead", cause.text);
}
