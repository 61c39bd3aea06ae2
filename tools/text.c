#include "tools/text.h"

#include <stdarg.h>

/* Decodes the character that `text` starts with. Returns its length, or 0 if it is not UTF-8. */
static int decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t first = (uint8_t)text[0];
    const int length = first < 0x80   ? 1
                       : first < 0xC0 ? 0
                       : first < 0xE0 ? 2
                       : first < 0xF0 ? 3
                       : first < 0xF8 ? 4
                                      : 0;
    *code = length == 1 ? first : first & (0x7Fu >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3F);
    }
    const bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

static bool is_control(uint32_t code)
{
    const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || reorders;
}

/* XML has no way to hold the last two characters of the basic plane. */
int printable_length(const char *text)
{
    uint32_t code;
    const int length = decode(text, &code);
    return is_control(code) || (code | 1) == 0xFFFF ? 0 : length;
}

/* `escapes` are for the ASCII characters that the file's own syntax would misread. */
static void write_text(FILE *file, const char *text, const char *const escapes[128])
{
    while (*text) {
        const uint8_t first = (uint8_t)*text;
        const int length = printable_length(text);
        if (length == 0)
            fprintf(file, "%sx%02x", escapes['\\'] ? escapes['\\'] : "\\", first);
        else if (first < 128 && escapes[first])
            fputs(escapes[first], file);
        else
            fwrite(text, 1, length, file);
        text += GF_MAX(length, 1);
    }
}

void print_plain(FILE *file, const char *text)
{
    static const char *const none[128];
    write_text(file, text, none);
}

void print_xml(FILE *file, const char *text)
{
    static const char *const entities[128] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"};
    write_text(file, text, entities);
}

void print_script_string(FILE *file, const char *text)
{
    static const char *const escapes[128] = {['"'] = "\\\"", ['\\'] = "\\\\", ['<'] = "\\u003c"};
    fputc('"', file);
    write_text(file, text, escapes);
    fputc('"', file);
}

void print_json_string(FILE *file, const char *text)
{
    fputc('"', file);
    while (*text) {
        uint32_t code;
        const int length = decode(text, &code);
        if (length == 0 || is_control(code))
            fprintf(file, "\\u%04x", length ? code : 0xFFFD);
        else
            fprintf(file, "%s%.*s", code == '"' || code == '\\' ? "\\" : "", length, text);
        text += GF_MAX(length, 1);
    }
    fputc('"', file);
}

void say(const char *format, ...)
{
    char line[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    flockfile(stderr); /* a batch's threads may warn at once */
    fputs("gpufilter: ", stderr);
    print_plain(stderr, line);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void warn_of_fallback(const gf_error *cause, const char *share)
{
    if (cause->text[0])
        say("warning: the CPU did %s, because the GPU failed: %s", share, cause->text);
}

void say_device(const char *device, int threads, const char *remark)
{
    say("device %s, %d thread%s: %s", device, threads, threads == 1 ? "" : "s", remark);
}

void say_times(const gf_times *t)
{
    say("ms over all threads: decode %.1f, upload %.1f, kernels %.1f, download %.1f, encode %.1f",
        t->decode * 1000, t->upload * 1000, t->kernels * 1000, t->download * 1000,
        t->encode * 1000);
}

shape_text describe_shape(gf_shape shape)
{
    static const char *const depths[] = {"8-bit", "16-bit", "float"};
    shape_text result;
    snprintf(result.text, sizeof result.text, "%dx%d %s %s", shape.width, shape.height,
             gf_layout_names[shape.layout], depths[shape.depth]);
    return result;
}
