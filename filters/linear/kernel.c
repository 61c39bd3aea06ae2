#include "filters/linear/kernel.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/scan.h"
#include "core/text.h"

enum { MAX_FILE_BYTES = 1 << 20, MAX_CELLS = GF_KERNEL_MAX_SIDE * GF_KERNEL_MAX_SIDE };

#define BLANKS " \t"
#define WORD_ENDS BLANKS ",;\r\n#"

/* What lies before a number. Of several things, the last in this list counts. */
typedef enum gap {
    GAP_BLANK,
    GAP_COMMA,
    GAP_DIGIT_COMMA, /* between two digits, so that it could be a decimal one */
    GAP_SEMICOLON,
    GAP_LINE,
    GAP_COUNT
} gap;

typedef struct cell {
    const char *at;
    gap before;
} cell;

typedef struct parser {
    const char *text;
    gf_weights *kernel;
    cell cells[MAX_CELLS];
    int count;
    int first_after[GAP_COUNT]; /* the first cell after each kind of gap, or 0 */
    bool commas_part;           /* something shows that commas are not decimal ones */
} parser;

/* Spreadsheets and word processors write these for a minus or a space. */
static char plain_character(uint32_t code)
{
    if (code == 0x2212 || code == 0x2013)
        return '-';
    if (code == 0xA0 || code == 0x202F)
        return ' ';
    const bool plain = code >= ' ' ? code < 0x7F : code == '\t' || code == '\r' || code == '\n';
    return plain ? (char)code : '?';
}

static uint32_t next_utf8(const uint8_t **at, const uint8_t *end)
{
    const uint8_t lead = *(*at)++;
    if (lead < 0xC2)
        return lead;
    uint32_t code = lead & (lead < 0xE0 ? 0x1F : 0x0F);
    for (int i = 0; i < 3 && *at < end && (**at & 0xC0) == 0x80; i++)
        code = code << 6 | (*(*at)++ & 0x3F);
    return code < 0x80 ? lead : code;
}

/* Writes one printable byte for each character, so that columns count right and errors are safe. */
static void to_ascii(gf_buffer *text)
{
    char *out = (char *)text->data;
    for (const uint8_t *at = text->data, *end = at + text->size; at < end;) {
        const uint32_t code = next_utf8(&at, end);
        if (code != 0xFEFF)
            *out++ = plain_character(code);
    }
    *out = '\0';
}

/* Puts the place before the error's text. */
static bool fail_at(const parser *p, const char *at, gf_error *err)
{
    int line = 1;
    const char *start = p->text;
    for (const char *c = p->text; c < at; c++) {
        if (*c == '\n' || (*c == '\r' && c[1] != '\n')) {
            line++;
            start = c + 1;
        }
    }
    if (!strpbrk(p->text, "\r\n"))
        return gf_fail_in(err, "column %td", at - start + 1);
    return gf_fail_in(err, "line %d, column %td", line, at - start + 1);
}

#define fail(p, at, err, ...) (gf_error_set(err, __VA_ARGS__), fail_at(p, at, err))

static int word_length(const char *word)
{
    const size_t length = 1 + strcspn(word + 1, WORD_ENDS);
    return (int)GF_MIN(length, 40);
}

static bool read_number(parser *p, const char **text, double *value, gf_error *err)
{
    const char *word = *text, *at = word;
    const bool quoted = gf_scan_char(&at, '"');
    const bool ok = gf_scan_fraction(&at, value);
    if (ok && quoted && gf_is_digit_comma(word, at))
        return fail(p, at, err, "this looks like a decimal comma; write a point instead");
    if (!ok || (quoted && !gf_scan_char(&at, '"')) || strcspn(at, WORD_ENDS) > 0)
        return fail(p, word, err, "'%.*s' is not a number or a fraction", word_length(word), word);
    if (!isfinite(*value))
        return fail(p, word, err, "this fraction divides by zero, or is too large");
    p->commas_part |= memchr(word, '.', at - word) != NULL;
    *text = at;
    return true;
}

/* A spreadsheet's #DIV/0! or #N/A, which must not pass for a comment. */
static bool is_cell_error(const char *text)
{
    return *text == '#' && strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/") >= 3;
}

/* Moves to the next number or the end. Separators may trail a line, as a spreadsheet's do. */
static bool skip_gap(const parser *p, const char **text, gap *found, gf_error *err)
{
    const char *at = *text, *hole = NULL;
    bool after_number = p->count > 0;
    *found = GAP_BLANK;
    for (; *at && strchr(WORD_ENDS, *at) && !is_cell_error(at); at++) {
        if (*at == '#') {
            at += strcspn(at, "\r\n") - 1;
        } else if (*at == '\r' || *at == '\n') {
            *found = GAP_LINE;
            hole = NULL;
            after_number = false;
        } else if (*at == ',' || *at == ';') {
            *found = GF_MAX(*found, *at == ',' ? GAP_COMMA : GAP_SEMICOLON);
            hole = hole || after_number ? hole : at;
            after_number = false;
        }
    }
    if (hole && *at)
        return fail(p, hole, err, "a number is missing before this '%c'", *hole);
    if (*found == GAP_COMMA && at == *text + 1 && gf_is_digit_comma(p->text, *text))
        *found = GAP_DIGIT_COMMA;
    *text = at;
    return true;
}

