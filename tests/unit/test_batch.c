/* Batches on stand-in GPUs. tests/cli has what users can see without one. */
#include <stdio.h>
#include <unistd.h>

#include "device/buffer_cache.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/test.h"
#include "workflows/batch/batch.h"

enum { FILES = 12, THREADS = 3 };
static const gf_shape SHAPE = {20, 30, GF_RGB, GF_U8};

typedef struct rig {
    gf_context context;
    gf_view images[FILES];
    gf_chain chain;
    gf_batch batch;
    gf_batch_totals totals;
    char destination[16];
    int runs, gpu_errors;
} rig;

typedef struct name {
    char text[64];
} name;

static name name_of(const char *directory, int index)
{
    name n;
    snprintf(n.text, sizeof n.text, "%s/%d.ppm", directory, index);
    return n;
}

static bool yes(void)
{
    return true;
}

static void note(void *arg, const gf_outcome *outcome, const gf_batch_totals *totals)
{
    (void)totals;
    ((rig *)arg)->gpu_errors += outcome->error && strncmp(outcome->error, "src/", 4) == 0 &&
                                strstr(outcome->error, "failed on demand");
}

static int set_up(void **state)
{
    gf_error err;
    rig *g = *state = calloc(1, sizeof *g);
    assert_int_equal(enter_scratch_directory(NULL) | mkdir("src", 0777), 0);
    rng r = {test_seed()};
    for (int i = 0; i < FILES; i++) {
        g->images[i] = random_image(&r, SHAPE, TEXTURE_NOISE);
        assert_ok(write_image(name_of("src", i).text, &g->images[i], default_writing, 1, &err));
    }
    assert_ok(gf_context_open(&g->context, THREADS, &err));
    g->context.gpu_present = yes;
    g->context.open_gpu = stand_in_open;
    g->batch = (gf_batch){
        .job = {&g->chain, .reading.read.max_pixels = 1 << 30, .writing = default_writing},
        .source = "src",
        .destination = g->destination,
        .report = note,
        .report_arg = g,
    };
    return 0;
}

static int tear_down(void **state)
{
    rig *g = *state;
    for (int i = 0; i < FILES; i++)
        gf_image_free(&g->images[i]);
    gf_chain_free(&g->chain);
    gf_context_close(&g->context);
    free(g);
    return leave_scratch_directory(NULL);
}

static void use_new_destination(rig *g)
{
    snprintf(g->destination, sizeof g->destination, "dst%d", g->runs++);
}

static bool run(rig *g, const char *device, int fail_after, gf_error *err)
{
    stand_in_reset(fail_after);
    g->gpu_errors = 0;
    const bool ok = gf_parse_choice(device, &g->batch.job.device, err) &&
                    gf_run_batch(&g->context, &g->batch, &g->totals, err);
    assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
    return ok;
}

/* Every chain here gives back its input. Returns how many outputs there are. */
static int check_outputs(const rig *g)
{
    int found = 0;
    for (int i = 0; i < FILES; i++) {
        const name path = name_of(g->destination, i);
        if (access(path.text, F_OK) == 0) {
            assert_reads_as(path.text, (reading){0}, &g->images[i]);
            found++;
        }
    }
    return found;
}

static const char *const WATERMARKED = "mix --with src/0.ppm --weights 1,0";

static void a_gpu_and_a_second_input_are_set_up_once(void **state)
{
    gf_error err;
    rig *g = *state;
    use_new_destination(g);
    assert_ok(gf_chain_parse(&g->chain, WATERMARKED, &err) && run(g, "cuda", -1, &err));
    assert_int_equal(check_outputs(g), FILES);
    assert_int_equal(stand_in.opened, 1);
    assert_int_equal(stand_in.uploaded, (FILES + 1) * gf_row_bytes(SHAPE) * SHAPE.height);
    /* Four buffers for each thread, and those that brought the second input. */
    assert_in_range(stand_in.allocations, 1, 4 * THREADS + 3);

    assert_ok(run(g, "cuda", -1, &err));
    assert_int_equal(g->totals.files[GF_SKIPPED], FILES);
    assert_int_equal(stand_in.calls, 0);
}

