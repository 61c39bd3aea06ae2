#include "core/scan.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *after_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

bool gf_scan_integer(const char **text, int64_t *value)
{
    if (strspn(after_sign(*text), "0123456789") == 0)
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

bool gf_scan_char(const char **text, char wanted)
{
    if (**text != wanted)
        return false;
    ++*text;
    return true;
}