static bool read_cells(parser *p, gf_error *err)
{
    for (const char *at = p->text;; p->count++) {
        gap before;
        if (!skip_gap(p, &at, &before, err))
            return false;
        if (!*at)
            return p->count > 0 || gf_fail(err, "the kernel has no numbers");
        if (p->count == MAX_CELLS)
            return fail(p, at, err, "a kernel is at most %dx%d", GF_KERNEL_MAX_SIDE,
                        GF_KERNEL_MAX_SIDE);
        p->cells[p->count] = (cell){at, before};
        if (!p->first_after[before])
            p->first_after[before] = p->count;
        /* No number has two decimal commas. */
        p->commas_part |= before == GAP_DIGIT_COMMA && p->cells[p->count - 1].before == before;
        if (!read_number(p, &at, &p->kernel->weight[p->count], err))
            return false;
    }
}

/* The first comma that may be a decimal one, or NULL. */
static const char *doubtful_comma(const parser *p)
{
    const int after = p->first_after[GAP_DIGIT_COMMA];
    return after && !p->commas_part ? p->cells[after].at - 1 : NULL;
}

/* "0,5 1 0,5" could be three numbers or five. */
static bool check_gaps(const parser *p, gf_error *err)
{
    const int *first = p->first_after;
    const bool table = first[GAP_SEMICOLON] && first[GAP_LINE];
    bool spaced = first[GAP_BLANK];
    for (int i = 1; i < p->count; i++)
        spaced |= p->cells[i].before == GAP_COMMA && p->cells[i].at[-1] != ',';

    if (doubtful_comma(p) && (spaced || table))
        return fail(p, doubtful_comma(p), err,
                    "this could be a decimal comma; write decimals with a point, and part all "
                    "numbers in the same way");
    if (table && (first[GAP_BLANK] || first[GAP_COMMA] || first[GAP_DIGIT_COMMA]))
        return fail(p, p->cells[first[GAP_SEMICOLON]].at, err,
                    "part all rows with semicolons or all with line ends, not some with each");
    return true;
}

static bool find_shape(const parser *p, gf_error *err)
{
    gf_weights *kernel = p->kernel;
    const gap row_gap = p->first_after[GAP_LINE] ? GAP_LINE : GAP_SEMICOLON;
    kernel->width = p->first_after[row_gap] ? p->first_after[row_gap] : p->count;
    kernel->height = 0;
    for (int start = 0, end = 1; end <= p->count; end++) {
        if (end < p->count && p->cells[end].before != row_gap)
            continue;
        kernel->height++;
        if (end - start != kernel->width)
            return fail(p, p->cells[start].at, err, "row %d has %d number%s, but row 1 has %d",
                        kernel->height, end - start, end - start == 1 ? "" : "s", kernel->width);
        start = end;
    }
    if (kernel->width % 2 == 0 || kernel->height % 2 == 0 ||
        GF_MAX(kernel->width, kernel->height) > GF_KERNEL_MAX_SIDE)
        return gf_fail(err,
                       "the kernel is %d wide and %d high, but sides must be odd and at most %d",
                       kernel->width, kernel->height, GF_KERNEL_MAX_SIDE);
    return true;
}

static bool parse(parser *p, gf_error *err)
{
    if (!read_cells(p, err) || !check_gaps(p, err))
        return false;
    return find_shape(p, err) || (doubtful_comma(p) && gf_suspect_commas(err, p->text));
}

bool gf_kernel_parse(gf_weights *kernel, const void *bytes, size_t size, gf_error *err)
{
    gf_buffer text = {0};
    parser *p = gf_alloc_zero(sizeof *p, err);
    bool ok = p && gf_decode_text(&text, bytes, size, err);
    if (ok) {
        to_ascii(&text);
        p->text = (const char *)text.data;
        p->kernel = kernel;
        ok = parse(p, err);
    }
    gf_buffer_free(&text);
    free(p);
    return ok;
}

static bool read_file(gf_weights *kernel, const char *path, char *bytes, gf_error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return gf_fail_errno(err, path);
    const size_t size = fread(bytes, 1, MAX_FILE_BYTES + 1, file);
    const bool ok = !ferror(file) || gf_fail_errno(err, path);
    fclose(file);
    if (ok && size > MAX_FILE_BYTES)
        return gf_fail(err, "%s: a kernel file is at most 1 MiB", path);
    return ok && (gf_kernel_parse(kernel, bytes, size, err) || gf_fail_in(err, "%s", path));
}

bool gf_kernel_load(gf_weights *kernel, const char *value, gf_error *err)
{
    if (*value != '@')
        return gf_kernel_parse(kernel, value, strlen(value), err) || gf_fail_in(err, "--kernel");
    if (!value[1])
        return gf_fail(err, "--kernel: a file's name must follow the @");
    char *bytes = gf_alloc(MAX_FILE_BYTES + 1, err);
    const bool ok = bytes && read_file(kernel, value + 1, bytes, err);
    free(bytes);
    return ok;
}
