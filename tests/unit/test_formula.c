/* The expression parser and scheduler, and the tuned CPU evaluator. */
#include <stdio.h>

#include "filters/expr/tree.h"
#include "tests/support/formulas.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

static const gf_variable variables[] = {{"x", .input = GF_IN_X}, {"y", .input = GF_IN_Y}, {0}};

/* At x = 3 and y = 2. */
static float value_of(const char *text)
{
    gf_error err;
    gf_formula *formula = gf_formula_parse(text, variables, &err);
    assert_ok(formula);
    const float value = gf_formula_run(formula, (float[GF_MAX_REGISTERS]){3, 2});
    free(formula);
    return value;
}

static void operators_bind_as_documented(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        float value;
    } cases[] = {
        {"-x^2", -9},
        {"(-x)^2", 9},
        {"y^x^y", 512},
        {"y^-y", 0.25f},
        {"-2^2", -4},
        {"x^3", 27},
        {"x - y - 1", 0},
        {"12/x/y", 2},
        {"1 + x*y", 7},
        {"x*5 % 4", 3},
        {"-x % y", 1},
        {"x % -y", -1},
        {"x > y == 1", 1},
        {"x <= y + 1", 1},
        {"x != 3", 0},
        {"1 || x && 0", 1},
        {"!x + 1", 1},
        {"x < y ? 1 : y < x ? 2 : 3", 2},
        {"x ? y ? 4 : 5 : 6", 4},
        {"--+x", 3},
        {" \tx\n", 3},
        {".5e1 + 2.", 7},
        {"1e-1*10", 1},
        {"pi", (float)M_PI},
        {"e", (float)M_E},
        {"0 ? 1/0 : x", 3},
        {"round(2.5) + round(-2.5)", 1},
        {"round(0.49999997)", 0},
        {"fract(-0.25)", 0.75f},
        {"clamp(x, 0, y)", 2},
        {"mix(y, x, 0.25)", 2.25f},
        {"step(y, x)", 1},
        {"sign(-x)", -1},
        {"smoothstep(y, 4, x)", 0.5f},
        {"mandelbrot(0, 0, 5*5)", 25},
        {"mandelbrot(1, 0, 9)", 3},
    };
    for (int i = 0; i < GF_COUNT(cases); i++)
        if (value_of(cases[i].text) != cases[i].value)
            fail_test("%s is %g", cases[i].text, value_of(cases[i].text));
}

static void errors_name_the_column(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"x +", "column 4: expected a number, a name or '(', but the expression ends"},
        {"sin(x", "column 6: expected ')'"},
        {"2 x", "column 3: expected an operator, not 'x'"},
        {"x)", "column 2: expected an operator, not ')'"},
        {"1 + sqr(x)", "column 5: unknown function 'sqr'; did you mean 'sqrt'?"},
        {"EPX(x)", "column 1: unknown function 'EPX'; did you mean 'exp'?"},
        {"SMOOTH(x)", "column 1: unknown function 'SMOOTH'; did you mean 'smoothstep'?"},
        {"x*z", "column 3: unknown name 'z'; the names are x, y, pi and e"},
        {"sin x", "column 5: expected '('"},
        {"atan2(x)", "column 8: atan2 takes 2 arguments"},
        {"sin(x, y)", "column 6: sin takes 1 argument"},
        {"x ? 1", "column 6: expected ':'"},
        {"x**2", "column 2: a power is written with ^"},
        {"0 < x+1 < 1", "column 9: comparisons do not chain"},
        {"1e39", "column 1: expected a decimal number"},
        {"0x10", "column 1: expected a decimal number"},
        {"x\033[2J", "column 2: expected an operator, not the byte 0x1B"},
        {"mandelbrot(x, y, x)", "column 18: max_iterations must be"},
        {"mandelbrot(x, y, 1e7)", "column 18: max_iterations must be"},
    };
    gf_error err;
    for (int i = 0; i < GF_COUNT(cases); i++)
        assert_fails_with(gf_formula_parse(cases[i][0], variables, &err), cases[i][1]);
}

/* `before` and `after`, each `count` times, around x. */
static const char *wrapped(const char *before, const char *after, int count)
{
    static char text[2 * GF_MAX_FORMULA_TEXT];
    char *end = text;
    for (int i = 0; i <= 2 * count; i++)
        end = stpcpy(end, i < count ? before : i == count ? "x" : after);
    return text;
}

static void limits_are_exact(void **state)
{
    (void)state;
    static const char *const nests[][2] = {{"(", ")"},   {"abs(", ")"},    {"-", ""},
                                           {"0?y:", ""}, {"0*y+1*(", ")"}, {"", "^1"}};
    gf_error err;
    for (int i = 0; i < GF_COUNT(nests); i++) {
        assert_true(value_of(wrapped(nests[i][0], nests[i][1], 200)) == 3);
        assert_fails_with(gf_formula_parse(wrapped(nests[i][0], nests[i][1], 201), variables, &err),
                          "over 200 deep");
    }
    assert_true(value_of(wrapped("", "+y", 32767)) == 3 + 2 * 32767);
    assert_true(value_of(wrapped(" ", "", 65535)) == 3);
    assert_fails_with(gf_formula_parse(wrapped(" ", "", 65536), variables, &err), "64 KiB");
}

