#include "workflows/regress/accept_list.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/scan.h"
#include "core/text.h"
#include "io/fs/input.h"

enum { MAX_BYTES = 64 << 20 };

static const char BLANKS[] = " \t\r";

static bool scan_hex(const char **text, int digits, uint64_t *value)
{
    *value = 0;
    for (int i = 0; i < digits; i++, ++*text) {
        const int digit = tolower((uint8_t) * *text);
        if (!isxdigit(digit))
            return false;
        *value = *value << 4 | (digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    return true;
}

static bool percent_decode(char *to, const char *from, gf_error *err)
{
    while (*from) {
        uint64_t byte = (uint8_t)*from++;
        if (byte == '%' && (!scan_hex(&from, 2, &byte) || byte == 0))
            return gf_fail(err, "a %% in a path must be written as %%25");
        *to++ = (char)byte;
    }
    *to = '\0';
    return true;
}

/* The path is decoded over the line's own text. */
static bool parse_line(char *line, gf_accepted *item, gf_error *err)
{
    const char *at = line;
    uint64_t *digests = item->fingerprint.digests;
    if (!scan_hex(&at, GF_DIGEST_DIGITS, &digests[0]) || !gf_scan_char(&at, '-') ||
        !scan_hex(&at, GF_DIGEST_DIGITS, &digests[1]) || strspn(at, BLANKS) == 0)
        return gf_fail(err, "expected a fingerprint and a path, as the report's command has them");
    item->path = line;
    return percent_decode(line, at + strspn(at, BLANKS), err) &&
           (strlen(line) < PATH_MAX || gf_fail(err, "the path is too long"));
}

static char *trim(char *line)
{
    for (char *end = line + strlen(line); end > line && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return line + strspn(line, BLANKS);
}

static bool parse_lines(char *text, gf_buffer *items, gf_error *err)
{
    for (int number = 1; text; number++) {
        gf_accepted item;
        char *line = trim(strsep(&text, "\n"));
        if (*line &&
            !(parse_line(line, &item, err) && gf_buffer_append(items, &item, sizeof item, err)))
            return gf_fail_in(err, "line %d", number);
    }
    return items->size > 0 || gf_fail(err, "it lists no images");
}

static bool read_text(gf_buffer *text, const char *path, gf_error *err)
{
    gf_input in;
    const bool ok =
        gf_input_open(&in, path, err) && gf_input_fill(&in, MAX_BYTES + 1, err) &&
        (in.available <= MAX_BYTES || gf_fail(err, "it is larger than %d MiB", MAX_BYTES >> 20)) &&
        gf_decode_text(text, in.next, in.available, err) &&
        (!memchr(text->data, '\0', text->size) || gf_fail(err, "it is not text"));
    gf_input_close(&in);
    return ok;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const gf_accepted *)a)->path, ((const gf_accepted *)b)->path);
}

bool gf_accept_list_read(gf_accept_list *list, const char *path, gf_error *err)
{
    gf_buffer items = {0};
    const bool ok =
        read_text(&list->text, path, err) && parse_lines((char *)list->text.data, &items, err);
    list->items = (gf_accepted *)items.data;
    list->count = (int)(items.size / sizeof *list->items);
    if (!ok)
        return gf_fail_in(err, "%s", gf_is_standard(path) ? "standard input" : path);
    qsort(list->items, list->count, sizeof *list->items, by_path);
    return true;
}

void gf_accept_list_free(gf_accept_list *list)
{
    free(list->items);
    gf_buffer_free(&list->text);
}

static int by_directory(const void *directory, const void *item)
{
    const char *path = ((const gf_accepted *)item)->path;
    const size_t length = strlen(directory);
    const int order = strncmp(directory, path, length);
    return order ? order : '/' - (uint8_t)path[length];
}

bool gf_accept_list_has(const gf_accept_list *list, const char *path)
{
    const gf_accepted key = {.path = path};
    return bsearch(&key, list->items, list->count, sizeof key, by_path);
}

bool gf_accept_list_has_below(const gf_accept_list *list, const char *directory)
{
    return bsearch(directory, list->items, list->count, sizeof *list->items, by_directory);
}

/* Blanks at either end would be trimmed. */
static bool needs_encoding(const char *path, const char *at)
{
    return *at == ' ' ? at == path || !at[1] : *at < ' ' || *at > '~' || strchr("%'\"\\`!", *at);
}

const char *gf_format_accepted(gf_accept_line *line, gf_accepted item)
{
    const uint64_t *digests = item.fingerprint.digests;
    char *to = line->text;
    to += sprintf(to, "%0*" PRIx64 "-%0*" PRIx64 "%s", GF_DIGEST_DIGITS, digests[0],
                  GF_DIGEST_DIGITS, digests[1], *item.path ? " " : "");
    for (const char *at = item.path; *at && at < item.path + PATH_MAX - 1; at++)
        to += sprintf(to, needs_encoding(item.path, at) ? "%%%02X" : "%c", (uint8_t)*at);
    return line->text;
}
