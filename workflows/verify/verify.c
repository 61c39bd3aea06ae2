#include "workflows/verify/verify.h"

#include "core/clock.h"
#include "core/text.h"
#include "filters/point/point.h"

typedef struct trial {
    gf_context *context;
    gf_plan plan;
    gf_view input, expected, actual;
    gf_device_result_fn *report;
    void *arg;
} trial;

static void compare(const gf_view *a, const gf_view *b, gf_device_result *outcome)
{
    const gf_shape shape = a->shape;
    for (int y = 0; y < shape.height; y++) {
        if (memcmp(gf_row(a, y), gf_row(b, y), gf_row_bytes(shape)) == 0)
            continue;
        for (int i = 0; i < gf_row_samples(shape); i++) {
            if (gf_load(gf_row(a, y), i, shape.depth) != gf_load(gf_row(b, y), i, shape.depth) &&
                outcome->differing++ == 0) {
                outcome->x = i / gf_channels(shape.layout);
                outcome->y = y;
            }
        }
    }
}

/* Takes over the device, which is NULL if it failed to open. */
static bool try_device(trial *t, gf_device *device, const gf_view *result, gf_error *err)
{
    if (!device)
        return false;
    /* So that rows which a device leaves unwritten cannot pass on another's work. */
    memset(result->data, 0xA5, result->stride * result->shape.height);
    gf_device_result outcome = {.device = device};
    const double start = gf_now();
    const bool ok = gf_render(t->context, device, &t->plan, (gf_source){.image = t->input},
                              (gf_sink){.image = *result}, &outcome.times, err);
    outcome.seconds = gf_now() - start;
    if (ok) {
        compare(&t->expected, result, &outcome);
        t->report(t->arg, &outcome);
    }
    gf_device_close(device);
    return ok;
}

static bool try_devices(trial *t, gf_error *err)
{
    if (!gf_image_alloc(&t->expected, t->plan.shape, err) ||
        !gf_image_alloc(&t->actual, t->plan.shape, err) ||
        !try_device(t, gf_host_open(GF_TIER_REF, GF_ISA_BASELINE, err), &t->expected, err) ||
        !gf_plan_fuse(&t->plan, err) ||
        !try_device(t, gf_host_open(GF_TIER_CPU, gf_cpu_isa(), err), &t->actual, err))
        return false;
    const int gpus = t->context->count_gpus(&(gf_error){0});
    for (int i = 0; i < gpus; i++)
        if (!try_device(t, t->context->open_gpu(i, err), &t->actual, err))
            return false;
    return true;
}

bool gf_verify(gf_context *context, gf_chain *chain, const char *input,
               const gf_input_options *options, gf_device_result_fn *report, void *arg,
               gf_error *err)
{
    trial t = {
        .context = context, .plan = gf_plan_start((gf_shape){0}), .report = report, .arg = arg};
    gf_times times = {0};
    if (!gf_check_standard_input(chain, gf_is_standard(input), err))
        return false;
    gf_reader *reader = input ? gf_reader_open(input, &options->read, err) : NULL;
    const bool ok = (reader || !input) &&
                    gf_load_second_inputs(context, chain, options, &times, err) &&
                    gf_plan_file(&t.plan, reader, chain, options, err) &&
                    (!reader || gf_decode_whole(context, reader, &t.input, &times, err)) &&
                    try_devices(&t, err);
    if (ok && reader)
        gf_warn_of_later_frames(reader, &options->read);
    gf_image_free(&t.actual);
    gf_image_free(&t.expected);
    gf_image_free(&t.input);
    gf_plan_free(&t.plan);
    gf_reader_close(reader);
    return ok;
}
