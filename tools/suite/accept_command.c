#include "tools/suite/accept_command.h"

#include <ctype.h>
#include <string.h>

#include "tools/text.h"

/* After an append has failed, the others do nothing. */
typedef struct builder {
    gf_buffer text;
    gf_error *err;
    bool failed;
} builder;

static void add_bytes(builder *b, const char *bytes, size_t size)
{
    b->failed = b->failed || !gf_buffer_append(&b->text, bytes, size, b->err);
}

static void add(builder *b, const char *text)
{
    add_bytes(b, text, strlen(text));
}

static bool is_plain(const char *word)
{
    while (isalnum((uint8_t)*word) || (*word && strchr("_./:+-", *word)))
        word++;
    return !*word;
}

static bool is_printable(const char *word)
{
    for (int length; (length = printable_length(word)) > 0;)
        word += length;
    return !*word;
}

/* fish reads backslashes even between single quotes, so they stand outside, as quotes do. */
static void add_quoted(builder *b, const char *word)
{
    add(b, "'");
    for (; *word; word++)
        add(b, *word == '\'' ? "'\\''" : *word == '\\' ? "'\\\\'" : (char[]){*word, '\0'});
    add(b, "'");
}

/* These bytes would not survive a page and a clipboard, and dash has no $'...'. */
static void add_through_printf(builder *b, const char *word)
{
    add(b, "\"$(printf '");
    for (; *word; word++) {
        char piece[8];
        snprintf(piece, sizeof piece, isalnum((uint8_t)*word) ? "%c" : "\\%03o", (uint8_t)*word);
        add(b, piece);
    }
    add(b, "')\"");
}

static void add_word(builder *b, const char *word)
{
    add(b, " ");
    (is_plain(word) ? add : is_printable(word) ? add_quoted : add_through_printf)(b, word);
}

static void add_option(builder *b, const gf_options *options, int index)
{
    const gf_param *param = &options->params[index];
    const gf_value *value = &options->values[index];
    const char *texts[GF_MAX_REPEATS + 1] = {value->given ? value->text : NULL};
    if (param->repeats)
        gf_options_list(options, index, texts);
    for (const char **text = texts; *text; text++) {
        add(b, " --");
        add(b, param->name);
        if (param->type != GF_PARAM_FLAG)
            add_word(b, *text);
    }
}

/* Not the device, which the reviewer may lack, nor the reports, which are being read. */
static void add_options(builder *b, const gf_options *groups)
{
    static const int own[] = {OPT_CONFIG, OPT_ALLOW_MISSING, OPT_SUITE_INCLUDE, OPT_SUITE_EXCLUDE};
    static const group shared[] = {COMPARING, READING};
    for (int i = 0; i < GF_COUNT(own); i++)
        add_option(b, &groups[REGRESSING], own[i]);
    for (int g = 0; g < GF_COUNT(shared); g++)
        for (int i = 0; groups[shared[g]].params[i].name; i++)
            add_option(b, &groups[shared[g]], i);
}

char *make_accept_command(const invocation *call, bool pruning, gf_error *err)
{
    builder b = {.err = err};
    const char *program = getenv("GPUFILTER_COMMAND");
    add(&b, program && *program && is_printable(program) ? program : "gpufilter");
    add(&b, pruning ? " regress --update --prune --accept -" : " regress --update --accept -");
    add_options(&b, call->groups);
    if (*call->arguments[0] == '-' || *call->arguments[1] == '-')
        add(&b, " --");
    add_word(&b, call->arguments[0]);
    add_word(&b, call->arguments[1]);
    add_bytes(&b, "", 1);
    if (b.failed)
        gf_buffer_free(&b.text);
    return (char *)b.text.data;
}
