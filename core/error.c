#include "core/error.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { CONTEXT_END = 180 }; /* bytes kept from each end of a long context */

void gf_error_set(gf_error *err, const char *format, ...)
{
    const gf_error_source system = errno == ENOMEM ? GF_FROM_MEMORY : GF_FROM_SYSTEM;
    va_list args;
    va_start(args, format);
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    err->kind = GF_OTHER_ERROR;
    err->source = strstr(format, "%m") ? system : GF_FROM_INPUT; /* which prints errno */
}

/* Steps back to the start of a UTF-8 character, so that a cut leaves none in halves. */
static int character_at(const char *text, int at)
{
    for (int most = 3; most > 0 && ((unsigned char)text[at] & 0xC0) == 0x80; most--)
        at--;
    return at;
}

void gf_error_prefix(gf_error *err, const char *format, ...)
{
    char context[2 * PATH_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);

    const gf_error cause = *err;
    const int length = (int)strlen(context);
    if (length <= 2 * CONTEXT_END)
        gf_error_set(err, "%s: %s", context, cause.text);
    else
        gf_error_set(err, "%.*s...%s: %s", character_at(context, CONTEXT_END), context,
                     context + character_at(context, length - CONTEXT_END), cause.text);
    if (cause.kind == GF_DEVICE_FULL)
        err->kind = cause.kind;
    err->source = gf_error_source_of(&cause);
}

void gf_error_errno(gf_error *err, const char *name)
{
    gf_error_set(err, "%m");
    gf_error_prefix(err, "%s", name);
}
