#include "tests/api/views.h"

#include <math.h>
#include <stdio.h>

#include "api/context.h"
#include "engine/exec/band_reader.h"
#include "tests/support/guarded.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

#define assert_done(call)                                                                          \
    do {                                                                                           \
        if (!(call))                                                                               \
            fail_test("%s: %s", #call, why.message);                                               \
    } while (0)

/* An image with a random stride, direction and alignment, in a block that ends with its rows. */
typedef struct placed {
    gf_image image;
    gf_view view; /* of the block on the host */
    uint8_t *block, *lent;
    size_t size;
} placed;

static gf_view view_of(const gf_image *image)
{
    const gf_shape shape = {image->width, image->height, (gf_layout)(image->layout - 1),
                            (gf_depth)(image->depth / 16)};
    return (gf_view){shape, 0, shape.height, image->data, image->stride};
}

static gf_image random_image(rng *r, int width, int height)
{
    gf_image image = {.size = sizeof image, .width = width, .height = height};
    image.layout = (gf_pixel_layout)random_int(r, GF_LAYOUT_GRAY, GF_LAYOUT_BGRA);
    image.depth = 8 << random_int(r, 0, 2);
    image.stride = (ptrdiff_t)gf_row_bytes(view_of(&image).shape);
    image.data = image.allocation = malloc(image.stride * height);
    const gf_view view = view_of(&image);
    fill_random(r, &view, random_int(r, 0, 1) ? TEXTURE_NOISE : TEXTURE_EXTREMES);
    if (image.depth == 32)
        gf_unify_nans(&view);
    return image;
}

/* NaNs of any sign and payload must give the same result. */
static void vary_nans(rng *r, const gf_view *view)
{
    for (int y = 0; view->shape.depth == GF_F32 && y < view->bottom; y++) {
        for (int i = 0; i < gf_row_samples(view->shape); i++) {
            uint32_t bits;
            memcpy(&bits, gf_row(view, y) + 4 * i, 4);
            bits |= isnan(gf_bits_float(bits)) ? (uint32_t)random_bits(r) : 0;
            memcpy(gf_row(view, y) + 4 * i, &bits, 4);
        }
    }
}

/* With the pixels of `model` if it has any. */
static placed place(rng *r, const gf_image *model, const foreign_memory *foreign)
{
    const gf_view from = view_of(model);
    const ptrdiff_t unit = random_int(r, 0, 1) ? GF_GPU_ALIGN : 1;
    const ptrdiff_t row = (ptrdiff_t)gf_row_bytes(from.shape), lead = unit * random_int(r, 0, 4);
    const ptrdiff_t gap = random_int(r, 0, 2) ? random_int(r, 0, 20) : 0;
    const ptrdiff_t stride = GF_ROUND_UP(row + gap, unit);
    const ptrdiff_t last = stride * (model->height - 1);
    const bool upward = random_int(r, 0, 3) == 0;
    placed p = {.image = *model, .size = lead + last + row};
    p.block = memset(malloc(p.size), CANARY, p.size);
    p.image.allocation = NULL;
    p.image.data = p.block + lead + (upward ? last : 0);
    p.image.stride = upward ? -stride : stride;
    p.view = view_of(&p.image);
    if (p.image.stride == row)
        p.image.stride = 0;
    if (model->data) {
        gf_copy_rows(&p.view, &from);
        vary_nans(r, &p.view);
    }
    if (foreign && random_int(r, 0, 3)) {
        p.lent = foreign->lend(p.block, p.size);
        p.image.data = p.lent + (p.view.data - p.block);
        p.image.memory = GF_MEMORY_CUDA;
        p.image.stream = foreign->stream;
    }
    return p;
}

/* Frees it, after checking that its rows are `expected`'s, if that is given, and that nothing
 * between them changed. */
static void retire(placed *p, const gf_image *expected, const foreign_memory *foreign,
                   const char *what)
{
    if (p->lent)
        foreign->reclaim(p->lent, p->block, p->size);
    const size_t row = gf_row_bytes(p->view.shape);
    for (int y = 0; y < p->view.bottom; y++) {
        if (expected &&
            memcmp(gf_row(&p->view, y), (char *)expected->data + y * expected->stride, row) != 0)
            fail_test("%s: row %d differs (seed %llu)", what, y, (unsigned long long)test_seed());
        memset(gf_row(&p->view, y), CANARY, row);
    }
    for (size_t i = 0; i < p->size; i++)
        if (p->block[i] != CANARY)
            fail_test("%s: a byte outside the rows changed", what);
    free(p->block);
}

static placed place_output(rng *r, gf_image shape, const foreign_memory *foreign)
{
    shape.data = NULL;
    return place(r, &shape, foreign);
}

static bool run_somehow(rng *r, gf_chain *chain, gf_image *in, gf_image *out,
                        const foreign_memory *foreign, gf_failure *why)
{
    if (random_int(r, 0, 2) == 0)
        return gf_chain_run(chain, in, out, why);
    const bool ok = gf_chain_enqueue(chain, in, out, why);
    if (foreign && foreign->finish)
        foreign->finish();
    return ok;
}

static void check_run(rng *r, gf_chain *reference, gf_chain *chain, const char *text, int scale,
                      const foreign_memory *foreign)
{
    gf_failure why;
    const int width = random_int(r, 0, 1) ? 37 : 48;
    gf_image source = random_image(r, width * scale, 23 * scale),
             expected = {.size = sizeof expected};
    gf_image described = expected;
    const bool converts = random_int(r, 0, 3) == 0;
    if (converts) {
        expected.layout = (gf_pixel_layout)random_int(r, GF_LAYOUT_GRAY, GF_LAYOUT_BGRA);
        expected.depth = 8 << random_int(r, 0, 2);
    }
    assert_done(gf_chain_run(reference, &source, &expected, &why));
    assert_done(gf_chain_describe(chain, &source, &described, &why));
    assert_true(converts || gf_same_shape(view_of(&described).shape, view_of(&expected).shape));

    placed in = place(r, &source, foreign), out = place_output(r, expected, foreign);
    assert_done(run_somehow(r, chain, &in.image, &out.image, foreign, &why));
    retire(&out, &expected, foreign, text);
    const bool in_place = gf_same_shape(in.view.shape, out.view.shape);
    if (in_place)
        assert_done(run_somehow(r, chain, &in.image, &in.image, foreign, &why));
    retire(&in, in_place ? &expected : NULL, foreign, text);
    gf_image_release(&expected);
    gf_image_release(&source);
}

static gf_context *open_reference(void)
{
    return gf_context_create(&(gf_context_options){sizeof(gf_context_options), "ref", 0, 0}, NULL);
}

void check_chains(gf_context *context, const foreign_memory *foreign, int rounds, int scale)
{
    static const char *const texts[] = {
        "convert",
        "sobel",
        "box --radius 4 --border wrap",
        "gaussian --sigma 1.5 | invert",
        "median",
        "dilate --radius 2",
        "transpose",
        "flip --axis vertical",
        "flip --axis horizontal",
        "crop --area 20x9+3+5",
        "resize --size 61x",
        "resize --size 32x9 --fit exact | sobel | pad --margin 8",
        "pad --margin 8",
        "rotate --angle 10 --keep-size",
        "equalize | threshold --level otsu",
        "blend --with top.npy --at 3,2",
        "expr --formula 'v * x / width'",
    };
    gf_failure why;
    rng r = {test_seed()};
    gf_library_of(context)->least_direct_bytes = 0;
    gf_context *plain = open_reference();
    for (int i = 0; i < GF_COUNT(texts); i++) {
        gf_image top = random_image(&r, 20, 12);
        assert_done(gf_image_save(plain, "top.npy", &top, NULL, &why));
        gf_image_release(&top);
        gf_chain *reference, *chain;
        assert_done(reference = gf_chain_create(plain, texts[i], &why));
        assert_done(chain = gf_chain_create(context, texts[i], &why));
        for (int round = 0; round < rounds; round++)
            check_run(&r, reference, chain, texts[i], scale, foreign);
        gf_chain_destroy(chain);
        gf_chain_destroy(reference);
    }
    gf_context_destroy(plain);
}

/* False if the example does not suit this image. */
static bool check_example(rng *r, gf_context *plain, gf_context *context, const char *text,
                          const gf_image *source, const foreign_memory *foreign)
{
    gf_failure why;
    gf_image expected = {.size = sizeof expected};
    gf_chain *reference = gf_chain_create(plain, text, &why), *chain;
    const bool suits = reference && gf_chain_run(reference, source, &expected, &why);
    gf_chain_destroy(reference);
    if (!suits)
        return false;
    placed in = place(r, source, foreign), out = place_output(r, expected, foreign);
    assert_done(chain = gf_chain_create(context, text, &why));
    assert_done(gf_chain_enqueue(chain, &in.image, &out.image, &why));
    gf_chain_destroy(chain); /* which must not harm queued work */
    if (foreign->finish)
        foreign->finish();
    retire(&out, &expected, foreign, text);
    retire(&in, NULL, foreign, text);
    gf_image_release(&expected);
    return true;
}

void check_queued_operations(gf_context *context, const foreign_memory *foreign, int rounds)
{
    gf_failure why;
    rng r = {test_seed()};
    gf_library_of(context)->least_direct_bytes = 0;
    gf_context *plain = open_reference();
    int tried = 0, checked = 0;
    for (const gf_op *const *op = gf_ops; *op; op++) {
        for (const char *const *example = (*op)->examples; *example && !(*op)->generates;
             example++) {
            char text[1024];
            snprintf(text, sizeof text, "%s %s%s", (*op)->name, *example,
                     gf_second_input_param(*op) < 0 ? "" : " --with second.npy");
            for (int round = 0; round < rounds; round++, tried++) {
                gf_image source = random_image(&r, 48, 36);
                assert_done(gf_image_save(plain, "second.npy", &source, NULL, &why));
                checked += check_example(&r, plain, context, text, &source, foreign);
                gf_image_release(&source);
            }
        }
    }
    assert_true(2 * checked > tried);
    gf_context_destroy(plain);
}

void check_files_and_comparisons(gf_context *context, const foreign_memory *foreign, int rounds)
{
    gf_failure why;
    rng r = {test_seed()};
    for (int round = 0; round < rounds; round++) {
        gf_image source = random_image(&r, random_int(&r, 1, 70), random_int(&r, 1, 40));
        placed in = place(&r, &source, foreign), out = place_output(&r, source, foreign);
        const char *name = source.depth == 32 ? "round.npy" : "round.png";
        assert_done(gf_image_save(context, name, &in.image, NULL, &why));
        assert_done(gf_image_load(context, name, &out.image, NULL, &why));

        gf_difference found = {.size = sizeof found};
        assert_done(gf_image_compare(context, &in.image, &out.image, NULL, &found, &why));
        assert_true(found.same && found.max_delta == 0);
        assert_int_equal(found.compared_pixels, source.width * source.height);
        retire(&out, &source, foreign, name);
        retire(&in, NULL, foreign, name);
        gf_image_release(&source);
    }
}
