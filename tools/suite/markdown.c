/* Results as GitHub's Markdown, for a comment on a pull request or a job's summary. */
#include <string.h>

#include "tools/suite/reports.h"
#include "tools/text.h"

/* A comment holds 65,536 characters. No row is as long as the room between the two limits. */
enum { MOST_BYTES = 60000, TABLE_BYTES = 32000, MOST_ROWS = 200 };

static int longest_run_of_backticks(const char *text)
{
    int longest = 0;
    for (int run = 0; *text; text++) {
        run = *text == '`' ? run + 1 : 0;
        longest = GF_MAX(longest, run);
    }
    return longest;
}

static int write_backticks(FILE *file, int count)
{
    for (int i = 0; i < count; i++)
        fputc('`', file);
    return count;
}

/*
 * Only in a code span does GitHub leave @names, #numbers and addresses alone too. A bar would
 * still end a table's cell, and parsers disagree about a backslash before one. Returns its size.
 */
static int write_code(FILE *file, const char *text, bool in_table)
{
    const int fence = longest_run_of_backticks(text) + 1;
    const char *padding = fence > 1 || *text == ' ' ? " " : "";
    int size = write_backticks(file, fence);
    size += fprintf(file, "%s", padding);
    for (int length; *text; text += GF_MAX(length, 1)) {
        length = printable_length(text);
        if (length == 0 || (in_table && strncmp(text, "\\|", 2) == 0))
            size += fprintf(file, "\\x%02x", (uint8_t)*text);
        else
            size += fprintf(file, "%s%.*s", in_table && *text == '|' ? "\\" : "", length, text);
    }
    size += fprintf(file, "%s", padding);
    return size + write_backticks(file, fence);
}

static int write_row(FILE *file, const gf_case *c)
{
    const sentence s = describe_case(c);
    const bool has_names = c->error || (c->comparison && c->comparison->band_count > 0);
    int size = fprintf(file, "| %s | ", verdict_names[c->verdict]);
    size += write_code(file, c->path, true);
    size += fprintf(file, " | ");
    size += has_names ? write_code(file, s.text, true) : fprintf(file, "%s", s.text);
    return size + fprintf(file, " |\n");
}

/* Returns how many cases it has left out. */
static int write_table(FILE *file, const gf_suite *suite, int *size)
{
    static const gf_verdict order[] = {GF_UNJUDGED, GF_CHANGED, GF_MISSING, GF_ADDED};
    *size += fprintf(file, "\n| Status | Image | Details |\n| --- | --- | --- |\n");
    int rows = 0;
    for (int i = 0; i < GF_COUNT(order); i++) {
        for (const gf_case *c = suite->cases; c < suite->cases + suite->count; c++) {
            if (c->verdict == order[i] && gf_case_failed(suite, c) && rows < MOST_ROWS &&
                *size < TABLE_BYTES) {
                *size += write_row(file, c);
                rows++;
            }
        }
    }
    return gf_count_failed(suite) - rows;
}

static size_t size_of_list(const gf_suite *suite)
{
    size_t size = 0;
    gf_accept_line line;
    for (const gf_case *c = suite->cases; c < suite->cases + suite->count; c++)
        if (gf_case_reviewable(suite, c))
            size += strlen(accept_line_of(c, &line)) + 1;
    return size;
}

/* Each line starts with `echo` or a fingerprint, so none can close the block. */
static void write_command(FILE *file, const results *r, int size)
{
    enum { FRAMING_BYTES = 256 };
    const gf_suite *suite = r->suite;
    const char *accept = r->commands[suite->verdicts[GF_MISSING] > gf_count_skipped(suite)];
    const size_t list = size_of_list(suite);
    if (list == 0 || size + list + strlen(accept) + FRAMING_BYTES > MOST_BYTES)
        return;
    fputs("\n<details><summary>The command that accepts these changes</summary>\n\n```sh\n", file);
    const char *before = "echo '";
    gf_accept_line line;
    for (const gf_case *c = suite->cases; c < suite->cases + suite->count; c++) {
        if (gf_case_reviewable(suite, c)) {
            fprintf(file, "%s%s", before, accept_line_of(c, &line));
            before = "\n";
        }
    }
    fprintf(file, "' | %s\n```\n\n</details>\n", accept);
}

void write_markdown(FILE *file, const results *r)
{
    if (r->failure) {
        fputs("### ❌ The images could not be compared\n\n", file);
        write_code(file, r->failure->text, false);
        fputc('\n', file);
        return;
    }
    const bool any = gf_count_failed(r->suite) > 0;
    const bool refused = r->suite->updating && !r->updated;
    int size = fprintf(file, "### %s %s%s\n", refused || (any && !r->updated) ? "❌" : "✅",
                       describe_results(r).text, refused ? "; the update failed" : "");
    const int left_out = any ? write_table(file, r->suite, &size) : 0;
    if (left_out > 0)
        fprintf(file, "\n%d more %s not listed here.\n", left_out, left_out == 1 ? "is" : "are");
    else if (!r->updated)
        write_command(file, r, size);
}
