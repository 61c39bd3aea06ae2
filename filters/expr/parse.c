/* Recursive descent from text to a tree. Each rule that succeeds leaves its node last. */
#include <float.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/scan.h"
#include "core/suggest.h"
#include "core/text.h"
#include "filters/expr/tree.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

enum { LONGEST_WORD = 40 }; /* in a message */

typedef struct parser {
    const char *text, *at; /* `at` never rests on a blank */
    const gf_variable *variables;
    gf_node *nodes; /* as many as the text has characters */
    int count, depth;
    gf_error *err;
} parser;

typedef struct binary_operator {
    const char *symbol;
    int level;
    gf_function function;
} binary_operator;

enum { DISJUNCTION, CONJUNCTION, EQUALITY, ORDER, SUM, PRODUCT };

/* A symbol comes before any that it starts with. */
static const binary_operator operators[] = {
    {"||", DISJUNCTION, GF_F_OR},   {"&&", CONJUNCTION, GF_F_AND}, {"==", EQUALITY, GF_F_EQUAL},
    {"!=", EQUALITY, GF_F_UNEQUAL}, {"<=", ORDER, GF_F_AT_MOST},   {">=", ORDER, GF_F_AT_LEAST},
    {"<", ORDER, GF_F_LESS},        {">", ORDER, GF_F_GREATER},    {"+", SUM, GF_F_ADD},
    {"-", SUM, GF_F_SUBTRACT},      {"*", PRODUCT, GF_F_MULTIPLY}, {"/", PRODUCT, GF_F_DIVIDE},
    {"%", PRODUCT, GF_F_MOD},
};

static const gf_variable constants[] = {
    {"pi", GF_NO_INPUT, .constant = (float)M_PI},
    {"e", GF_NO_INPUT, .constant = (float)M_E},
    {0},
};

GF_PRINTF(3) static bool fail_at(const parser *p, const char *where, const char *format, ...)
{
    char cause[256];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return gf_fail(p->err, "column %td: %s", where - p->text + 1, cause);
}

/* Only printable ASCII is quoted back. */
static bool fail_expecting(const parser *p, const char *wanted)
{
    const unsigned char first = *p->at;
    if (!first)
        return fail_at(p, p->at, "expected %s, but the expression ends", wanted);
    if (first < ' ' || first > '~')
        return fail_at(p, p->at, "expected %s, not the byte 0x%02X", wanted, first);
    const int word = (int)strspn(p->at, LETTERS DIGITS ".");
    return fail_at(p, p->at, "expected %s, not '%.*s'", wanted, GF_CLAMP(word, 1, LONGEST_WORD),
                   p->at);
}

static void advance(parser *p, size_t length)
{
    p->at += length;
    p->at += strspn(p->at, " \t\r\n");
}

static bool accept(parser *p, char symbol)
{
    if (*p->at != symbol)
        return false;
    advance(p, 1);
    return true;
}

static bool expect(parser *p, char symbol)
{
    return accept(p, symbol) || fail_expecting(p, (char[]){'\'', symbol, '\'', '\0'});
}

static int last(const parser *p)
{
    return p->count - 1;
}

static bool add_leaf(parser *p, gf_formula_input input, float constant)
{
    p->nodes[p->count++] = (gf_node){GF_F_CONSTANT, input, .constant = constant};
    return true;
}

static bool is_constant(const gf_node *node)
{
    return node->function == GF_F_CONSTANT && node->input == GF_NO_INPUT;
}

/* Squares and cubes are common, and far cheaper than powers at large. */
static gf_function cheaper(parser *p, gf_function function)
{
    const gf_node *exponent = &p->nodes[last(p)];
    if (function != GF_F_POW || !is_constant(exponent) ||
        (exponent->constant != 2 && exponent->constant != 3))
        return function;
    p->count--;
    return exponent->constant == 2 ? GF_F_SQUARE : GF_F_CUBE;
}

/* Constants are folded by the code that pixels would run, unless that could take long. */
static bool add_call(parser *p, gf_function function, int a, int b, int c)
{
    const gf_node node = {cheaper(p, function), GF_NO_INPUT, .operands = {a, b, c}};
    const int count = gf_function_infos[node.function].operands;
    float values[3] = {0};
    bool foldable = function != GF_F_MANDELBROT;
    for (int i = 0; i < count && i < GF_COUNT(values); i++) {
        foldable &= is_constant(&p->nodes[node.operands[i]]);
        values[i] = p->nodes[node.operands[i]].constant;
    }
    if (foldable) {
        p->count -= count;
        return add_leaf(p, GF_NO_INPUT, gf_apply(node.function, values[0], values[1], values[2]));
    }
    p->nodes[p->count++] = node;
    return true;
}

/* All unbounded recursion passes through here. */
static bool nested(parser *p, bool (*rule)(parser *))
{
    if (++p->depth > GF_MAX_NESTING)
        return fail_at(p, p->at, "the nesting is over %d deep", GF_MAX_NESTING);
    const bool ok = rule(p);
    p->depth--;
    return ok;
}

static bool expression(parser *p);

static bool number(parser *p)
{
    const char *start = p->at;
    double value;
    if (!gf_scan_number(&p->at, &value) || (float)value > FLT_MAX)
        return fail_at(p, start, "expected a decimal number below 3.4e38");
    advance(p, 0);
    return add_leaf(p, GF_NO_INPUT, (float)value);
}

/* A constant keeps the work bounded, and lets its cost be predicted. */
static bool check_iterations(const parser *p, const char *where)
{
    const gf_node *node = &p->nodes[last(p)];
    const float limit = node->constant;
    return (is_constant(node) && limit >= 1 && limit <= GF_MAX_ITERATIONS &&
            limit == floorf(limit)) ||
           fail_at(p, where, "max_iterations must be a constant whole number from 1 to %d",
                   GF_MAX_ITERATIONS);
}

