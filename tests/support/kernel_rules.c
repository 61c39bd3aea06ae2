#include "tests/support/kernel_rules.h"

#include <math.h>
#include <stdio.h>

#include "filters/linear/kernel.h"

static bool is_one_line(const char *text)
{
    const char *end = text;
    while (*end >= ' ' && *end <= '~')
        end++;
    return end > text && !*end;
}

static bool is_side(int side)
{
    return side % 2 == 1 && side <= GF_KERNEL_MAX_SIDE;
}

static bool survives_rewriting(const gf_weights *kernel, gf_error *err)
{
    static char text[32 * GF_KERNEL_MAX_SIDE * GF_KERNEL_MAX_SIDE];
    const int count = kernel->width * kernel->height;
    size_t size = 0;
    for (int i = 0; i < count; i++)
        size += snprintf(text + size, sizeof text - size, "%.17g%c", kernel->weight[i],
                         (i + 1) % kernel->width ? ',' : ';');
    gf_weights again;
    if (!gf_kernel_parse(&again, text, size, err))
        return false;
    if (again.width != kernel->width || again.height != kernel->height)
        return gf_fail(err, "the shape changed on rewriting");
    for (int i = 0; i < count; i++)
        if (!isfinite(kernel->weight[i]) || again.weight[i] != kernel->weight[i])
            return gf_fail(err, "weight %d changed on rewriting", i);
    return true;
}

bool check_kernel_text(const void *text, size_t size, bool *accepted, gf_error *err)
{
    gf_weights kernel;
    *accepted = gf_kernel_parse(&kernel, text, size, err);
    if (!*accepted)
        return is_one_line(err->text) || gf_fail_in(err, "not one printable line");
    if (!is_side(kernel.width) || !is_side(kernel.height))
        return gf_fail(err, "a %dx%d kernel was accepted", kernel.width, kernel.height);
    return survives_rewriting(&kernel, err);
}
