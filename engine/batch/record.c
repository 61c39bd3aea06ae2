#include "engine/batch/record.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/hash.h"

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

bool gf_same_output_stamp(gf_stamp a, gf_stamp b)
{
    return a.size == b.size && a.modified == b.modified;
}

bool gf_same_stamp(gf_stamp a, gf_stamp b)
{
    return gf_same_output_stamp(a, b) && a.changed == b.changed;
}

/* The numbers that follow the checksum, in order. */
#define NUMBERS_OF(r)                                                                              \
    {                                                                                              \
        &(r)->written, &(r)->recipe, &(r)->input_stamp.size, &(r)->input_stamp.modified,           \
            &(r)->input_stamp.changed, &(r)->output_stamp.size, &(r)->output_stamp.modified        \
    }

static void print_number(uint8_t *to, uint64_t number)
{
    char text[FIELD + 1];
    snprintf(text, sizeof text, "%016" PRIx64 "\t", number);
    memcpy(to, text, FIELD);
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

static bool parse_hex(char **text, int digits, uint64_t *number)
{
    for (*number = 0; digits-- > 0; ++*text) {
        const char c = **text;
        if ((c < '0' || c > '9') && (c < 'a' || c > 'f'))
            return false;
        *number = *number << 4 | (c <= '9' ? c - '0' : c - 'a' + 10);
    }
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

bool gf_record_parse(gf_record *record, char *line)
{
    *record = (gf_record){0};
    uint64_t *const numbers[] = NUMBERS_OF(record), checksum;
    if (!parse_number(&line, &checksum) || checksum != gf_hash_text(line))
        return false;
    for (int i = 0; i < GF_COUNT(numbers); i++)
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
