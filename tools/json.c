#include "tools/json.h"

#include <inttypes.h>
#include <math.h>

#include "tools/text.h"

static void start_value(json *j, const char *key)
{
    fputs(j->has_value ? (j->new_line ? ",\n" : ", ") : (j->new_line ? "\n" : ""), j->file);
    j->has_value = true;
    j->new_line = false;
    if (key)
        fprintf(j->file, "\"%s\": ", key);
}

static void open_with(json *j, const char *key, char bracket)
{
    start_value(j, key);
    fputc(bracket, j->file);
    j->depth++;
    j->has_value = false;
}

static void close_with(json *j, char bracket)
{
    j->has_value = --j->depth > 0;
    fprintf(j->file, "%s%c%s", j->new_line ? "\n" : "", bracket, j->depth > 0 ? "" : "\n");
    j->new_line = false;
}

void json_object(json *j, const char *key)
{
    open_with(j, key, '{');
}

void json_end_object(json *j)
{
    close_with(j, '}');
}

void json_array(json *j, const char *key)
{
    open_with(j, key, '[');
}

void json_end_array(json *j)
{
    close_with(j, ']');
}

void json_string(json *j, const char *key, const char *text)
{
    start_value(j, key);
    if (!text)
        fputs("null", j->file);
    else
        (j->in_page ? print_script_string : print_json_string)(j->file, text);
}

void json_bool(json *j, const char *key, bool value)
{
    start_value(j, key);
    fputs(value ? "true" : "false", j->file);
}

void json_integer(json *j, const char *key, int64_t value)
{
    start_value(j, key);
    fprintf(j->file, "%" PRId64, value);
}

void json_number(json *j, const char *key, double value, int digits)
{
    start_value(j, key);
    if (isfinite(value))
        fprintf(j->file, "%.*g", digits, value);
    else
        fputs("null", j->file);
}
