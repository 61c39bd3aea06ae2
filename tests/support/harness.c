#include "tests/support/harness.h"

#include "engine/exec/render.h"
#include "filters/range/tally.h"
#include "tests/support/files.h"
#include "tests/support/guarded.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

typedef struct subject {
    const gf_op *op;
    gf_device *const *devices;
    int count;
    input_painter *paint; /* optional */
} subject;

/* A call on the host, and the guarded memory behind it. */
typedef struct fixture {
    gf_call call;
    guarded in, with, table;
    bool guard_front;
    const char *name;
} fixture;

static gf_view padded_view(rng *r, guarded *block, gf_shape shape, gf_rows rows, bool guard_front)
{
    const int padding = random_int(r, 0, 1) * random_int(r, 1, 9) * gf_sample_bytes(shape.depth);
    return guarded_view(block, shape, rows, padding, guard_front);
}

static void set_up(fixture *f, rng *r, const gf_step *step, gf_rows rows)
{
    const texture kind = random_int(r, 0, TEXTURE_COUNT - 1);
    f->guard_front = random_int(r, 0, 3) == 0;
    f->call = (gf_call){.step = step, .out = {step->out, rows.top, rows.bottom, NULL, 0}};
    f->call.in = padded_view(r, &f->in, step->in, gf_step_reads(step, rows), f->guard_front);
    fill_random(r, &f->call.in, kind);
    if (step->with) {
        const gf_rows all = {0, step->with_shape.height};
        f->call.with = padded_view(r, &f->with, step->with_shape, all, f->guard_front);
        fill_random(r, &f->call.with, kind);
    }
    if (step->table) {
        f->table = guarded_alloc(GF_ROUND_UP(step->table_size, 64), f->guard_front);
        f->call.table = memcpy(f->table.data, step->table, step->table_size);
    }
}

static size_t scratch_size(const gf_device *device, const gf_call *call)
{
    const size_t size = gf_step_scratch(call->step, device->tier, call->out.bottom - call->out.top);
    return GF_ROUND_UP(size, 64);
}

static void run_on_host(gf_device *device, gf_stream *stream, gf_call call, bool guard_front)
{
    gf_error err;
    guarded scratch = guarded_alloc(scratch_size(device, &call), guard_front);
    call.scratch = scratch.data;
    assert_ok(device->backend->run(stream, &call, &err));
    guarded_free(&scratch);
}

/* A copy on the device, in a block no larger than the rules allow, for compute-sanitizer. */
static gf_view to_device(gf_device *device, gf_stream *stream, gf_view host, int padding)
{
    gf_error err;
    gf_view copy = host;
    copy.stride = GF_ROUND_UP(gf_row_bytes(host.shape), GF_GPU_ALIGN) + padding;
    assert_ok(copy.data = device->backend->alloc(device, GF_ON_DEVICE,
                                                 copy.stride * (host.bottom - host.top), &err));
    if (host.data)
        assert_ok(device->backend->upload(stream, &copy, &host, &err));
    return copy;
}

static gf_view as_bytes(const void *data, size_t size)
{
    return (gf_view){{(int)size, 1, GF_GRAY, GF_U8}, 0, 1, (uint8_t *)data, (ptrdiff_t)size};
}

/* The output has canaries between its rows, and a row of them above and below. */
static void run_on_gpu(gf_device *device, gf_stream *stream, gf_call call, rng *r)
{
    gf_error err;
    const gf_view result = call.out;
    const size_t writable = GF_ROUND_UP(gf_row_bytes(result.shape), GF_GPU_ALIGN);
    const size_t stride = writable + GF_GPU_ALIGN * random_int(r, 0, 3);
    guarded block = guarded_alloc(stride * (result.bottom - result.top + 2), false);
    const gf_view host = {
        {(int)stride, 0, GF_GRAY, GF_U8}, result.top - 1, result.bottom + 1, block.data, stride};

    const gf_view out = to_device(device, stream, host, 0);
    const gf_view table = to_device(device, stream, as_bytes(call.table, call.step->table_size), 0);
    call.in = to_device(device, stream, call.in, GF_GPU_ALIGN * random_int(r, 0, 2));
    call.with = to_device(device, stream, call.with, GF_GPU_ALIGN * random_int(r, 0, 2));
    call.out = (gf_view){result.shape, result.top, result.bottom, out.data + stride, stride};
    call.table = table.data;
    assert_ok(call.scratch =
                  device->backend->alloc(device, GF_ON_DEVICE, scratch_size(device, &call), &err));
    assert_ok(device->backend->run(stream, &call, &err) &&
              device->backend->download(stream, &host, &out, &err) &&
              device->backend->wait(stream, &(gf_times){0}, &err));

    gf_copy_rows(&result, &host);
    assert_true(padding_intact(&host, writable));
    for (size_t i = 0; i < stride; i++)
        assert_true(block.data[i] == CANARY && gf_row(&host, result.bottom)[i] == CANARY);
    void *blocks[] = {out.data, table.data, call.in.data, call.with.data, call.scratch};
    for (int i = 0; i < GF_COUNT(blocks); i++)
        device->backend->release(device, GF_ON_DEVICE, blocks[i]);
    guarded_free(&block);
}

