#include "workflows/batch/record.h"

#include <stdio.h>

#include "core/hash.h"
#include "io/fs/paths.h"

enum { DIGITS = 16, FIELD = DIGITS + 1 }; /* every number has this many, and then a tab */

uint64_t gf_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

gf_stamp gf_stamp_of(const struct stat *status)
{
    return (gf_stamp){status->st_size, gf_nanoseconds(status->st_mtim),
                      gf_nanoseconds(status->st_ctim)};
}

bool gf_same_size_and_time(gf_stamp a, gf_stamp b)
{
    return a.size == b.size && a.modified == b.modified;
}

bool gf_same_stamp(gf_stamp a, gf_stamp b)
{
    return gf_same_size_and_time(a, b) && a.changed == b.changed;
}

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(gf_base_name(path), '.');
    return dot ? dot : "";
}

bool gf_record_names_input(const gf_record *record, const char *input)
{
    return strcmp(extension_of(record->input), extension_of(input)) == 0;
}

/* The numbers that follow the line's hash, in order. Version 1 has only the first seven. */
enum { VERSION_1_NUMBERS = 7 };
#define NUMBERS_OF(r)                                                                              \
    {                                                                                              \
        &(r)->written, &(r)->recipe, &(r)->input_stamp.size, &(r)->input_stamp.modified,           \
            &(r)->input_stamp.changed, &(r)->output_stamp.size, &(r)->output_stamp.modified,       \
            &(r)->output_stamp.changed, &(r)->checksum, &(r)->origin, &(r)->mount, &(r)->flags     \
    }

static void print_number(uint8_t *to, uint64_t number)
{
    for (int i = DIGITS - 1; i >= 0; i--, number >>= 4)
        to[i] = "0123456789abcdef"[number & 15];
    to[DIGITS] = '\t';
}

static void print_path(gf_buffer *line, const char *path)
{
    for (const uint8_t *at = (const uint8_t *)path; *at; at++) {
        if (*at < ' ' || *at == '%')
            line->size += snprintf((char *)line->data + line->size, 4, "%%%02x", *at);
        else
            line->data[line->size++] = *at;
    }
}

bool gf_record_print(const gf_record *record, gf_buffer *line, gf_error *err)
{
    const uint64_t *const numbers[] = NUMBERS_OF(record);
    const size_t fixed = (1 + GF_COUNT(numbers)) * FIELD;
    if (!gf_buffer_reserve(line, fixed + 3 * (strlen(record->input) + strlen(record->output)) + 2,
                           err))
        return false;
    for (int i = 0; i < GF_COUNT(numbers); i++)
        print_number(line->data + (1 + i) * FIELD, *numbers[i]);
    line->size = fixed;
    print_path(line, record->input);
    line->data[line->size++] = '\t';
    print_path(line, record->output);
    print_number(line->data, gf_hash(line->data + FIELD, line->size - FIELD));
    line->data[line->size++] = '\n';
    return true;
}

/* By a table, since no branch on random digits can be predicted. */
static bool parse_hex(char **text, int digits, uint64_t *number)
{
    static const uint8_t successor[256] = {
        ['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['a'] = 11, 12, 13, 14, 15, 16,
    };
    uint64_t value = 0;
    for (int i = 0; i < digits; i++) {
        const int digit = successor[(uint8_t)(*text)[i]] - 1;
        if (digit < 0)
            return false;
        value = value << 4 | digit;
    }
    *text += digits;
    *number = value;
    return true;
}

static bool parse_number(char **text, uint64_t *number)
{
    return parse_hex(text, DIGITS, number) && *(*text)++ == '\t';
}

static bool unescape(char *path)
{
    char *out = path;
    while (*path) {
        uint64_t byte = (uint8_t)*path++;
        if (byte == '%' && !parse_hex(&path, 2, &byte))
            return false;
        *out++ = (char)byte;
    }
    *out = '\0';
    return true;
}

static int count_tabs(const char *text)
{
    int count = 0;
    for (; (text = strchr(text, '\t')); text++)
        count++;
    return count;
}

bool gf_record_parse(gf_record *record, char *line)
{
    *record = (gf_record){.flags = GF_RECORD_VERSION_1};
    uint64_t *const numbers[] = NUMBERS_OF(record), hash;
    if (!parse_number(&line, &hash) || hash != gf_hash_text(line))
        return false;
    const int count = count_tabs(line) - 1;
    if (count != VERSION_1_NUMBERS && count != GF_COUNT(numbers))
        return false;
    for (int i = 0; i < count; i++)
        if (!parse_number(&line, numbers[i]))
            return false;
    char *tab = strchr(line, '\t');
    if (!tab)
        return false;
    *tab = '\0';
    record->input = line;
    record->output = tab + 1;
    return unescape(line) && unescape(tab + 1);
}
