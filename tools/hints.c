#include "tools/hints.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/chain/arguments.h"
#include "engine/chain/tee.h"
#include "io/format.h"

/* Words as a shell takes them. What does not fit is cut off. */
typedef struct line {
    char text[600];
    int length;
} line;

static void add_text(line *l, const char *text, int length)
{
    length = GF_MIN(length, (int)sizeof l->text - 1 - l->length);
    memcpy(l->text + l->length, text, length);
    l->text[l->length += length] = '\0';
}

static void add_unquoted(line *l, const char *words)
{
    add_text(l, " ", l->length > 0 && *words);
    add_text(l, words, (int)strlen(words));
}

static bool needs_quotes(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((uint8_t)*at) && (uint8_t)*at < 128 && !strchr("%+,-./:=@_", *at))
            return true;
    return !*word;
}

static void add_word(line *l, const char *word)
{
    if (!needs_quotes(word)) {
        add_unquoted(l, word);
        return;
    }
    const char *quote = strchr(word, '\'') && !strpbrk(word, "\"$`\\!") ? "\"" : "'";
    add_unquoted(l, quote);
    for (; *word; word++)
        *word == *quote ? add_text(l, "'\\''", 4) : add_text(l, word, 1);
    add_text(l, quote, 1);
}

/* Some of the words that were typed, and the text that takes each one's place. */
typedef struct changes {
    const char *old[2];
    line new[2];
    const char *ending;
} changes;

/* Whether the word is one of a long list of files, of which a few are enough to show. */
static bool is_elided(const invocation *call, const char *word)
{
    enum { SHOWN = 3 };
    for (int i = SHOWN; call->count > SHOWN + 2 && i < call->count - 1; i++)
        if (call->arguments[i] == word)
            return true;
    return false;
}

