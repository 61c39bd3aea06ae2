#include "engine/choice.h"

#include <limits.h>

#include "core/scan.h"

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

gf_device *gf_open_choice(gf_context *context, gf_choice choice, gf_error *err)
{
    if (choice.kind == GF_CUDA)
        return context->open_gpu(choice.gpu, err);
    return gf_host_open(choice.kind == GF_REF ? GF_TIER_REF : GF_TIER_CPU, gf_cpu_isa(), err);
}

/* docs/performance.md says where these come from. */
static const double GPU_START_SECONDS = 0.24; /* the driver, while the input is decoded */
static const double GPU_STOP_SECONDS = 0.10;  /* pinned buffers, and leaving the driver */
static const double GPU_CORES = 300;          /* CPU cores that a modest GPU is worth */
static const double COPY_SECONDS_PER_BYTE = 0.3e-9;
static const double DECODE_SECONDS_PER_SAMPLE = 2.5e-9; /* PNG and JPEG alike, on one thread */

static double samples_in(gf_shape shape)
{
    return (double)gf_row_samples(shape) * shape.height;
}

static double bytes_in(gf_shape shape)
{
    return (double)gf_row_bytes(shape) * shape.height;
}

static double filter_seconds(const gf_plan *plan)
{
    double seconds = 0;
    for (int i = 0; i < plan->count; i++)
        seconds += 1e-9 * plan->steps[i].cost * samples_in(plan->steps[i].out);
    return seconds;
}

gf_forecast gf_forecast_batch(const gf_plan *plan, const gf_file_info *input, double count,
                              int threads)
{
    static const double CALL_SECONDS = 50e-6; /* the driver's time for even the smallest file */
    static const double PINNED_SECONDS_PER_BYTE = 0.05e-9; /* codecs work in the pinned buffers */
    const double filter = filter_seconds(plan);
    const double decode = DECODE_SECONDS_PER_SAMPLE * samples_in(input->shape);
    const double copies =
        PINNED_SECONDS_PER_BYTE * (bytes_in(input->shape) + bytes_in(plan->shape));
    const double each = (decode + copies) / threads + filter / GPU_CORES + CALL_SECONDS;
    return (gf_forecast){.cpu = count * (decode + filter) / threads,
                         .gpu = GPU_START_SECONDS + count * each + GPU_STOP_SECONDS};
}

gf_forecast gf_forecast_plan(const gf_plan *plan, const gf_file_info *input, int threads)
{
    const double filter = filter_seconds(plan);
    const double decode = input ? DECODE_SECONDS_PER_SAMPLE * samples_in(input->shape) : 0;
    const double copies =
        COPY_SECONDS_PER_BYTE * ((input ? bytes_in(input->shape) : 0) + bytes_in(plan->shape));

    /* The CPU filters while it decodes. The GPU starts meanwhile only on a second thread. */
    const double ready = threads > 1 ? fmax(decode, GPU_START_SECONDS) : decode + GPU_START_SECONDS;
    return (gf_forecast){.cpu = fmax(decode, (decode + filter) / threads),
                         .gpu = ready + copies + filter / GPU_CORES + GPU_STOP_SECONDS};
}
