/* Every instruction level undoes every mix of filters, in any columns, within the rows' bytes. */
#include "io/png/kernels.h"
#include "tests/support/files.h"
#include "tests/support/test.h"

/* As the PNG specification words it. */
static int predicted(int filter, int a, int b, int c)
{
    const int pa = abs(b - c), pb = abs(a - c), pc = abs(a + b - 2 * c);
    const int choices[] = {0, a, b, (a + b) / 2, pa <= pb && pa <= pc ? a : pb <= pc ? b : c};
    return choices[filter];
}

/* Filters all rows but the first. */
static gf_view filter_rows(rng *r, const gf_view *image)
{
    const int size = (int)gf_row_bytes(image->shape), step = gf_pixel_bytes(image->shape);
    const gf_view filtered = {image->shape, 1, image->bottom,
                              malloc((size_t)(size + 1) * (image->bottom - 1)), size + 1};
    const int lowest = random_int(r, GF_PNG_NONE, GF_PNG_PAETH);
    for (int y = 1; y < image->bottom; y++) {
        const uint8_t *row = gf_row(image, y), *above = gf_row(image, y - 1);
        uint8_t *out = gf_row(&filtered, y);
        out[0] = random_int(r, lowest, GF_PNG_PAETH);
        for (int i = 0; i < size; i++)
            out[1 + i] = row[i] - predicted(out[0], i < step ? 0 : row[i - step], above[i],
                                            i < step ? 0 : above[i - step]);
    }
    return filtered;
}

static void random_rows_are_restored(void **state)
{
    (void)state;
    static gf_png_unfilter_fn *const unfilters[] = GF_ISA_TABLE(gf_png_unfilter);
    rng r = {test_seed()};
    for (int round = 0; round < 1500; round++) {
        gf_shape shape = {.layout = round % 4, .depth = round % 5 == 0};
        shape.width = random_int(&r, 1, 150);
        shape.height = random_int(&r, 2, 27);
        gf_view image = random_image(&r, shape, random_int(&r, 0, TEXTURE_COUNT - 1));
        const gf_view filtered = filter_rows(&r, &image);
        const size_t size = gf_row_bytes(shape);
        const size_t cut = random_int(&r, 1, shape.width) * gf_pixel_bytes(shape);
        const gf_view restored = {shape, 1, shape.height, malloc(size * (shape.height - 1)), size};

        gf_png_unfilter_fn *unfilter = unfilters[random_int(&r, 0, gf_cpu_isa())];
        unfilter(&restored, &filtered, image.data, 0, cut);
        unfilter(&restored, &filtered, image.data, cut, size);
        for (int y = 1; y < shape.height; y++)
            assert_memory_equal(gf_row(&restored, y), gf_row(&image, y), size);
        free(restored.data);
        free(filtered.data);
        gf_image_free(&image);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_rows_are_restored)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
