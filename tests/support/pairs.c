#include "tests/support/pairs.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/chain/arguments.h"
#include "filters/compare/exact.h"
#include "filters/compare/ssim.h"
#include "tests/support/files.h"
#include "tests/support/harness.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

/* Smears noise into patches of a few colours, so that there are flat areas, slopes and ties. */
static void make_patches(rng *r, const gf_view *image)
{
    enum { COLORS = 5 };
    const size_t size = gf_pixel_bytes(image->shape);
    const int width = image->shape.width, odds = random_int(r, 3, 12);
    for (int y = image->top; y < image->bottom; y++) {
        for (int x = y == image->top ? COLORS : 0; x < width; x++) {
            const int choice = random_int(r, 0, odds);
            const bool down = x == 0 || (choice % 2 && y > image->top);
            const uint8_t *from = choice == 0 ? gf_row(image, image->top) + x % COLORS * size
                                  : down      ? gf_row(image, y - 1) + x * size
                                              : gf_row(image, y) + (x - 1) * size;
            memcpy(gf_row(image, y) + x * size, from, size);
        }
    }
}

/* Makes A a copy of B, but for a few stretches that are shifted or keep A's noise. */
static void make_alike(rng *r, const gf_view *a, const gf_view *b)
{
    const size_t size = gf_pixel_bytes(a->shape);
    const int width = GF_MIN(a->shape.width, b->shape.width), odds = random_int(r, 2, 40);
    make_patches(r, b);
    for (int y = a->top; y < GF_MIN(a->bottom, b->bottom); y++) {
        for (int x = 0, count; x < width; x += count) {
            const int choice = random_int(r, 0, odds), shift = choice == 0 && x > 0;
            count = random_int(r, 1, choice == 1 ? 3 : 150);
            count = GF_MIN(count, width - x);
            if (choice != 1)
                memcpy(gf_row(a, y) + x * size, gf_row(b, y) + (x - shift) * size, count * size);
        }
    }
}

void save_pair(rng *r, gf_shape a, gf_shape b)
{
    gf_error err;
    const texture kind = random_int(r, 0, TEXTURE_COUNT - 1);
    gf_view first = random_image(r, a, kind), second = random_image(r, b, kind);
    if (a.layout == b.layout && a.depth == b.depth)
        make_alike(r, &first, &second);
    assert_ok(write_image("a.npy", &first, default_writing, 1000, &err) &&
              write_image("b.npy", &second, default_writing, 1000, &err));
    gf_image_free(&first);
    gf_image_free(&second);
}

gf_compare_job job_with(const char *options, gf_device_kind device)
{
    static char text[256];
    static gf_compare_options configured;
    gf_error err;
    char *words[32];
    int count = 0;
    snprintf(text, sizeof text, "%s", options);
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    gf_options given;
    gf_options_init(&given, gf_compare_params);
    assert_ok(gf_parse_arguments(words, count, (gf_options *[]){&given, NULL}, &err) == 0 &&
              gf_compare_configure(&given, &configured, &err));
    return (gf_compare_job){.a = "a.npy",
                            .b = "b.npy",
                            .options = &configured,
                            .reading.read = {.max_pixels = 1 << 30, .threads = 4},
                            .writing = {.compression = 1, .threads = 4},
                            .device.kind = device};
}

void assert_same_comparison(const gf_comparison *actual, const gf_comparison *expected)
{
    assert_int_equal(actual->same, expected->same);
    assert_int_equal(actual->diff_pixels, expected->diff_pixels);
    assert_int_equal(actual->excused_pixels, expected->excused_pixels);
    assert_true(actual->max_delta == expected->max_delta && actual->psnr == expected->psnr);
    assert_true(actual->ssim == expected->ssim || (isnan(actual->ssim) && isnan(expected->ssim)));
    assert_int_equal(actual->region_count, expected->region_count);
    assert_memory_equal(actual->regions, expected->regions, sizeof actual->regions);
}

static gf_shape random_stored_shape(rng *r, int round)
{
    gf_shape shape = random_shape(r, 0);
    shape.layout = round % 4;                                         /* not BGR */
    shape.depth = round / 4 % 2 ? GF_U8 : round / 8 % GF_DEPTH_COUNT; /* bytes have most paths */
    return shape;
}

void check_comparison_kernels(gf_device *const *devices, int count)
{
    gf_error err;
    rng r = {test_seed()};
    for (int round = 0; round < 24 * test_rounds(5); round++) {
        const gf_view b = {.shape = random_stored_shape(&r, round)};
        const gf_metric_options options = {random_int(&r, 0, 1) * random_int(&r, 0, 200) / 2.0,
                                           random_int(&r, 0, 4) * 0.05, random_int(&r, 0, 4) == 0};
        for (int i = 0; i < (devices[0]->remote ? 5 : 6); i++) { /* screen2 has no CUDA kernel */
            gf_plan plan = gf_plan_start(b.shape);
            assert_ok(i == 0   ? gf_metric_exact.plan(&plan, &b, &options, &err)
                      : i == 1 ? gf_metric_yiq.plan(&plan, &b, &options, &err)
                      : i == 2 ? gf_metric_screen1.plan(&plan, &b, &options, &err)
                      : i == 3 ? gf_plan_deltas(&plan, &b, &err)
                      : i == 4 ? gf_plan_ssim(&plan, &b, &err)
                               : gf_metric_screen2.plan(&plan, &b, &options, &err));
            char name[96];
            snprintf(name, sizeof name, "GPUFILTER_SEED=%" PRIu64 ", round %d, plan %d",
                     test_seed(), round, i);
            check_step(devices, count, &r, plan.steps, make_alike, name);
            gf_plan_free(&plan);
        }
    }
}

void check_comparisons(gf_context *context, gf_choice device)
{
    gf_error err;
    rng r = {test_seed()};
    for (int round = 0; round < 12 * test_rounds(2); round++) {
        gf_shape a = random_stored_shape(&r, round);
        a.width = 1 + a.width % (device.memory ? 400 : 150);
        a.height = 1 + a.height % (device.memory ? 120 : 50);
        gf_shape b = a;
        b.width += round % 5 == 0;
        b.layout = round % 7 ? b.layout : GF_RGB;
        save_pair(&r, a, b);
        context->band_bytes = random_int(&r, 1, 20000);
        for (const char *const *metric = gf_metric_names; *metric; metric++) {
            char options[96];
            snprintf(options, sizeof options, "--metric %s %s %s", *metric,
                     round % 2 ? "--ssim" : "", round % 3 ? "" : "--ignore 20x9+3+1");
            gf_compare_job job = job_with(options, GF_REF);
            gf_comparison expected, actual;
            assert_ok(gf_compare_files(context, &job, &expected, &err));
            job.device = device;
            assert_ok(gf_compare_files(context, &job, &actual, &err));
            assert_same_comparison(&actual, &expected);
            assert_int_equal(actual.usage.uploaded.height > 0,
                             device.kind == GF_CUDA && !job.options->metric->host_only);
        }
    }
    context->band_bytes = 0;
}
