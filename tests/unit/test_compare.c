/* Comparisons give one result on every device, survive a GPU's failure, and box every change. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/chain/arguments.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/pairs.h"
#include "tests/support/test.h"
#include "workflows/compare/regions.h"
#include "workflows/regress/suite.h"

static gf_context context;

static bool always(void)
{
    return true;
}

static void tuned_kernels_equal_the_reference(void **state)
{
    (void)state;
    gf_error err;
    gf_device *levels[GF_ISA_COUNT];
    int count = 0;
    for (; count <= (int)gf_cpu_isa(); count++)
        assert_ok(levels[count] = gf_host_open(GF_TIER_CPU, count, &err));
    check_comparison_kernels(levels, count);
    while (count > 0)
        gf_device_close(levels[--count]);
}

static void results_are_the_same_on_every_device(void **state)
{
    (void)state;
    check_comparisons(&context, (gf_choice){.kind = GF_CPU});
    stand_in_reset(-1);
    check_comparisons(&context, (gf_choice){.kind = GF_CUDA});
}

static void a_small_gpu_takes_pairs_of_any_size(void **state)
{
    (void)state;
    enum { MEMORY = 256 << 10 };
    gf_error err;
    stand_in_reset(-1);
    check_comparisons(&context, (gf_choice){GF_CUDA, .memory = MEMORY});

    /* Every metric with CUDA kernels goes in tiles here, whose edges lie both across and down. */
    const gf_shape shape = {330, 170, GF_RGBA, GF_U8};
    save_pair(&(rng){test_seed()}, shape, shape);
    for (const char *const *metric = gf_metric_names; *metric; metric++) {
        char options[64];
        snprintf(options, sizeof options, "--ssim --metric %s", *metric);
        gf_compare_job job = job_with(options, GF_CPU);
        gf_comparison expected, result;
        assert_ok(gf_compare_files(&context, &job, &expected, &err));
        job.device = (gf_choice){GF_CUDA, .memory = MEMORY};
        stand_in_reset(-1);
        assert_ok(gf_compare_files(&context, &job, &result, &err));
        assert_same_comparison(&result, &expected);
        assert_true(job.options->metric->host_only ? stand_in.runs[0] == 0 : stand_in.runs[0] > 20);
        assert_true(stand_in.most_held <= MEMORY / 2);
    }
}

static void save_suite(int pairs)
{
    rng r = {test_seed()};
    assert_true((mkdir("old", 0777) == 0 && mkdir("new", 0777) == 0) || errno == EEXIST);
    for (int i = 0; i < pairs; i++) {
        char names[2][32];
        snprintf(names[0], sizeof names[0], "old/%d.npy", i);
        snprintf(names[1], sizeof names[1], "new/%d.npy", i);
        const gf_shape shape = {190 + i, 190, GF_RGB, GF_U8};
        save_pair(&r, shape, shape);
        assert_int_equal(rename("a.npy", names[0]) | rename("b.npy", names[1]), 0);
    }
}

/* Close its settings with it. */
static gf_suite judged_suite(char *metric, gf_choice device, gf_settings **settings)
{
    static const char *const no_globs[] = {NULL};
    static gf_options given;
    gf_error err;
    gf_options_init(&given, gf_compare_params);
    assert_ok(gf_parse_arguments((char *[]){"--metric", metric}, 2, (gf_options *[]){&given, NULL},
                                 &err) == 0 &&
              (*settings = gf_settings_open(NULL, &given, &err)));
    gf_suite suite = {{"old", "new"},
                      .include = no_globs,
                      .exclude = no_globs,
                      .settings = *settings,
                      .reading = job_with("", device.kind).reading,
                      .device = device};
    stand_in_reset(-1);
    assert_ok(gf_suite_pair(&suite, &err) && gf_suite_judge(&context, &suite, &err));
    return suite;
}

/* Each pair fits the budget, and two at once do not. */
static void a_suite_shares_a_small_gpu(void **state)
{
    (void)state;
    enum { PAIRS = 24, MEMORY = 1 << 20 };
    save_suite(PAIRS);
    gf_settings *settings;
    gf_suite suite = judged_suite("exact", (gf_choice){GF_CUDA, .memory = MEMORY}, &settings);
    for (const gf_case *c = suite.cases; c < suite.cases + PAIRS; c++) {
        assert_string_equal(c->error ? c->error : "", "");
        assert_true(c->verdict == GF_SAME || c->comparison->usage.uploaded.height > 0);
    }
    assert_true(suite.verdicts[GF_CHANGED] > PAIRS / 2);
    assert_in_range(stand_in.most_held, 1, MEMORY / 2);
    assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
    gf_suite_free(&suite);
    gf_settings_close(settings);
}

static void a_suite_on_a_gpu_gets_the_cpu_s_screen_counts(void **state)
{
    (void)state;
    save_suite(8);
    gf_settings *settings[2];
    gf_suite suites[] = {judged_suite("screen", (gf_choice){.kind = GF_CPU}, &settings[0]),
                         judged_suite("screen", (gf_choice){.kind = GF_CUDA}, &settings[1])};
    assert_true(suites[0].verdicts[GF_CHANGED] > 0);
    assert_memory_equal(suites[1].verdicts, suites[0].verdicts, sizeof suites[0].verdicts);
    for (size_t i = 0; i < (size_t)suites[0].count; i++)
        if (suites[0].cases[i].verdict == GF_CHANGED)
            assert_same_comparison(suites[1].cases[i].comparison, suites[0].cases[i].comparison);
    for (int i = 0; i < 2; i++) {
        gf_suite_free(&suites[i]);
        gf_settings_close(settings[i]);
    }
}

