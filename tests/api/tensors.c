#include "tests/api/tensors.h"

#include "tests/support/files.h"
#include "tests/support/test.h"

enum { FILES = 12 };

typedef struct request {
    gf_bytes files[FILES];
    gf_tensor_item items[FILES];
    gf_tensor_options options;
    const char *chain;
    gf_tensor tensor;
} request;

static gf_bytes random_file(rng *r, gf_context *reference)
{
    const gf_save_options options = {sizeof options,
                                     .format = random_int(r, 0, 2) ? "jpeg" : "png"};
    const gf_shape shape = {random_int(r, 1, 150), random_int(r, 1, 150),
                            random_int(r, GF_GRAY, GF_RGBA), random_int(r, 0, 5) ? GF_U8 : GF_U16};
    gf_view pixels = random_image(r, shape, TEXTURE_SMOOTH);
    const gf_image image = {sizeof image,
                            pixels.data,
                            pixels.stride,
                            shape.width,
                            shape.height,
                            GF_LAYOUT_GRAY + shape.layout,
                            .depth = 8 << shape.depth};
    gf_bytes file;
    assert_true(gf_image_encode(reference, &image, &options, &file, NULL));
    gf_image_free(&pixels);
    return file;
}

static void make_request(request *q, rng *r, gf_context *reference)
{
    static const char *const filters[] = {"nearest", "area", "linear", "cubic", "lanczos3"};
    static const char *const chains[] = {NULL,   NULL,       NULL,
                                         "gray", "equalize", "convert --layout bgra"};
    *q = (request){.options = {sizeof q->options, .filter = filters[random_int(r, 0, 4)]},
                   chains[random_int(r, 0, GF_COUNT(chains) - 1)],
                   {sizeof q->tensor, .element = random_int(r, 0, 2), random_int(r, 0, 1)}};
    gf_tensor_options *o = &q->options;
    const int resize = random_int(r, 0, 2), width = random_int(r, 1, 70),
              height = random_int(r, 1, 70);
    o->shorter_side = resize == 1 ? random_int(r, 1, 80) : 0;
    *(resize == 2 ? &o->width : &o->crop_width) = width;
    *(resize == 2 ? &o->height : &o->crop_height) = height;
    if (random_int(r, 0, 1)) {
        o->box_scale[0] = o->box_ratio[0] = 0.5;
        o->box_scale[1] = o->box_ratio[1] = 1.0;
    }
    for (int c = 0; q->tensor.element != GF_ELEMENT_U8 && c < 4; c++) {
        o->mean[c] = 0.1f * (float)c;
        o->deviation[c] = 0.3f + 0.1f * (float)c;
    }
    for (int i = 0; i < FILES; i++) {
        q->files[i] = random_file(r, reference);
        const size_t kept = q->files[i].count - (i % 5 == 4 ? q->files[i].count / 3 : 0);
        q->items[i] = (gf_tensor_item){sizeof *q->items,       NULL,
                                       q->files[i].data,       kept,
                                       .seed = random_bits(r), random_int(r, 0, 1)};
    }
    q->items[1].x = q->items[1].y = -3;
    q->items[1].width = q->items[1].height = 40;
}

static void load(gf_context *context, request *q)
{
    gf_failure why;
    gf_chain *chain = q->chain ? gf_chain_create(context, q->chain, NULL) : NULL;
    q->options.chain = chain;
    if (!gf_tensor_load(context, q->items, FILES, &q->options, &q->tensor, &why))
        fail_test("%s", why.message);
    gf_chain_destroy(chain);
}

static void assert_same_items(const request *actual, const request *expected)
{
    for (int i = 0; i < FILES; i++) {
        const gf_tensor_item *a = &actual->items[i], *e = &expected->items[i];
        assert_int_equal(e->failure.code, i % 5 == 4 ? GF_FAILED_IMAGE : 0);
        assert_int_equal(a->failure.code, e->failure.code);
        assert_true(a->x == e->x && a->y == e->y && a->width == e->width && a->height == e->height);
    }
}

void check_tensors(gf_context *context, const foreign_memory *foreign,
                   void (*fetch)(void *bytes, const void *block, size_t size), int rounds)
{
    rng r = {test_seed()};
    gf_context *reference =
        gf_context_create(&(gf_context_options){sizeof(gf_context_options), .device = "ref"}, NULL);
    for (int round = 0; round < rounds; round++) {
        request expected, actual;
        make_request(&expected, &r, reference);
        actual = expected;
        load(reference, &expected);

        const gf_tensor *e = &expected.tensor;
        const size_t size = (size_t)FILES * e->width * e->height * e->channels << e->element;
        uint8_t *bytes = memset(malloc(size + 1), 0xA5, size + 1);
        const bool given = round % 2, on_gpu = foreign && round % 3;
        if (given) {
            actual.tensor = *e;
            actual.tensor.data = on_gpu ? foreign->lend(bytes, size + 1) : bytes;
            actual.tensor.allocation = NULL;
        }
        actual.tensor.memory = on_gpu ? GF_MEMORY_CUDA : GF_MEMORY_HOST;
        actual.tensor.stream = on_gpu ? foreign->stream : NULL;
        load(context, &actual);
        if (given && on_gpu)
            foreign->reclaim(actual.tensor.data, bytes, size + 1);
        else if (on_gpu)
            fetch(bytes, actual.tensor.data, size);
        else if (!given)
            memcpy(bytes, actual.tensor.data, size);
        assert_memory_equal(bytes, e->data, size);
        assert_int_equal(bytes[size], 0xA5);
        assert_same_items(&actual, &expected);

        free(bytes);
        gf_tensor_release(&actual.tensor);
        gf_tensor_release(&expected.tensor);
        for (int i = 0; i < FILES; i++)
            gf_bytes_release(&expected.files[i]);
    }
    gf_context_destroy(reference);
}
