#include "engine/chain/template.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "io/fs/paths.h"

gf_path_fields gf_fields_of_path(const char *path)
{
    const char *name = gf_base_name(path), *end = name + strlen(name), *dot = strrchr(name, '.');
    dot = dot && dot > name ? dot : end;
    const char *extension = dot + (dot < end);
    const gf_field here = {"dir", ".", 1}, above = {"dir", path, (int)(name - path) - 1};
    return (gf_path_fields){{name > path ? above : here,
                             {"name", name, (int)(dot - name)},
                             {"ext", extension, (int)(end - extension)}}};
}

/* The length of the word in braces that starts here, braces included; or 0. */
static int braced_length(const char *at)
{
    int length = 1;
    while (*at == '{' && isalpha((unsigned char)at[length]))
        length++;
    return length > 1 && at[length] == '}' ? length + 1 : 0;
}

static bool is_escape(const char *at)
{
    return *at == '{' && braced_length(at + 1) && at[1 + braced_length(at + 1)] == '}';
}

static const gf_field *field_at(const char *at, const gf_field *fields)
{
    const int letters = braced_length(at) - 2;
    for (; letters > 0 && fields->name; fields++)
        if ((int)strlen(fields->name) == letters && memcmp(at + 1, fields->name, letters) == 0)
            return fields;
    return NULL;
}

bool gf_fill_template(char *result, size_t size, const char *text, const gf_field *fields,
                      gf_error *err)
{
    size_t used = 0;
    for (int taken; *text; text += taken) {
        const gf_field *field = field_at(text, fields);
        gf_field piece = field ? *field : (gf_field){NULL, text, 1};
        taken = field ? braced_length(text) : 1;
        if (is_escape(text) && field_at(text + 1, fields)) {
            piece = (gf_field){NULL, text + 1, braced_length(text + 1)};
            taken = piece.length + 2;
        }
        if (used + piece.length >= size)
            return gf_fail(err, "it would be longer than %zu bytes", size - 1);
        memcpy(result + used, piece.value, piece.length);
        used += piece.length;
    }
    result[used] = '\0';
    return true;
}

bool gf_check_template(const char *text, const gf_field *fields, gf_error *err)
{
    while (*text && (!braced_length(text) || field_at(text, fields)))
        text++;
    if (!*text)
        return true;
    char known[64] = "";
    for (size_t used = 0; fields->name && used < sizeof known; fields++)
        used += snprintf(known + used, sizeof known - used, " {%s}", fields->name);
    return gf_fail(err, "%.*s is not one of%s", GF_MIN(braced_length(text), 100), text, known);
}

bool gf_template_has(const char *text, const char *name)
{
    const gf_field fields[] = {{.name = name}, {0}};
    for (; *text; text += 1 + is_escape(text))
        if (field_at(text, fields))
            return true;
    return false;
}
