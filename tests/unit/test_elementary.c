/* The language's functions against libm in double. GPUFILTER_TEST_ROUNDS multiplies the samples. */

#include "filters/expr/tree.h"
#include "tests/support/formulas.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double floored_mod(double x, double y)
{
    const double rest = fmod(x, y);
    return rest == 0 ? 0 : (rest < 0) != (y < 0) ? rest + y : rest;
}

typedef struct subject {
    gf_function function;
    double ulps; /* the bound that docs/expressions.md gives */
    double (*unary)(double), (*binary)(double, double);
} subject;

static const subject subjects[] = {
    {GF_F_SIN, 2, .unary = sin},
    {GF_F_COS, 2, .unary = cos},
    {GF_F_TAN, 4, .unary = tan},
    {GF_F_ASIN, 4, .unary = asin},
    {GF_F_ACOS, 4, .unary = acos},
    {GF_F_ATAN, 3, .unary = atan},
    {GF_F_ATAN2, 3, .binary = atan2},
    {GF_F_SINH, 3, .unary = sinh},
    {GF_F_COSH, 2, .unary = cosh},
    {GF_F_TANH, 4, .unary = tanh},
    {GF_F_SIGMOID, 3, .unary = sigmoid},
    {GF_F_EXP, 1.1, .unary = exp},
    {GF_F_LOG, 1.1, .unary = log},
    {GF_F_LOG2, 0.51, .unary = log2},
    {GF_F_LOG10, 0.51, .unary = log10},
    {GF_F_POW, 0.51, .binary = pow},
    {GF_F_CBRT, 0.51, .unary = cbrt},
    {GF_F_HYPOT, 0.51, .binary = hypot},
    {GF_F_MOD, 0.51, .binary = floored_mod},
};

/* In units of the last place. A wrong NaN, infinity or sign of zero is infinitely wrong. */
static double error_of(float actual, double real)
{
    if (isnan(real) || isnan(actual))
        return isnan(real) && isnan(actual) ? 0 : INFINITY;
    if (real == 0 || isinf(real))
        return gf_float_bits(actual) == gf_float_bits((float)real) ? 0 : INFINITY;
    const double top = 0x1p128;
    const double distance = fabs(GF_CLAMP(actual, -top, top) - GF_CLAMP(real, -top, top));
    return ldexp(distance, 23 - GF_CLAMP(ilogb(real), -126, 127));
}

static double check(const subject *s, float a, float b)
{
    const float actual = gf_apply(s->function, a, b, 0);
    const double real = s->unary ? s->unary(a) : s->binary(a, b), error = error_of(actual, real);
    if (!(error <= s->ulps))
        fail_test("%s(%a, %a) is %a, %.2f ulp from %a", gf_function_infos[s->function].name, a, b,
                  actual, error, real);
    return error;
}

/* Any bits, or a number of everyday size, or one near 1. */
static float random_float(rng *r)
{
    const float unit = (float)(int32_t)random_bits(r) * 0x1p-31f;
    const int kind = random_int(r, 0, 3);
    return kind == 0   ? gf_bits_float(random_bits(r))
           : kind == 1 ? 1 + ldexpf(unit, -random_int(r, 0, 20))
                       : ldexpf(unit, random_int(r, -2, kind == 2 ? 4 : 15));
}

static void errors_are_bounded(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (const subject *s = subjects; s < subjects + GF_COUNT(subjects); s++) {
        double worst = 0;
        for (int i = test_rounds(1) * 200000; i > 0; i--) {
            const float a = random_float(&r);
            worst = fmax(worst, check(s, a, random_float(&r)));
        }
        print_message("%-8s %.3f ulp\n", gf_function_infos[s->function].name, worst);
    }
}

static void special_values_are_those_of_c(void **state)
{
    (void)state;
    for (const subject *s = subjects; s < subjects + GF_COUNT(subjects); s++)
        for (int i = 0; i < special_float_count; i++)
            for (int k = 0; k < special_float_count; k++)
                check(s, special_floats[i], special_floats[k]);
}

static void angles_near_quarter_turns_keep_their_digits(void **state)
{
    (void)state;
    for (const subject *s = subjects; s->function != GF_F_ASIN; s++) { /* sin, cos and tan */
        for (int k = 1; k < 50000; k++)
            check(s, (float)(k * M_PI_2), 0);
        check(s, 0x1.f37c8ap+95f, 0); /* within 2e-9 of one */
    }
}

static void exact_results_are_exact(void **state)
{
    (void)state;
    for (int n = 1; n <= 255; n++) {
        assert_true(gf_apply(GF_F_CBRT, n * n * n, 0, 0) == n);
        assert_true(gf_pow(-n, 3) == -n * n * n && gf_pow(n * n, 0.5f) == n);
    }
    for (int n = -149; n <= 127; n++)
        assert_true(gf_pow(2, n) == ldexpf(1, n) && gf_apply(GF_F_LOG2, ldexpf(1, n), 0, 0) == n);
    for (int n = 0; n <= 10; n++)
        assert_true(gf_apply(GF_F_LOG10, (float)pow(10, n), 0, 0) == n);
    assert_true(gf_exp(0) == 1 && gf_sigmoid(0) == 0.5f && gf_cosh(0) == 1);
}

static void levels_become_their_quotients_and_come_back(void **state)
{
    (void)state;
    for (gf_depth depth = GF_U8; depth <= GF_U16; depth++) {
        for (uint32_t level = 0; level <= gf_full_sample(depth); level++) {
            uint16_t stored = 0;
            gf_store(&stored, 0, depth, level);
            const float unit = gf_load_unit(&stored, 0, depth);
            assert_true(unit == (float)level / gf_full_value(depth));
            assert_int_equal(gf_sample_of_unit(unit, depth), level);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_are_bounded),
        cmocka_unit_test(special_values_are_those_of_c),
        cmocka_unit_test(angles_near_quarter_turns_keep_their_digits),
        cmocka_unit_test(exact_results_are_exact),
        cmocka_unit_test(levels_become_their_quotients_and_come_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