static bool suggest(const invocation *call, const char *cause, const changes *c, gf_error *err)
{
    line meant = {0};
    bool eliding = false;
    for (char *const *word = call->typed; *word; word++) {
        const bool changed = *word == c->old[0] || *word == c->old[1];
        const bool elided = !changed && is_elided(call, *word);
        if (changed)
            add_unquoted(&meant, c->new[*word == c->old[1]].text);
        else if (!elided)
            add_word(&meant, *word);
        else if (!eliding)
            add_unquoted(&meant, "...");
        eliding = elided;
    }
    add_unquoted(&meant, c->ending ? c->ending : "");
    return gf_fail(err, "%s: %.300s; did you mean: gpufilter %s",
                   call->op ? call->op->name : call->command->name, cause, meant.text);
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Free text, as in `text Hello a b`, is known only by standing first. */
static const gf_param *param_for_argument(const invocation *call, int index)
{
    const char *word = call->arguments[index];
    if (access(word, F_OK) == 0)
        return NULL;
    const gf_param *found = gf_param_for_value(&call->op_options, word),
                   *first = call->op_options.params;
    const bool lacks_text =
        first->required && first->type == GF_PARAM_TEXT && !call->op_options.values->given;
    return !found && index == 0 && lacks_text && !gf_format_of_extension(word) ? first : found;
}

bool check_bare_value(const invocation *call, gf_error *err)
{
    const int files = call->groups[DESTINATION].values[OPT_OUTPUT].given ? 1 : 2;
    if (call->op->generates || call->count <= files || option_with_one_minus(call))
        return true;
    /* A blend's third argument is its output, which may have any name. */
    const int count = call->count - (files == 2 && gf_second_input_param(call->op) >= 0);
    for (int i = 0; i < count; i++) {
        const char *word = call->arguments[i];
        const gf_param *param = param_for_argument(call, i);
        if (!param)
            continue;
        changes c = {.old = {word}};
        c.new->length = snprintf(c.new->text, sizeof c.new->text, "--%s", param->name);
        add_word(c.new, word);
        return suggest(call, "a value needs its option's name", &c, err);
    }
    return true;
}

/* ImageMagick's prefixes for PNG's kinds, and what makes the same here. */
static const char *advice_for_png(const char *bits)
{
    static const char *const kinds[][2] = {
        {"8", "quantize reduces an image to 256 colours"},
        {"24", "convert --layout rgb --depth 8 makes such a PNG"},
        {"32", "convert --layout rgba --depth 8 makes such a PNG"},
        {"48", "convert --layout rgb --depth 16 makes such a PNG"},
        {"64", "convert --layout rgba --depth 16 makes such a PNG"},
    };
    for (int i = 0; i < GF_COUNT(kinds); i++)
        if (strcmp(bits, kinds[i][0]) == 0)
            return kinds[i][1];
    return NULL;
}

bool check_format_prefix(const invocation *call, const char *output, gf_error *err)
{
    char name[8], cause[300];
    const int length = (int)strcspn(output, ":/");
    if (output[length] != ':' || length >= (int)sizeof name || !output[length + 1])
        return true;
    for (int i = 0; i < length; i++)
        name[i] = (char)tolower((uint8_t)output[i]);
    name[length] = '\0';
    const char *advice = strncmp(name, "png", 3) == 0 ? advice_for_png(name + 3) : NULL;
    const char *path = output + length + 1, *format_name = advice ? "png" : name;
    const gf_format *format = gf_output_format(path, format_name, &(gf_error){0});
    if (!format)
        return true;

    changes c = {.old = {output}};
    add_word(c.new, path);
    if (format != gf_format_of_extension(path)) {
        add_unquoted(c.new, "--format");
        add_unquoted(c.new, format_name);
    }
    if (strcmp(name, "png8") == 0 && call->op && strcmp(call->op->name, "convert") == 0 &&
        !first_given(&call->op_options)) {
        c.old[1] = call->arguments[-1]; /* the command's name */
        add_unquoted(&c.new[1], "quantize");
    }
    snprintf(cause, sizeof cause, "'%.*s:' before a name chooses no format (%s)", length, output,
             advice ? advice : "a file that is so named needs ./");
    return suggest(call, cause, &c, err);
}

static changes as_output(const char *argument)
{
    changes c = {.old = {argument}};
    add_unquoted(c.new, "-o");
    add_word(c.new, argument);
    return c;
}

/* Makes the last argument -o's value, unless it is another input. */
static changes with_directory(const invocation *call)
{
    const char *last = call->arguments[call->count - 1];
    return gf_format_of_extension(last) || is_file(last) ? (changes){.ending = "-o DIR"}
                                                         : as_output(last);
}

bool check_batch_of_tree(const invocation *call, gf_error *err)
{
    if (!is_file(call->arguments[1]))
        return true;
    changes c = with_directory(call);
    c.old[1] = call->arguments[-1]; /* the command's name */
    add_unquoted(&c.new[1], "run");
    char cause[300];
    snprintf(cause, sizeof cause, "%.200s: Not a directory", call->arguments[1]);
    return suggest(call, cause, &c, err);
}

bool fail_without_output(const invocation *call, gf_error *err)
{
    const char *last = call->arguments[call->count - 1];
    changes c = {.ending = "-o OUT"};
    if (call->count > 1 && !is_file(last))
        c = as_output(last);
    return suggest(call, "-o OUT is required", &c, err);
}

void explain_several_inputs(const invocation *call, gf_error *err)
{
    const int first = call->op ? 0 : 1;
    if (!(call->command->groups & 1u << DESTINATION) || call->count < first + 3)
        return;
    const bool ends_in_image = gf_format_of_extension(call->arguments[call->count - 1]);
    for (int i = first; i < call->count - !ends_in_image; i++)
        if (!is_file(call->arguments[i]))
            return;
    const changes c = with_directory(call);
    const gf_error usage = *err;
    suggest(call, strchr(usage.text, ' ') + 1, &c, err); /* which names the command again */
}

static const gf_param *find_param(const gf_param *params, const char *word)
{
    const size_t length = strcspn(word + 2, "=");
    for (; params && params->name; params++)
        if (strlen(params->name) == length && strncmp(params->name, word + 2, length) == 0)
            return params;
    return NULL;
}

static const gf_param *find_command_param(const command *what, const char *word)
{
    const gf_param *param = NULL;
    for (int g = 0; g < GROUP_COUNT && !param; g++)
        if (g == GENERAL || what->groups & 1u << g)
            param = find_param(group_params[g], word);
    return param;
}

/* Divides a chain's words between the chain and the command line. Returns the first that moved. */
static const gf_param *move_options(const command *what, const gf_words *words, line *chain,
                                    line *moved)
{
    const gf_param *first = NULL;
    const gf_op *op = NULL;
    for (int i = 0; i < words->count; i++) {
        const char *word = words->list[i];
        if (!word) {
            add_unquoted(chain, "|");
            continue;
        }
        op = i == 0 || !words->list[i - 1] ? gf_find_stage(word) : op;
        const gf_param *own = op && gf_is_option(word) ? find_param(op->params, word) : NULL;
        const gf_param *stray =
            op && gf_is_option(word) && !own ? find_command_param(what, word) : NULL;
        const gf_param *param = own ? own : stray;
        first = first ? first : stray;
        add_word(stray ? moved : chain, word);
        if (param && param->type != GF_PARAM_FLAG && !strchr(word, '=') && i + 1 < words->count &&
            words->list[i + 1])
            add_word(stray ? moved : chain, words->list[++i]);
    }
    return first;
}

void explain_options_in_chain(const invocation *call, gf_error *err)
{
    gf_words words = {0};
    line chain = {0}, moved = {0};
    const gf_param *stray =
        err->kind == GF_OTHER_ERROR && gf_split_words(&words, call->arguments[0], &(gf_error){0})
            ? move_options(call->command, &words, &chain, &moved)
            : NULL;
    gf_words_free(&words);
    if (!stray)
        return;
    changes c = {.old = {call->arguments[0]}};
    add_word(c.new, chain.text);
    add_unquoted(c.new, moved.text);
    char cause[80];
    snprintf(cause, sizeof cause, "--%s goes outside the chain's quotes", stray->name);
    suggest(call, cause, &c, err);
}