static gf_view run_on(gf_device *device, const fixture *f, rng *r, guarded *block)
{
    gf_error err;
    gf_call call = f->call;
    call.out = padded_view(r, block, call.out.shape, (gf_rows){call.out.top, call.out.bottom},
                           f->guard_front);
    gf_stream *stream = device->backend->open_stream(device, &err);
    assert_ok(stream);
    if (device->remote)
        run_on_gpu(device, stream, call, r);
    else
        run_on_host(device, stream, call, f->guard_front);
    device->backend->close_stream(stream);
    if (!padding_intact(&call.out, gf_row_bytes(call.out.shape)))
        fail_test("%s wrote between rows; %s", device->model, f->name);
    return call.out;
}

/* A step that takes the whole image needs the engine to run it, and may fail on every device alike.
 */
static void check_whole(const subject *s, rng *r, const gf_step *step, const char *name)
{
    gf_error err;
    gf_context context;
    gf_step copy = *step;
    copy.check = NULL;
    gf_plan plan = {.shape = step->out, .steps = &copy, .count = 1};
    gf_source source = {.image = random_image(r, step->in, random_int(r, 0, TEXTURE_COUNT - 1))};
    gf_device *ref = gf_host_open(GF_TIER_REF, GF_ISA_BASELINE, &err);
    assert_ok(ref && gf_context_open(&context, 3, &err));
    gf_view expected, actual;
    const bool ok = gf_render_image(&context, ref, &plan, source, &expected, &(gf_times){0}, &err);
    for (int i = 0; i < s->count; i++) {
        assert_int_equal(
            gf_render_image(&context, s->devices[i], &plan, source, &actual, &(gf_times){0}, &err),
            ok);
        if (ok)
            assert_same_rows(&actual, &expected, s->devices[i]->model, name);
        gf_image_free(&actual);
    }
    gf_image_free(&expected);
    gf_image_free(&source.image);
    gf_context_close(&context);
    gf_device_close(ref);
}

static void check_band(const subject *s, rng *r, const gf_step *step, gf_rows rows,
                       const char *name)
{
    if (step->kernels->run_whole) {
        check_whole(s, r, step, name);
        return;
    }
    gf_error err;
    fixture f = {.name = name};
    set_up(&f, r, step, rows);
    if (s->paint)
        s->paint(r, &f.call.in, &f.call.with);
    gf_device *ref = gf_host_open(GF_TIER_REF, GF_ISA_BASELINE, &err);
    assert_ok(ref);
    guarded expected_block, actual_block;
    const gf_view expected = run_on(ref, &f, r, &expected_block);
    for (int i = 0; i < s->count; i++) {
        const gf_view actual = run_on(s->devices[i], &f, r, &actual_block);
        assert_same_rows(&actual, &expected, s->devices[i]->model, name);
        guarded_free(&actual_block);
    }
    gf_device_close(ref);
    guarded *blocks[] = {&expected_block, &f.in, &f.with, &f.table};
    for (int i = 0; i < GF_COUNT(blocks); i++)
        guarded_free(blocks[i]);
}

/* Often at the top or the bottom, and as tall as the reference can make in a moment. */
static gf_rows random_band(rng *r, const gf_step *step)
{
    const double row_cost = gf_row_samples(step->out) * (1 + step->halo / 4.0 + step->cost);
    const int height = step->out.height, most = (int)GF_CLAMP(150000 / row_cost, 2, 300);
    const int wanted = random_int(r, 0, 1) ? most : random_int(r, 1, most);
    const int rows = GF_MIN(wanted, height), top = random_int(r, -height, 2 * height - rows);
    return (gf_rows){GF_CLAMP(top, 0, height - rows), GF_CLAMP(top, 0, height - rows) + rows};
}

void check_step(gf_device *const *devices, int count, rng *r, const gf_step *step,
                input_painter *paint, const char *name)
{
    check_band(&(subject){NULL, devices, count, paint}, r, step, random_band(r, step), name);
}

