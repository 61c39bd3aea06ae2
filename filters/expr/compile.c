/* Whether compiling pays, and with which options. docs/expressions.md has the measurements. */
#include "filters/expr/compile.h"

#include <stdio.h>

#include "filters/expr/expr.h"

enum { LONGEST_COMPILED = 500 }; /* terms; the compiler's time grows faster than they do */

/* What the interpreter loses to compiled code, on one multiprocessor of an H200. */
static const double SECONDS_PER_SAMPLE = 2e-10, SECONDS_PER_TERM = 5e-11;

static const double SECONDS_TO_LOAD = 0.001; /* a kernel from the cache */
static const double RUNS_TO_REPAY = 10;      /* the cache spreads compiling over later runs */

/* Expensive functions are also long ones, or else loops that compiling would not speed up. */
static double seconds_to_compile(const gf_formula *formula)
{
    return 0.2 + 0.01 * formula->cost;
}

static double seconds_saved(const gf_step *step, gf_gpu_target target)
{
    const gf_formula *formula = step->table;
    const char *wish = getenv("GPUFILTER_NVRTC");
    if (formula->length > LONGEST_COMPILED || (wish && strcmp(wish, "never") == 0))
        return 0;
    if (wish && strcmp(wish, "always") == 0)
        return INFINITY;
    const int runs = gf_formula_runs(formula, step->out.layout);
    const double per_pixel = gf_channels(step->out.layout) * SECONDS_PER_SAMPLE +
                             runs * formula->length * SECONDS_PER_TERM;
    return per_pixel * step->out.width * step->out.height / target.multiprocessors;
}

bool gf_machine_code(const gf_step *step, gf_gpu_target target, gf_buffer *code)
{
    const double saved = seconds_saved(step, target);
    if (saved < SECONDS_TO_LOAD)
        return false;

    char architecture[32], cuda[32];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=sm_%d", target.architecture);
    snprintf(cuda, sizeof cuda, "-DGF_CUDA_MAJOR=%d", target.cuda_major);
    const char *const options[] = {architecture,
                                   cuda,
                                   "--std=c++17",
                                   "-default-device",
                                   "--fmad=false",
                                   "--ftz=false",
                                   "--prec-div=true",
                                   "--prec-sqrt=true",
                                   NULL};

    /* The key is all that the compiler is given, and starts with the source as a string. */
    gf_error err;
    gf_buffer key = {0};
    bool ok = gf_kernel_source(step, &key, &err);
    for (const char *const *option = options; ok && *option; option++)
        ok = gf_buffer_append(&key, *option, strlen(*option) + 1, &err);
    if (ok && !gf_cache_fetch(&key, code)) {
        ok = saved * RUNS_TO_REPAY >= seconds_to_compile(step->table) &&
             gf_nvrtc_compile(target.cuda_major, (const char *)key.data, options, code, &err);
        if (ok)
            gf_cache_store(&key, code);
    }
    gf_buffer_free(&key);
    return ok;
}