static void a_gpu_gets_each_image_once_and_may_fail_anywhere(void **state)
{
    (void)state;
    gf_error err;
    const gf_shape shape = {30, 20, GF_RGB, GF_U8};
    save_pair(&(rng){1}, shape, shape);
    gf_compare_job job = job_with("--ssim", GF_CUDA);
    job.picture = "diff.png";
    gf_comparison result;
    int failures = 0;
    for (stand_in_reset(0); !gf_compare_files(&context, &job, &result, &err);
         stand_in_reset(++failures)) {
        assert_non_null(strstr(err.text, "failed on demand"));
        assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
        assert_false(result.same || access(job.picture, F_OK) == 0);
    }
    assert_true(failures > 20);
    assert_int_equal(stand_in.uploaded, 2 * gf_row_bytes(shape) * shape.height);
    assert_int_equal(unlink(job.picture), 0);
}

static bool plan_expensive(gf_plan *plan, const gf_view *b, const gf_metric_options *options,
                           gf_error *err)
{
    const bool ok = gf_metric_exact.plan(plan, b, options, err);
    plan->steps->cost = 1e8f;
    return ok;
}

static void auto_takes_the_gpu_for_expensive_work_and_survives_its_failure(void **state)
{
    (void)state;
    gf_error err;
    save_pair(&(rng){2}, (gf_shape){30, 20, GF_RGB, GF_U8}, (gf_shape){30, 20, GF_GRAY, GF_U8});
    gf_compare_job job = job_with("--ssim --ignore 4x4+1+1", GF_AUTO);
    gf_comparison expected, result;
    stand_in_reset(-1);
    assert_ok(gf_compare_files(&context, &job, &expected, &err));
    assert_int_equal(stand_in.calls, 0);

    gf_compare_options expensive = *job.options;
    expensive.metric = &(gf_metric){.name = "expensive", .plan = plan_expensive};
    job.options = &expensive;
    int failures = 0;
    do {
        stand_in_reset(failures++);
        assert_ok(gf_compare_files(&context, &job, &result, &err));
        assert_same_comparison(&result, &expected);
        assert_int_equal(strncmp(result.usage.device, "cpu", 3) == 0,
                         result.warning.text[0] != '\0');
    } while (result.warning.text[0]);
    assert_true(failures > 20);

    job.b = job.a; /* the CPU skips equal rows, however expensive the metric */
    stand_in_reset(-1);
    assert_ok(gf_compare_files(&context, &job, &result, &err));
    assert_true(result.same && stand_in.calls == 0);
}

static void assert_tight(const gf_view *marks, gf_change box)
{
    gf_area bounds = {0};
    int64_t pixels = 0;
    for (int y = box.area.y; y < box.area.y + box.area.height; y++)
        for (int x = box.area.x; x < box.area.x + box.area.width; x++)
            if (gf_row(marks, y)[x] == GF_MARK_DIFFERS)
                bounds = pixels++ ? gf_area_around(bounds, (gf_area){x, y, 1, 1})
                                  : (gf_area){x, y, 1, 1};
    assert_int_equal(box.pixels, pixels);
    assert_memory_equal(&box.area, &bounds, sizeof bounds);
}

static void regions_are_tight_and_apart_and_hold_every_difference(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    for (int round = 0; round < 60; round++) {
        gf_view marks;
        const gf_shape shape = {random_int(&r, 1, 900), random_int(&r, 1, 900), GF_GRAY, GF_U8};
        assert_ok(gf_image_alloc(&marks, shape, &err));
        memset(marks.data, GF_MARK_SAME, marks.stride * shape.height);
        for (int i = 0; i < round * round / 2; i++)
            gf_row(&marks,
                   random_int(&r, 0, shape.height - 1))[random_int(&r, 0, shape.width - 1)] =
                random_int(&r, GF_MARK_EXCUSED, GF_MARK_IGNORED);

        gf_comparison result;
        gf_find_regions(&marks, &result);
        assert_int_equal(result.diff_pixels, gf_count_marks(&marks, GF_MARK_DIFFERS));
        assert_in_range(result.region_count, 0, GF_MAX_CHANGES);
        for (int i = 0; i < result.region_count; i++) {
            const gf_area area = result.regions[i].area;
            assert_tight(&marks, result.regions[i]);
            for (int j = 0; j < i; j++)
                assert_true(result.regions[j].area.y <= area.y &&
                            !gf_area_common(gf_area_grown(area, 12), result.regions[j].area).width);
        }
        gf_image_free(&marks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tuned_kernels_equal_the_reference),
        cmocka_unit_test(results_are_the_same_on_every_device),
        cmocka_unit_test(a_small_gpu_takes_pairs_of_any_size),
        cmocka_unit_test(a_suite_shares_a_small_gpu),
        cmocka_unit_test(a_suite_on_a_gpu_gets_the_cpu_s_screen_counts),
        cmocka_unit_test(a_gpu_gets_each_image_once_and_may_fail_anywhere),
        cmocka_unit_test(auto_takes_the_gpu_for_expensive_work_and_survives_its_failure),
        cmocka_unit_test(regions_are_tight_and_apart_and_hold_every_difference),
    };
    if (!gf_context_open(&context, 4, &(gf_error){0}))
        return 1;
    context.gpu_present = always;
    context.open_gpu = stand_in_open;
    const int failed =
        cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
    gf_context_close(&context);
    return failed;
}
