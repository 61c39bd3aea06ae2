#include "workflows/verify/verify.h"

#include "core/clock.h"
#include "core/text.h"
#include "engine/exec/render.h"
#include "engine/session/load.h"
#include "engine/session/session.h"
#include "filters/point/point.h"
#include "filters/stats/stats.h"

typedef struct trial {
    gf_inspector inspector; /* first, since its run() gets its address */
    gf_context *context;
    gf_reader *reader; /* NULL if the chain generates its image */
    gf_plan plan;
    gf_view input, expected, actual;
    gf_device_result_fn *report;
    void *arg;
} trial;

static bool decode_once(trial *t, gf_error *err)
{
    return !t->reader || t->input.data ||
           gf_decode_whole(t->context, t->reader, &t->input, &(gf_times){0}, err);
}

/* What an operation decides from the pixels is decided once, on the CPU, for every device. */
static bool inspect(gf_inspector *inspector, gf_plan *analysis, gf_view *result, gf_error *err)
{
    trial *t = (trial *)inspector;
    gf_context *context = t->context;
    gf_view so_far = {0};
    const bool ok = decode_once(t, err) &&
                    gf_render_image(context, context->cpu, &t->plan, (gf_source){.image = t->input},
                                    &so_far, &(gf_times){0}, err) &&
                    gf_render_image(context, context->cpu, analysis, (gf_source){.image = so_far},
                                    result, &(gf_times){0}, err);
    gf_image_free(&so_far);
    return ok;
}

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

static bool try_device(trial *t, gf_choice choice, const gf_view *result, gf_error *err)
{
    /* So that rows which a device leaves unwritten cannot pass on another's work. */
    memset(result->data, 0xA5, result->stride * result->shape.height);
    gf_session session;
    gf_usage usage = {0};
    bool ok = gf_session_open(&session, t->context, choice, GF_ONE_IMAGE, err) &&
              gf_session_start(&session, false, err);
    const double start = gf_now();
    ok =
        ok && gf_run(&session, t->context,
                     &(gf_task){&t->plan, {.image = t->input}, .sink.image = *result}, &usage, err);
    if (ok) {
        gf_device_result outcome = {gf_session_device(&session), gf_now() - start,
                                    .times = usage.times};
        compare(&t->expected, result, &outcome);
        t->report(t->arg, &outcome);
    }
    gf_session_close(&session);
    return ok;
}

static bool try_devices(trial *t, gf_error *err)
{
    bool ok = gf_image_alloc(&t->expected, t->plan.shape, err) &&
              gf_image_alloc(&t->actual, t->plan.shape, err) &&
              try_device(t, (gf_choice){.kind = GF_REF}, &t->expected, err) &&
              gf_plan_fuse(&t->plan, err) &&
              try_device(t, (gf_choice){.kind = GF_CPU}, &t->actual, err);
    for (int i = 0, gpus = ok ? t->context->count_gpus(&(gf_error){0}) : 0; ok && i < gpus; i++)
        ok = try_device(t, (gf_choice){GF_CUDA, .gpu = i}, &t->actual, err);
    return ok;
}

bool gf_verify(gf_context *context, gf_chain *chain, const char *input,
               const gf_input_options *options, gf_device_result_fn *report, void *arg,
               gf_error *err)
{
    trial t = {{.run = inspect},
               context,
               .plan = gf_plan_start((gf_shape){0}),
               .report = report,
               .arg = arg};
    t.plan.inspector = &t.inspector;
    const bool ok = gf_check_standard_input(chain, gf_is_standard(input), err) &&
                    (!input || (t.reader = gf_reader_open(input, &options->read, err))) &&
                    gf_load_second_inputs(context, chain, options, &(gf_times){0}, err) &&
                    gf_plan_file(&t.plan, t.reader, chain, options, err) && decode_once(&t, err) &&
                    try_devices(&t, err);
    if (ok && t.reader)
        gf_warn_of_later_frames(t.reader, &options->read);
    gf_image_free(&t.actual);
    gf_image_free(&t.expected);
    gf_image_free(&t.input);
    gf_stats_free(&t.inspector.stats);
    gf_plan_free(&t.plan);
    gf_reader_close(t.reader);
    return ok;
}