/* Writes a random expression, and computes it directly on the way. */
static float write_random(rng *r, char **end, int depth)
{
    static const char *const leaves[] = {"x", "y", "2", "3", "0.75"};
    static const float leaf_values[] = {3, 2, 2, 3, 0.75f};
    static const gf_function functions[] = {GF_F_SIN, GF_F_ATAN2, GF_F_HYPOT, GF_F_MIX, GF_F_MOD};
    const int pick = random_int(r, 0, 4);
    if (depth == 0 || random_int(r, 0, 5) == 0) {
        *end = stpcpy(*end, leaves[pick]);
        return leaf_values[pick];
    }
    const gf_function_info *info = &gf_function_infos[functions[pick]];
    float operands[3] = {0};
    *end = stpcpy(*end, info->name);
    for (int i = 0; i < info->operands; i++) {
        *end = stpcpy(*end, i == 0 ? "(" : ",");
        operands[i] = write_random(r, end, depth - 1);
    }
    *end = stpcpy(*end, ")");
    return gf_apply(functions[pick], operands[0], operands[1], operands[2]);
}

static void scheduling_and_folding_keep_the_value(void **state)
{
    (void)state;
    static char text[GF_MAX_FORMULA_TEXT];
    rng r = {test_seed()};
    for (int i = 0; i < 3000; i++) {
        const float expected = write_random(&r, &(char *){text}, 1 + i % 7);
        if (gf_canonical_bits(value_of(text)) != gf_canonical_bits(expected))
            fail_test("%s is %g, not %g", text, value_of(text), expected);
    }
}

static char *write_bushy(char *end, int depth)
{
    if (depth == 0)
        return stpcpy(end, "x");
    for (int i = 0; i < 3; i++)
        end = write_bushy(stpcpy(end, i == 0 ? "(" : i == 1 ? "?" : ":"), depth - 1);
    return stpcpy(end, ")");
}

static void the_hungriest_text_has_registers_enough(void **state)
{
    (void)state;
    static char text[GF_MAX_FORMULA_TEXT];
    assert_in_range(write_bushy(text, 9) - text, 50000, GF_MAX_FORMULA_TEXT);
    assert_true(value_of(text) == 3);
}

static void every_level_equals_the_reference(void **state)
{
    (void)state;
    gf_error err;
    for (gf_isa isa = 0; isa <= gf_cpu_isa(); isa++) {
        gf_device *cpu = gf_host_open(GF_TIER_CPU, isa, &err);
        assert_ok(cpu);
        check_functions_on(cpu);
        gf_device_close(cpu);
    }
}

/* Replaces a few characters with any byte, or with a few from elsewhere in the text. */
static void mutate(rng *r, char *text, size_t size)
{
    char old[512], byte[] = {(char)random_int(r, 1, 255), '\0'};
    const int length = snprintf(old, sizeof old, "%s", text), at = random_int(r, 0, length);
    const char *piece = random_int(r, 0, 3) ? old + random_int(r, 0, length) : byte;
    const int added = random_int(r, 0, 4), resume = at + random_int(r, 0, 3);
    snprintf(text, size, "%.*s%.*s%s", at, old, added, piece, old + GF_MIN(resume, length));
}

static void try_mutants(const char *seed, bool (*attempt)(const char *, bool *, gf_error *),
                        int count, int *outcomes)
{
    rng r = {test_seed()};
    for (int i = 0; i < count; i++) {
        char text[512];
        gf_error err;
        bool accepted;
        snprintf(text, sizeof text, "%s", seed);
        for (int k = 0; k <= i % 3; k++)
            mutate(&r, text, sizeof text);
        assert_ok(attempt(text, &accepted, &err));
        outcomes[accepted]++;
    }
}

static void mutated_formulas_are_run_or_refused(void **state)
{
    (void)state;
    int outcomes[2] = {0};
    try_mutants("-v^2 % (r<g ? .5e1 : !a) + mix(x, sin(pi*y), mandelbrot(b, v, 9)) || 1/width",
                try_formula, 5000, outcomes);
    assert_true(outcomes[false] > 100 && outcomes[true] > 100);
}

static void mutated_chains_are_run_or_refused(void **state)
{
    (void)state;
    int outcomes[2] = {0};
    for (const gf_op *const *op = gf_ops; *op; op++) {
        char example[256], text[512];
        example_text(*op, (*op)->examples[0], example, sizeof example);
        snprintf(text, sizeof text, "%s | box --radius=\"1\" \\\n| 'gray'", example);
        try_mutants(text, try_chain, 300, outcomes);
    }
    assert_true(outcomes[false] > 100 && outcomes[true] > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_documented),
        cmocka_unit_test(errors_name_the_column),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(scheduling_and_folding_keep_the_value),
        cmocka_unit_test(the_hungriest_text_has_registers_enough),
        cmocka_unit_test(every_level_equals_the_reference),
        cmocka_unit_test(mutated_formulas_are_run_or_refused),
        cmocka_unit_test(mutated_chains_are_run_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
