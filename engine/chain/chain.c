#include "engine/chain/chain.h"

#include "core/memory.h"
#include "core/suggest.h"
#include "core/text.h"
#include "engine/chain/arguments.h"
#include "engine/chain/synonyms.h"
#include "engine/chain/tee.h"
#include "engine/chain/template.h"

enum { MAX_TEMPLATE_BYTES = 16384 };

bool gf_chain_append(gf_chain *chain, const gf_op *op, const gf_options *options, gf_error *err)
{
    if (!gf_options_complete(options, err))
        return gf_fail_in(err, "%s", op->name);
    if (op->generates && chain->count > 0)
        return gf_fail(err, "%s reads no image, so it can only start a chain", op->name);
    if (chain->count == GF_MAX_OPERATIONS)
        return gf_fail(err, "a chain has at most %d operations", GF_MAX_OPERATIONS);
    gf_operation *operations =
        gf_realloc(chain->operations, (chain->count + 1) * sizeof *operations, err);
    if (!operations)
        return false;
    chain->operations = operations;
    operations[chain->count++] = (gf_operation){.op = op, .options = *options};
    return true;
}

static const gf_op *find_op(const char *name, gf_error *err)
{
    const gf_op *op = gf_find_stage(name);
    if (op)
        return op;
    gf_suggestion suggestion = {.word = name};
    for (const gf_op *const *known = gf_ops; *known; known++)
        gf_suggestion_offer(&suggestion, (*known)->name);
    gf_suggestion_offer(&suggestion, gf_op_tee.name);
    gf_suggest_synonym(&suggestion, false);
    gf_error_unknown(err, "operation", "", &suggestion);
    return NULL;
}

static bool refuse_argument(const gf_op *op, const gf_options *options, const char *word,
                            gf_error *err)
{
    const gf_param *meant = gf_find_stage(word) ? NULL : gf_param_for_value(options, word);
    if (meant)
        return gf_fail(err, "%s: unexpected '%.100s'; did you mean '%s --%s %.100s'?", op->name,
                       word, op->name, meant->name, word);
    return gf_fail(err, "%s: unexpected '%.100s'; in a chain, | goes between operations", op->name,
                   word);
}

static bool parse_stage(gf_chain *chain, char **words, int count, gf_error *err)
{
    if (count == 0)
        return gf_fail(err, "stage %d of the chain is empty", chain->count + 1);
    const gf_op *op = find_op(words[0], err);
    if (!op)
        return false;

    gf_options options;
    gf_options_init(&options, op->params);
    char **rest = words + 1;
    const int arguments =
        gf_parse_arguments(rest, count - 1, (gf_options *[]){&options, NULL}, err);
    if (arguments < 0 ||
        (op->generates && arguments > 0 && !gf_options_set(&options, 0, rest[0], err)))
        return gf_blame_options(op->name, err);
    const int most = op->generates || op == &gf_op_tee;
    if (arguments > most)
        return refuse_argument(op, &options, rest[most], err);
    if (!gf_chain_append(chain, op, &options, err))
        return false;
    gf_operation *added = &chain->operations[chain->count - 1];
    added->path = op == &gf_op_tee && arguments > 0 ? rest[0] : NULL;
    return op != &gf_op_tee || gf_check_tee(added->path, &options, err);
}

bool gf_chain_parse_with_tees(gf_chain *chain, const char *text, gf_error *err)
{
    *chain = (gf_chain){0};
    if (!gf_split_words(&chain->words, text, err))
        return false;
    char **list = chain->words.list;
    for (int first = 0, end = 0; end <= chain->words.count; end++) {
        if (end < chain->words.count && list[end])
            continue;
        if (!parse_stage(chain, list + first, end - first, err))
            return false;
        first = end + 1;
    }
    return true;
}

bool gf_chain_parse(gf_chain *chain, const char *text, gf_error *err)
{
    return gf_chain_parse_with_tees(chain, text, err) &&
           (gf_count_tees(chain) == 0 ||
            gf_fail(err, "tee writes files, so only the program's run and batch take it"));
}

void gf_chain_free(gf_chain *chain)
{
    for (int i = 0; i < chain->count; i++) {
        gf_image_free(&chain->operations[i].second);
        gf_second_colours_destroy(chain->operations[i].second_colours);
    }
    free(chain->operations);
    gf_words_free(&chain->words);
    *chain = (gf_chain){0};
}

bool gf_chain_generates(const gf_chain *chain)
{
    return chain->count > 0 && chain->operations[0].op->generates;
}

int gf_count_tees(const gf_chain *chain)
{
    int count = 0;
    for (int i = 0; i < chain->count; i++)
        count += chain->operations[i].op == &gf_op_tee;
    return count;
}

const gf_operation *gf_nth_tee(const gf_chain *chain, int number)
{
    const gf_operation *operation = chain->operations;
    while (operation->op != &gf_op_tee || number-- > 0)
        operation++;
    return operation;
}

int gf_second_input_param(const gf_op *op)
{
    for (int i = 0; op->params && op->params[i].name; i++)
        if (op->params[i].type == GF_PARAM_IMAGE)
            return i;
    return -1;
}

const char *gf_second_input_path(const gf_operation *operation)
{
    const int index = gf_second_input_param(operation->op);
    return index < 0 ? NULL : operation->options.values[index].text;
}

bool gf_check_standard_input(const gf_chain *chain, int others, gf_error *err)
{
    int readers = others;
    for (int i = 0; i < chain->count; i++)
        readers += gf_is_standard(gf_second_input_path(&chain->operations[i]));
    return readers <= 1 || gf_fail(err, "standard input: only one input can be '-'");
}

bool gf_is_template(const gf_param *param)
{
    return param->placeholder && strcmp(param->placeholder, "TEMPLATE") == 0;
}

/* An operation has one at most. */
static bool fill_template(const char *input, gf_options *options, char *text, gf_error *err)
{
    for (int i = 0; options->params && options->params[i].name; i++) {
        gf_value *value = &options->values[i];
        if (!gf_is_template(&options->params[i]) || !value->text)
            continue;
        const gf_path_fields fields = gf_fields_of_path(input);
        if (!gf_fill_template(text, MAX_TEMPLATE_BYTES + 1, value->text, fields.list, err))
            return gf_fail_in(err, "--%s", options->params[i].name);
        value->text = text;
    }
    return true;
}

bool gf_chain_plan_for(const gf_chain *chain, const char *input, gf_plan *plan, gf_error *err)
{
    for (int i = 0; i < chain->count; i++) {
        const gf_operation *operation = &chain->operations[i];
        gf_options options = operation->options;
        const int second = gf_second_input_param(operation->op);
        if (second >= 0 && operation->second.data)
            options.values[second].image = &operation->second;
        char text[MAX_TEMPLATE_BYTES + 1];
        if (!fill_template(input, &options, text, err) ||
            !operation->op->plan(plan, options.values, err))
            return gf_fail_in(err, "%s", operation->op->name);
    }
    return true;
}

bool gf_chain_plan(const gf_chain *chain, gf_plan *plan, gf_error *err)
{
    return gf_chain_plan_for(chain, "", plan, err);
}
