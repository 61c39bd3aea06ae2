#include "tests/support/trim_scan.h"

#include "filters/trim/trim.h"
#include "tests/support/harness.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

static uint32_t corner[4];

/* Noise alone would end every scan at its first pixel. */
static void blank_most_pixels(rng *r, const gf_view *in, const gf_view *with)
{
    (void)with;
    const int bytes = gf_pixel_bytes(in->shape);
    for (int y = in->top; y < in->bottom; y++) {
        const int rarity = 1 << random_int(r, 2, 13);
        for (int x = 0; x < in->shape.width; x++)
            if (random_int(r, 0, rarity))
                memcpy(gf_row(in, y) + x * bytes, corner, bytes);
    }
}

void check_trim_scan(gf_device *const *devices, int count)
{
    gf_error err;
    rng r = {test_seed()};
    for (int i = 0; i < 4 * test_rounds(2) * FORMAT_COUNT; i++) {
        const gf_shape shape = random_shape(&r, i);
        const gf_view pixel = {
            {1, 1, shape.layout, shape.depth}, 0, 1, (uint8_t *)corner, sizeof corner};
        fill_random(&r, &pixel, random_int(&r, 0, TEXTURE_COUNT - 1));
        gf_plan plan = gf_plan_start(shape);
        assert_ok(gf_plan_trim_scan(&plan, corner, 0.2 * random_int(&r, 0, 3), &err));
        check_step(devices, count, &r, plan.steps, blank_most_pixels, "trim's scan");
        gf_plan_free(&plan);
    }
}
