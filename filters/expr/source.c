/* Writes a formula's kernel in CUDA. */
#include <stdarg.h>
#include <stdio.h>

#include "filters/expr/compile.h"
#include "filters/expr/expr.h"

/* NVRTC has no standard headers. */
static const char prelude[] = "typedef unsigned char uint8_t;\n"
                              "typedef unsigned short uint16_t;\n"
                              "typedef unsigned uint32_t;\n"
                              "typedef unsigned long long uint64_t;\n"
                              "typedef long long int64_t;\n"
                              "#define NULL nullptr\n";

/* frame.cuh and all that it includes; see filters/CMakeLists.txt. */
extern const char gf_kernel_headers[];

#define TEXT(id, name, operands, cost, value) #value,
static const char *const values[] = {GF_FUNCTIONS(TEXT)};

/* A more expensive formula is called rather than repeated for each sample, which keeps compiling
 * brief. */
static const float MAX_INLINED_COST = 8;

GF_PRINTF(3) static bool print(gf_buffer *source, gf_error *err, const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return gf_buffer_append(source, text, strlen(text), err);
}

static bool print_term(gf_buffer *source, const gf_term *t, gf_error *err)
{
    if (t->function == GF_F_CONSTANT)
        return print(source, err, "    r[%d] = gf_bits_float(0x%08X);\n", t->to,
                     gf_canonical_bits(t->constant));
    return print(source, err, "    a = r[%d], b = r[%d], c = r[%d], r[%d] = %s;\n", t->from[0],
                 t->from[1], t->from[2], t->to, values[t->function]);
}

bool gf_kernel_source(const gf_step *step, gf_buffer *source, gf_error *err)
{
    const gf_formula *formula = step->table;
    const gf_expr_kind kind = gf_expr_kind_of(step);
    bool ok = gf_buffer_append(source, prelude, strlen(prelude), err) &&
              gf_buffer_append(source, gf_kernel_headers, strlen(gf_kernel_headers), err) &&
              print(source, err,
                    "static %s float formula(const void *, float *inputs)\n{\n"
                    "    float a, b, c, r[%d];\n"
                    "    for (int i = 0; i < GF_INPUT_COUNT; i++)\n"
                    "        r[i] = inputs[i];\n",
                    formula->cost > MAX_INLINED_COST ? "__noinline__" : "__forceinline__",
                    formula->registers);
    for (int i = 0; ok && i < formula->length; i++)
        ok = print_term(source, &formula->terms[i], err);
    return ok &&
           print(source, err,
                 "    return r[%d];\n}\n"
                 "using namespace gf::expr;\n"
                 "extern \"C\" __global__ __launch_bounds__(COMPILED_THREADS)\n"
                 "void %s(Job job)\n{\n"
                 "    run_compiled<formula, gf_depth(%d), %d, %d, %d, %d>(job);\n}\n",
                 formula->result, GF_KERNEL_NAME, kind.depth, kind.colors, kind.channels,
                 kind.in_channels, kind.with_channels) &&
           gf_buffer_append(source, "", 1, err);
}
