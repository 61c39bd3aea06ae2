/* Everything that a formula can compute. One table serves the parser and every evaluator. */
#ifndef GF_FILTERS_EXPR_FUNCTIONS_H
#define GF_FILTERS_EXPR_FUNCTIONS_H

#include "filters/expr/elementary.h"

/*
 * X(ID, name, operands, cost, value), where the value is made from floats `a`, `b` and `c`, and the
 * cost is in nanoseconds of one CPU core. Operators have no name.
 */
/* clang-format off */
#define GF_STRAIGHT_FUNCTIONS(X)                                                                   \
    X(NEGATE,     "",           1, 0.05f, -a)                                                      \
    X(ADD,        "",           2, 0.05f, a + b)                                                   \
    X(SUBTRACT,   "",           2, 0.05f, a - b)                                                   \
    X(MULTIPLY,   "",           2, 0.05f, a * b)                                                   \
    X(DIVIDE,     "",           2, 0.15f, a / b)                                                   \
    X(SQUARE,     "",           1, 0.05f, a * a)                                                   \
    X(CUBE,       "",           1, 0.2f,  (float)((double)a * a * a))                              \
    X(LESS,       "",           2, 0.05f, a < b ? 1.0f : 0.0f)                                     \
    X(AT_MOST,    "",           2, 0.05f, a <= b ? 1.0f : 0.0f)                                    \
    X(GREATER,    "",           2, 0.05f, a > b ? 1.0f : 0.0f)                                     \
    X(AT_LEAST,   "",           2, 0.05f, a >= b ? 1.0f : 0.0f)                                    \
    X(EQUAL,      "",           2, 0.05f, a == b ? 1.0f : 0.0f)                                    \
    X(UNEQUAL,    "",           2, 0.05f, a != b ? 1.0f : 0.0f)                                    \
    X(NOT,        "",           1, 0.05f, a == 0 ? 1.0f : 0.0f)                                    \
    X(AND,        "",           2, 0.05f, a != 0 && b != 0 ? 1.0f : 0.0f)                          \
    X(OR,         "",           2, 0.05f, a != 0 || b != 0 ? 1.0f : 0.0f)                          \
    X(SELECT,     "",           3, 0.1f,  a != 0 ? b : c)                                          \
    X(ABS,        "abs",        1, 0.05f, fabsf(a))                                                \
    X(SIGN,       "sign",       1, 0.1f,  a > 0 ? 1.0f : a < 0 ? -1.0f : a)                        \
    X(FLOOR,      "floor",      1, 0.05f, floorf(a))                                               \
    X(CEIL,       "ceil",       1, 0.05f, ceilf(a))                                                \
    X(TRUNC,      "trunc",      1, 0.05f, truncf(a))                                               \
    X(ROUND,      "round",      1, 0.1f,  gf_round(a))                                             \
    X(FRACT,      "fract",      1, 0.05f, a - floorf(a))                                           \
    X(MIN,        "min",        2, 0.1f,  gf_lesser(a, b))                                         \
    X(MAX,        "max",        2, 0.1f,  gf_greater(a, b))                                        \
    X(CLAMP,      "clamp",      3, 0.15f, gf_limit(a, b, c))                                       \
    X(MIX,        "mix",        3, 0.1f,  a * (1 - c) + b * c)                                     \
    X(STEP,       "step",       2, 0.05f, b < a ? 0.0f : 1.0f)                                     \
    X(SMOOTHSTEP, "smoothstep", 3, 0.2f,  gf_smoothstep(a, b, c))                                  \
    X(SQRT,       "sqrt",       1, 0.2f,  sqrtf(a))                                                \
    X(CBRT,       "cbrt",       1, 5.0f,  gf_cbrt(a))                                              \
    X(HYPOT,      "hypot",      2, 0.6f,  gf_hypot(a, b))                                          \
    X(POW,        "pow",        2, 6.0f,  gf_pow(a, b))                                            \
    X(EXP,        "exp",        1, 0.6f,  gf_exp(a))                                               \
    X(LOG,        "log",        1, 1.0f,  gf_log(a))                                               \
    X(LOG2,       "log2",       1, 2.2f,  (float)gf_wide_log2(a))                                  \
    X(LOG10,      "log10",      1, 2.2f,  (float)(gf_wide_log2(a) * 0.30102999566398119521))       \
    X(ASIN,       "asin",       1, 2.2f,  gf_atan2(a, gf_other_leg(a)))                            \
    X(ACOS,       "acos",       1, 2.2f,  gf_atan2(gf_other_leg(a), a))                            \
    X(ATAN,       "atan",       1, 1.6f,  gf_atan2(a, 1))                                          \
    X(ATAN2,      "atan2",      2, 1.7f,  gf_atan2(a, b))                                          \
    X(SINH,       "sinh",       1, 1.0f,  gf_sinh(a))                                              \
    X(COSH,       "cosh",       1, 0.8f,  gf_cosh(a))                                              \
    X(TANH,       "tanh",       1, 1.7f,  gf_tanh(a))                                              \
    X(SIGMOID,    "sigmoid",    1, 1.1f,  gf_sigmoid(a))                                           \
    X(NOISE,      "noise",      2, 1.9f,  gf_noise(a, b))

