/* Tiles of the geometric steps, and trim's scan. */
#include "filters/tile.h"
#include "filters/trim/trim.h"
#include "tests/support/files.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"
#include "tests/support/trim_scan.h"

static void trim_scans_equal_the_reference(void **state)
{
    (void)state;
    gf_error err;
    for (int isa = 0; isa <= (int)gf_cpu_isa(); isa++) {
        gf_device *cpu = gf_host_open(GF_TIER_CPU, isa, &err);
        assert_ok(cpu);
        check_trim_scan(&cpu, 1);
        gf_device_close(cpu);
    }
}

static gf_view result_of(const gf_step *step, gf_view in)
{
    gf_error err;
    gf_call call = {step, in, .table = step->table};
    assert_ok(gf_image_alloc(&call.out, step->out, &err));
    assert_ok(call.scratch = gf_alloc(gf_step_scratch(step, GF_TIER_CPU, step->out.height), &err));
    step->kernels->cpu[gf_cpu_isa()](&call);
    free(call.scratch);
    return call.out;
}

static gf_view part_of(const gf_view *image, gf_patch patch)
{
    return (gf_view){gf_patch_shape(image->shape, patch), 0, gf_length(patch.y),
                     gf_row(image, patch.y.start) + patch.x.start * gf_pixel_bytes(image->shape),
                     image->stride};
}

static gf_extent random_extent(rng *r, int size)
{
    const int start = random_int(r, 0, size - 1), length = 1 << random_int(r, 0, 7);
    return gf_extent_within(start, start + length, size);
}

static void check_tiles(rng *r, const gf_step *step, const char *name)
{
    gf_error err;
    gf_tile tile = {0};
    gf_view in = random_image(r, step->in, TEXTURE_NOISE), whole = result_of(step, in);
    for (int i = 0; i < 20; i++) {
        const gf_patch out = {random_extent(r, step->out.width),
                              random_extent(r, step->out.height)};
        assert_true(gf_can_tile(step));
        assert_ok(gf_tile_cut(&tile, step, out, &err));
        gf_view actual = result_of(&tile.step, part_of(&in, tile.in));
        const gf_view expected = part_of(&whole, tile.out);
        assert_same_rows(&actual, &expected, "a tile", name);
        gf_image_free(&actual);
    }
    gf_tile_free(&tile);
    gf_image_free(&whole);
    gf_image_free(&in);
}

static void tiles_equal_the_whole(void **state)
{
    (void)state;
    static const char *const chains[] = {
        "pad --margin 50,9,0,200",
        "rotate --angle 37",
        "rotate --angle -2 --keep-size",
        "warp --matrix '3,1,-90;0,4,-50'",
        "warp --matrix '0.55,0.45,0;0.45,0.55,0'",
        "warp --matrix '1,0,0;0,-1,30;0.001,0.02,-0.4' --size 150x100", /* the horizon is in view */
        "warp --corners 90,10,130,12,300,200,-40,190 --size 90x70",
        "resize --size 70x300 --like pillow",
    };
    rng r = {test_seed()};
    for (int i = 0; i < 4 * test_rounds(2) * GF_COUNT(chains); i++) {
        const gf_shape shape = {random_int(&r, 1, 300), random_int(&r, 1, 200),
                                random_int(&r, GF_GRAY, GF_RGBA), GF_U8};
        trial t;
        assert_true(trial_plan(&t, &r, chains[i % GF_COUNT(chains)], shape));
        for (int k = 0; k < t.plan.count; k++)
            check_tiles(&r, &t.plan.steps[k], t.name);
        trial_free(&t);
    }
}

static void tiles_of_a_trim_scan_equal_the_whole(void **state)
{
    (void)state;
    gf_error err;
    gf_plan plan = gf_plan_start((gf_shape){3 * GF_TRIM_SEGMENT + 9, 5, GF_GRAY, GF_U8});
    assert_ok(gf_plan_trim_scan(&plan, &(uint8_t){0}, 0.99, &err));
    check_tiles(&(rng){test_seed()}, plan.steps, "trim's scan");
    gf_plan_free(&plan);
}

static void a_rotated_tile_reads_little_more_than_its_size(void **state)
{
    (void)state;
    gf_error err;
    gf_tile tile = {0};
    trial t;
    assert_true(
        trial_plan(&t, &(rng){1}, "rotate --angle 45", (gf_shape){9000, 9000, GF_RGB, GF_U8}));
    assert_ok(gf_tile_cut(&tile, t.plan.steps, (gf_patch){{6000, 6100}, {5000, 5100}}, &err));
    assert_in_range(gf_length(tile.in.x), 141, 155);
    assert_in_range(gf_length(tile.in.y), 141, 155);
    gf_tile_free(&tile);
    trial_free(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trim_scans_equal_the_reference),
        cmocka_unit_test(tiles_equal_the_whole),
        cmocka_unit_test(tiles_of_a_trim_scan_equal_the_whole),
        cmocka_unit_test(a_rotated_tile_reads_little_more_than_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