static void two_gpus_share_the_files(void **state)
{
    gf_error err;
    rig *g = *state;
    use_new_destination(g);
    assert_ok(gf_chain_parse(&g->chain, WATERMARKED, &err) && run(g, "cuda:0,1", -1, &err));
    assert_int_equal(check_outputs(g), FILES);
    assert_int_equal(stand_in.opened, 2);
    assert_true(stand_in.runs[0] > 0 && stand_in.runs[1] > 0);
    assert_int_equal(stand_in.runs[0] + stand_in.runs[1], FILES);
    assert_int_equal(stand_in.uploaded, (FILES + 2) * gf_row_bytes(SHAPE) * SHAPE.height);
}

static void a_rerun_finishes_what_a_gpu_error_left(void **state)
{
    gf_error err;
    rig *g = *state;
    assert_ok(gf_chain_parse(&g->chain,
                             "transpose | transpose | mix --with src/0.ppm "
                             "--weights 1,0",
                             &err));
    use_new_destination(g);
    assert_fails_with(run(g, "cuda", 0, &err), "failed on demand");
    for (int calls = 1, done = 0; done < FILES; calls += 3) {
        use_new_destination(g);
        assert_ok(run(g, "cuda", calls, &err));
        done = check_outputs(g);
        assert_int_equal(g->totals.files[GF_DONE], done);
        assert_int_equal(g->gpu_errors, FILES - done);

        assert_ok(run(g, "cuda", -1, &err));
        assert_int_equal(g->totals.files[GF_SKIPPED], done);
        assert_int_equal(check_outputs(g), FILES);
    }
}

static void auto_takes_the_gpu_for_heavy_work_and_survives_its_failure(void **state)
{
    gf_error err;
    rig *g = *state;
    use_new_destination(g);
    assert_ok(gf_chain_parse(&g->chain, "transpose | transpose", &err) && run(g, "auto", -1, &err));
    assert_int_equal(stand_in.calls, 0);

    g->chain.operations[0].op = &(const gf_op){.name = "heavy", .plan = plan_heavy};
    for (int calls = 0; calls == 0 || g->totals.warning.text[0]; calls += 5) {
        use_new_destination(g);
        assert_ok(run(g, "auto", calls, &err));
        assert_int_equal(g->totals.files[GF_DONE], FILES);
        assert_int_equal(check_outputs(g), FILES);
    }
    assert_true(stand_in.runs[0] >= FILES);
}

/* A job that starts again opens its tees' files again too. */
static void tees_survive_a_gpu_s_failure(void **state)
{
    gf_error err;
    rig *g = *state;
    assert_ok(gf_chain_parse_with_tees(
        &g->chain,
        "transpose | transpose | tee a/{name}.ppm | "
        "text --string X --color transparent | invert | invert | tee b/{name}.ppm",
        &err));
    g->chain.operations[0].op = &(const gf_op){.name = "heavy", .plan = plan_heavy};
    for (int calls = 0; calls == 0 || g->totals.warning.text[0]; calls += 17) {
        use_new_destination(g);
        assert_ok(run(g, "auto", calls, &err));
        assert_int_equal(check_outputs(g), FILES);
        for (const char *tee = "ab"; *tee; tee++) {
            snprintf(g->destination, sizeof g->destination, "dst%d/%c", (g->runs - 1) % 1000, *tee);
            assert_int_equal(check_outputs(g), FILES);
        }
    }
    assert_true(stand_in.runs[0] >= FILES);
}

static void a_buffer_cache_hoards_no_blocks(void **state)
{
    (void)state;
    gf_error err;
    stand_in_reset(-1);
    gf_device *device = gf_buffer_cache_open(stand_in_open(0, &err), &err);
    for (int i = 0; i < 500; i++) {
        void *block = device->backend->alloc(device, GF_STAGING, 4096 * (i + 1), &err);
        assert_ok(block);
        device->backend->release(device, GF_STAGING, block);
        assert_in_range(stand_in.live_blocks, 1, 4);
    }
    assert_in_range(stand_in.allocations, 1, 40);
    gf_device_close(device);
    assert_int_equal(stand_in.live_blocks, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_gpu_and_a_second_input_are_set_up_once),
        TEST(two_gpus_share_the_files),
        TEST(a_rerun_finishes_what_a_gpu_error_left),
        TEST(auto_takes_the_gpu_for_heavy_work_and_survives_its_failure),
        TEST(tees_survive_a_gpu_s_failure),
        cmocka_unit_test(a_buffer_cache_hoards_no_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