/* These branch or loop, so the CPU has its own way with each. Mandelbrot costs by iteration. */
#define GF_BRANCHING_FUNCTIONS(X)                                                                  \
    X(SIN,        "sin",        1, 0.7f,  gf_sin_of(gf_reduce(a)))                                 \
    X(COS,        "cos",        1, 0.7f,  gf_cos_of(gf_reduce(a)))                                 \
    X(TAN,        "tan",        1, 1.1f,  gf_tan_of(gf_reduce(a)))                                 \
    X(MOD,        "mod",        2, 0.6f,  gf_mod(a, b))                                            \
    X(MANDELBROT, "mandelbrot", 3, 0.15f, gf_mandelbrot(a, b, (int)c))

#define GF_FUNCTIONS(X) GF_STRAIGHT_FUNCTIONS(X) GF_BRANCHING_FUNCTIONS(X)

#define GF_FUNCTION_ID(id, ...) GF_F_##id,
typedef enum gf_function { GF_FUNCTIONS(GF_FUNCTION_ID) GF_F_CONSTANT } gf_function;
#undef GF_FUNCTION_ID
/* clang-format on */

/* Halves go up, as they do for pixels. */
GF_INLINE float gf_round(float x)
{
    const float below = floorf(x);
    return x - below >= 0.5f ? below + 1 : below;
}

/* Both give NaN if either number is. */
GF_INLINE float gf_lesser(float a, float b)
{
    return a < b || a != a ? a : b;
}

GF_INLINE float gf_greater(float a, float b)
{
    return a > b || a != a ? a : b;
}

GF_INLINE float gf_smoothstep(float low, float high, float x)
{
    const float t = gf_limit((x - low) / (high - low), 0.0f, 1.0f);
    return t * t * (3 - 2 * t);
}

GF_INLINE uint32_t gf_stir(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x9E3779B1;
    bits = (bits ^ bits >> 15) * 0x85EBCA77;
    return bits ^ bits >> 16;
}

/* The plane through a lattice point with that point's random gradient, at an offset from it.
 * Hashing the bits of a coordinate serves those that no integer could hold. */
GF_INLINE float gf_noise_plane(float x, float y, float dx, float dy)
{
    const uint32_t hash = gf_stir(gf_stir(gf_float_bits(x) + 0x68E31DA4) ^ gf_float_bits(y));
    return (gf_value_of(hash & 0xFFFF, GF_U16) - 32767.5f) * dx +
           (gf_value_of(hash >> 16, GF_U16) - 32767.5f) * dy;
}

GF_INLINE float gf_ease(float from, float to, float t)
{
    return from + (to - from) * (t * t * t * (t * (t * 6 - 15) + 10));
}

/* Gradient noise after Ken Perlin, between -1 and 1. */
GF_INLINE float gf_noise(float x, float y)
{
    const float left = floorf(x) + 0.0f, low = floorf(y) + 0.0f; /* never -0 */
    const float u = x - left, v = y - low;
    const float below =
        gf_ease(gf_noise_plane(left, low, u, v), gf_noise_plane(left + 1, low, u - 1, v), u);
    const float above = gf_ease(gf_noise_plane(left, low + 1, u, v - 1),
                                gf_noise_plane(left + 1, low + 1, u - 1, v - 1), u);
    return gf_ease(below, above, v) * 0x1p-15f;
}

/* Replaces z with z * z + c, and tells whether z was within 2 of the origin. */
GF_INLINE bool gf_orbit(float *real, float *imaginary, float x, float y)
{
    const float rr = *real * *real, ii = *imaginary * *imaginary, ri = *real * *imaginary;
    *real = rr - ii + x;
    *imaginary = ri + ri + y;
    return rr + ii <= 4;
}

GF_INLINE float gf_mandelbrot(float x, float y, int limit)
{
    float real = 0, imaginary = 0;
    int count = 0;
    while (count < limit && gf_orbit(&real, &imaginary, x, y))
        count++;
    return (float)count;
}

#endif