/* The steps that the engine runs beside a plan's, to measure the input of one. */
static void check_measuring(const subject *s, rng *r, const gf_step *step, const char *name)
{
    gf_error err;
    if (step->check) {
        const gf_step tally = gf_tally_step(step->in);
        check_band(s, r, &tally, random_band(r, step), name);
    }
    if (step->adapt) {
        const gf_binning binning = {random_int(r, GF_NEAREST_LEVEL, GF_LOW_BITS),
                                    0.4f * (float)random_int(r, -1, 1), 0.9f};
        gf_plan plan = gf_plan_start(step->in);
        assert_ok(gf_plan_reduce(&plan, binning, &err));
        check_band(s, r, plan.steps, (gf_rows){0, 1}, name);
        gf_plan_free(&plan);
    }
}

/* Shows noise, and checks each step that reads it. */
typedef struct checking_inspector {
    gf_inspector base; /* first, since run() gets its address */
    const subject *s;
    rng *r;
    trial *t;
} checking_inspector;

static bool check_analysis(gf_inspector *base, gf_plan *analysis, gf_view *result, gf_error *err)
{
    const checking_inspector *i = (checking_inspector *)base;
    for (const gf_step *step = analysis->steps; step < analysis->steps + analysis->count; step++)
        check_band(i->s, i->r, step, random_band(i->r, step), i->t->name);
    i->t->inspector.shape = base->shape;
    return i->t->inspector.run(&i->t->inspector, analysis, result, err);
}

/* Gives the step a table such as it has in use. */
static void adapt_to_noise(const subject *s, rng *r, trial *t, gf_step *step)
{
    gf_error err;
    checking_inspector inspector = {{check_analysis, .shape = step->in}, s, r, t};
    assert_ok(step->adapt(step, &inspector.base, &err));
    gf_stats_free(&inspector.base.stats);
}

/* False if the operation refuses the shape. */
static bool check_example(const subject *s, rng *r, const char *example, gf_shape shape, bool whole)
{
    char text[512];
    trial t;
    example_text(s->op, example, text, sizeof text);
    const bool planned = trial_plan(&t, r, text, shape);
    for (int i = 0; planned && i < t.plan.count; i++) {
        gf_step *step = &t.plan.steps[i];
        if (step->adapt && step->in.height > 0)
            adapt_to_noise(s, r, &t, step);
        check_band(s, r, step, whole ? (gf_rows){0, step->out.height} : random_band(r, step),
                   t.name);
        check_measuring(s, r, step, t.name);
    }
    trial_free(&t);
    return planned;
}

/* Options take these on trust. */
static void check_params(const gf_param *params)
{
    gf_error err;
    gf_options options;
    int count = 0;
    while (params && params[count].name)
        count++;
    assert_in_range(count, 0, GF_MAX_PARAMS);
    gf_options_init(&options, params);
    for (int i = 0; i < count; i++)
        if (params[i].fallback)
            assert_ok(gf_options_set(&options, i, params[i].fallback, &err));
}

static void check_operation(void **state)
{
    enum { ATTEMPTS = 5000 };
    const subject *s = *state;
    rng r = {test_seed()};
    check_params(s->op->params);
    for (const char *const *example = s->op->examples; *example; example++) {
        for (int i = 0; i < test_rounds(2) * (FORMAT_COUNT + GF_LAYOUT_COUNT); i++) {
            const int format = i % (FORMAT_COUNT + GF_LAYOUT_COUNT); /* 8 bits twice: most paths */
            int refused = 0;
            while (!check_example(s, &r, *example, random_shape(&r, format), false))
                assert_true(++refused < ATTEMPTS);
        }
    }
    /* A pixel, more rows than a grid has, and more columns than shared memory holds. */
    static const gf_shape extremes[] = {
        {1, 1, GF_RGBA, GF_U8}, {4, 1100000, GF_GRAY, GF_U8}, {300000, 2, GF_RGB, GF_U8}};
    const int count = test_rounds(2) > 1 ? GF_COUNT(extremes) : 1; /* the last two take long */
    for (int i = 0; i < count; i++) {
        bool done = false;
        for (int attempt = 0; !done && attempt < 8; attempt++)
            for (const char *const *example = s->op->examples; !done && *example; example++)
                done = check_example(s, &r, *example, extremes[i], true);
        assert_true(done);
    }
}

int check_kernels(gf_device *const *devices, int count)
{
    enum { MAX_OPS = 128 };
    subject subjects[MAX_OPS];
    struct CMUnitTest tests[MAX_OPS];
    int used = 0;
    for (const gf_op *const *op = gf_ops; *op && used < MAX_OPS; op++) {
        if (!op_selected(*op))
            continue;
        subjects[used] = (subject){*op, devices, count, NULL};
        tests[used] =
            (struct CMUnitTest){(*op)->name, check_operation, .initial_state = &subjects[used]};
        used++;
    }
    return _cmocka_run_group_tests("kernels", tests, used, NULL, NULL);
}
