#include "workflows/regress/json.h"

#include <errno.h>
#include <string.h>

#include "core/scan.h"
#include "core/text.h"
#include "io/fs/input.h"

enum { MAX_BYTES = 16 << 20 };

static const char *skip_blanks_back(const char *text, const char *at)
{
    while (at > text && strchr(" \t\r\n", at[-1]))
        at--;
    return at;
}

/* cJSON tells where it stopped, but not why; and where a key should be, it stops one byte late. */
static const char *explain(const char *text, const char **stop)
{
    if (*stop - text > 2 && gf_is_digit_comma(text, *stop - 2)) {
        *stop -= 2;
        return "this looks like a decimal comma; write a point instead";
    }
    if (*stop > text && !strchr(" \t\r\n\"", (*stop)[-1])) {
        const char *before = skip_blanks_back(text, *stop - 1);
        *stop -= before > text && strchr("{,", before[-1]) && !strchr("0123456789{[", (*stop)[-1]);
    }
    const char *before = skip_blanks_back(text, *stop);
    const char previous = before > text ? before[-1] : '\0', next = **stop;
    if (!next)
        return previous ? "it ends too soon" : "it is empty";
    if (next == '/' || next == '#')
        return "JSON has no comments";
    if (next == '\\')
        return "a backslash in a string must be doubled";
    if (previous == ',' && strchr("}]", next))
        return "JSON allows no comma before a closing bracket";
    if (!previous || strchr("{[,:", previous))
        return "expected a value, or a name in double quotes";
    return "expected a comma, a colon or a closing bracket";
}

static void fail_at(const char *path, const char *text, const char *stop, const char *cause,
                    gf_error *err)
{
    int line = 1, column = 1;
    for (const char *at = text; at < stop; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + ((*at & 0xC0) != 0x80);
    }
    gf_error_set(err, "%s:%d:%d: not valid JSON: %s", path, line, column, cause);
}

static cJSON *parse(const gf_cjson *json, const char *path, const char *text, gf_error *err)
{
    const char *stop = text;
    errno = 0;
    cJSON *root = json->cJSON_ParseWithOpts(text, &stop, false);
    if (!root && errno == ENOMEM) {
        gf_error_errno(err, path);
        return NULL;
    }
    if (!root) {
        const char *cause = explain(text, &stop);
        fail_at(path, text, stop, cause, err);
        return NULL;
    }
    stop += strspn(stop, " \t\r\n");
    if (!*stop)
        return root;
    fail_at(path, text, stop, "there is more after its end", err);
    json->cJSON_Delete(root);
    return NULL;
}

static bool read_text(gf_input *in, const char *path, gf_buffer *text, gf_error *err)
{
    if (!gf_input_open(in, path, err) || !gf_input_fill(in, MAX_BYTES + 1, err))
        return false;
    if (in->available > MAX_BYTES)
        return gf_fail(err, "it is larger than %d MiB", MAX_BYTES >> 20);
    return gf_decode_text(text, in->next, in->available, err) &&
           (!memchr(text->data, '\0', text->size) || gf_fail(err, "it is not text"));
}

bool gf_cjson_load(gf_cjson *json, gf_error *err)
{
    static const char *const symbols[] = {GF_CJSON(GF_SYMBOL_NAME) NULL};
    static const gf_library library = {"cJSON", "libcjson.so.1", symbols};
    return gf_library_load(&library, json, err);
}

cJSON *gf_read_json(const gf_cjson *json, const char *path, gf_error *err)
{
    gf_input in;
    gf_buffer text = {0};
    const bool ok = read_text(&in, path, &text, err) || gf_fail_in(err, "%s", path);
    cJSON *root = ok ? parse(json, path, (const char *)text.data, err) : NULL;
    gf_buffer_free(&text);
    gf_input_close(&in);
    return root;
}
