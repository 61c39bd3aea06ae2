#include "engine/session/choice.h"

#include <ctype.h>
#include <limits.h>

#include "core/scan.h"
#include "device/budget.h"

static bool parse_gpu_list(const char *text, gf_choice *choice)
{
    for (char separator = ':'; *text; separator = ',') {
        int64_t index;
        if (!gf_scan_char(&text, separator) || !gf_scan_integer(&text, &index) || index < 0 ||
            index > INT_MAX || choice->other_count == GF_COUNT(choice->others))
            return false;
        if (separator == ':')
            choice->gpu = (int)index;
        else
            choice->others[choice->other_count++] = (int)index;
    }
    return true;
}

bool gf_parse_choice(const char *text, gf_choice *choice, gf_error *err)
{
    *choice = (gf_choice){.kind = GF_CUDA};
    if (strcmp(text, "auto") == 0)
        choice->kind = GF_AUTO;
    else if (strcmp(text, "cpu") == 0)
        choice->kind = GF_CPU;
    else if (strcmp(text, "ref") == 0)
        choice->kind = GF_REF;
    else if (strncmp(text, "cuda", 4) != 0 || !parse_gpu_list(text + 4, choice))
        return gf_fail(err, "must be auto, cpu, ref, cuda or cuda:N, not '%.100s'", text);
    return true;
}

bool gf_parse_memory(const char *text, size_t *bytes, gf_error *err)
{
    static const char units[] = "KMGT";
    const char *at = text;
    double size = 0;
    gf_scan_number(&at, &size);
    at += *at == ' ';
    const char *unit = *at ? strchr(units, toupper((unsigned char)*at)) : NULL;
    if (unit) {
        size = ldexp(size, 10 * (int)(unit - units + 1));
        at += 1 + (at[1] == 'i');
    }
    at += *at == 'B' || *at == 'b';
    if (*at || size < 1 << 20 || size > 0x1p50) {
        gf_error_set(err, "must be a size from 1M up, such as 512M or 1.5G, not '%.100s'", text);
        return gf_suspect_commas(err, text);
    }
    *bytes = (size_t)size;
    return true;
}

gf_device *gf_open_choice(gf_context *context, gf_choice choice, gf_error *err)
{
    if (choice.kind != GF_CUDA)
        return gf_host_open(choice.kind == GF_REF ? GF_TIER_REF : GF_TIER_CPU, gf_cpu_isa(), err);
    gf_device *gpu = context->open_gpu(choice.gpu, err);
    return choice.memory ? gf_budget_open(gpu, gf_budget_within(choice.memory), err) : gpu;
}