static bool call(parser *p, gf_function function)
{
    const gf_function_info *info = &gf_function_infos[function];
    int operands[3] = {0};
    const char *start = NULL;
    if (!expect(p, '('))
        return false;
    for (int i = 0; i < info->operands; i++) {
        const bool more = i + 1 < info->operands;
        start = p->at;
        if (!nested(p, expression))
            return false;
        operands[i] = last(p);
        if (*p->at == (more ? ')' : ','))
            return fail_at(p, p->at, "%s takes %d argument%s", info->name, info->operands,
                           info->operands == 1 ? "" : "s");
        if (!expect(p, more ? ',' : ')'))
            return false;
    }
    return (function != GF_F_MANDELBROT || check_iterations(p, start)) &&
           add_call(p, function, operands[0], operands[1], operands[2]);
}

static const gf_variable *find_variable(const gf_variable *table, const char *word)
{
    while (table->name && strcmp(table->name, word) != 0)
        table++;
    return table->name ? table : NULL;
}

static bool fail_unknown(const parser *p, const char *where, const char *word)
{
    gf_suggestion suggestion = {.word = word};
    for (int f = 0; f < GF_F_CONSTANT; f++)
        gf_suggestion_offer(&suggestion, gf_function_infos[f].name);
    if (*p->at == '(' && suggestion.best)
        return fail_at(p, where, "unknown function '%s'; did you mean '%s'?", word,
                       suggestion.best);
    if (*p->at == '(')
        return fail_at(p, where, "unknown function '%s'", word);

    char known[128] = "";
    for (const gf_variable *v = p->variables; v->name; v++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s, ", v->name);
    return fail_at(p, where, "unknown name '%s'; the names are %spi and e", word, known);
}

static bool name(parser *p)
{
    const char *start = p->at;
    const size_t length = strspn(start, LETTERS DIGITS);
    char word[LONGEST_WORD + 1] = "";
    memcpy(word, start, GF_MIN(length, LONGEST_WORD));
    advance(p, length);

    for (int f = 0; f < GF_F_CONSTANT; f++)
        if (strcmp(word, gf_function_infos[f].name) == 0)
            return call(p, f);
    const gf_variable *variable = find_variable(p->variables, word);
    if (!variable && !(variable = find_variable(constants, word)))
        return fail_unknown(p, start, word);
    if (variable->refusal)
        return fail_at(p, start, "'%s' %s", word, variable->refusal);
    return add_leaf(p, variable->input, variable->constant);
}

static bool primary(parser *p)
{
    if (accept(p, '('))
        return nested(p, expression) && expect(p, ')');
    if (*p->at && strchr(DIGITS ".", *p->at))
        return number(p);
    if (*p->at && strchr(LETTERS, *p->at))
        return name(p);
    return fail_expecting(p, "a number, a name or '('");
}

/* Signs and powers: -x^2 is -(x^2), and 2^-x^2 is 2^(-(x^2)). */
static bool factor(parser *p)
{
    if (accept(p, '+'))
        return nested(p, factor);
    if (accept(p, '-'))
        return nested(p, factor) && add_call(p, GF_F_NEGATE, last(p), 0, 0);
    if (accept(p, '!'))
        return nested(p, factor) && add_call(p, GF_F_NOT, last(p), 0, 0);
    if (!primary(p))
        return false;
    if (strncmp(p->at, "**", 2) == 0)
        return fail_at(p, p->at, "a power is written with ^");
    const int base = last(p);
    return !accept(p, '^') || (nested(p, factor) && add_call(p, GF_F_POW, base, last(p), 0));
}

static const binary_operator *next_operator(const parser *p)
{
    for (const binary_operator *op = operators; op < operators + GF_COUNT(operators); op++)
        if (strncmp(p->at, op->symbol, strlen(op->symbol)) == 0)
            return op;
    return NULL;
}

/* Factors joined by operators of at least this level. */
static bool binary(parser *p, int level)
{
    if (!factor(p))
        return false;
    const binary_operator *op, *previous = NULL;
    for (; (op = next_operator(p)) && op->level >= level; previous = op) {
        if (op->level == ORDER && previous && previous->level == ORDER)
            return fail_at(p, p->at, "comparisons do not chain; write a < b && b < c");
        const int left = last(p);
        advance(p, strlen(op->symbol));
        if (!binary(p, op->level + 1) || !add_call(p, op->function, left, last(p), 0))
            return false;
    }
    return true;
}

static bool expression(parser *p)
{
    if (!binary(p, DISJUNCTION))
        return false;
    const int condition = last(p);
    if (!accept(p, '?'))
        return true;
    if (!nested(p, expression))
        return false;
    const int chosen = last(p);
    return expect(p, ':') && nested(p, expression) &&
           add_call(p, GF_F_SELECT, condition, chosen, last(p));
}

gf_formula *gf_formula_parse(const char *text, const gf_variable *variables, gf_error *err)
{
    text = gf_after_bom(text);
    const size_t length = strlen(text);
    if (length > GF_MAX_FORMULA_TEXT) {
        gf_error_set(err, "the expression is longer than 64 KiB");
        return NULL;
    }
    parser p = {text, text, variables, gf_alloc((length + 1) * sizeof(gf_node), err), .err = err};
    advance(&p, 0);
    const bool ok = p.nodes && expression(&p) && (!*p.at || fail_expecting(&p, "an operator"));
    if (!ok && *p.at == ',')
        gf_suspect_commas(err, text);
    gf_formula *formula = ok ? gf_tasks(p.nodes, p.count, err) : NULL;
    free(p.nodes);
    return formula;
}
