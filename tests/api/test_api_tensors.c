/* Many files into one tensor, and calls that must give up. The stand-in is in CUDA's place. */
#include <sys/wait.h>
#include <unistd.h>

#include "filters/tensor/tensor.h"
#include "io/samples.h"
#include "tests/api/stand_in_cuda.h"
#include "tests/api/tensors.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/test.h"

static gf_context *cpu;
static gf_failure why;

static const char PICTURE[] = "P6 2 1 255 \x00\x33\x66\x99\xCC\xFF";
static const gf_tensor_item SOUND = {sizeof SOUND, .bytes = PICTURE, sizeof PICTURE - 1};

static gf_context *open_context(const char *device, int threads)
{
    return gf_context_create(
        &(gf_context_options){sizeof(gf_context_options), device, .threads = threads}, &why);
}

static void fetch(void *bytes, const void *block, size_t size)
{
    memcpy(bytes, stand_in_reveal(block), size);
}

static void the_cpu_equals_the_reference(void **state)
{
    (void)state;
    check_tensors(cpu, NULL, NULL, 10 * test_rounds(6));
}

static void a_gpu_equals_it_in_groups(void **state)
{
    (void)state;
    stand_in_reset(-1);
    gf_context *gpu = open_context("cuda:1", 2);
    check_tensors(gpu, &(foreign_memory){lend, reclaim, .stream = NULL}, fetch, 6 * test_rounds(4));
    gf_context_destroy(gpu);
    assert_true(stand_in.grouped_runs > 0 && stand_in.live_blocks + stand_in.live_streams == 0);
}

/* Whatever fails, an item that reports no failure has its pixels. */
static void a_gpu_may_fail_anywhere(void **state)
{
    (void)state;
    for (int allowed = 0, failures = 1; failures > 0; allowed++) {
        stand_in_reset(allowed);
        gf_context *gpu = open_context("cuda:1", 1);
        gf_tensor_item items[] = {SOUND, SOUND};
        gf_tensor tensor = {sizeof tensor, .planar = 1, GF_MEMORY_CUDA};
        failures = !gpu || !gf_tensor_load(gpu, items, 2, NULL, &tensor, &why);
        assert_true(failures == !tensor.data);
        for (int i = 0; tensor.data && i < 2; i++) {
            failures += items[i].failure.code != 0;
            assert_memory_equal((uint8_t *)stand_in_reveal(tensor.data) + 6 * i,
                                items[i].failure.code ? "\0\0\0\0\0" : "\x00\x99\x33\xCC\x66\xFF",
                                6);
        }
        gf_tensor_release(&tensor);
        gf_context_destroy(gpu);
        assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
    }
}

static void a_file_that_fails_is_zeros(void **state)
{
    (void)state;
    gf_tensor_item items[] = {{sizeof *items, .path = "none.png"}, SOUND, SOUND};
    items[2].byte_count--;
    float values[3][6];
    memset(values, 0xFF, sizeof values);
    gf_tensor tensor = {sizeof tensor, values, 1, 2, 3, .element = GF_ELEMENT_F32};
    const gf_tensor_options options = {sizeof options, .mean = {0, 1, 0}, {1, 1, 0.5f}};
    assert_true(gf_tensor_load(cpu, items, 3, &options, &tensor, &why));
    const float expected[3][6] = {{0}, {0, 0.2f - 1, 0.8f, 0.6f, 0.8f - 1, 2}, {0}};
    assert_memory_equal(values, expected, sizeof values);
    assert_string_equal(items[0].failure.message, "none.png: No such file or directory");
    assert_true(items[0].failure.code == GF_FAILED_FILE && !items[1].failure.code &&
                items[1].width == 2);
    assert_int_equal(items[2].failure.code, GF_FAILED_IMAGE);
    assert_fails(gf_tensor_load(cpu, items, 1, NULL, &tensor, &why), "none.png: No such file");
}

static void mistakes_are_named(void **state)
{
    (void)state;
    gf_tensor_item item;
    gf_tensor_options options;
    gf_tensor tensor;
#define assert_spoilt(change, words)                                                               \
    item = SOUND;                                                                                  \
    options = (gf_tensor_options){.size = sizeof options};                                         \
    tensor = (gf_tensor){.size = sizeof tensor};                                                   \
    change;                                                                                        \
    assert_fails(gf_tensor_load(cpu, &item, 1, &options, &tensor, &why), words);                   \
    assert_true(why.code == GF_FAILED_ARGUMENT && !tensor.allocation)
    assert_spoilt(item.size = 8, "item 0: the size of a gf_tensor_item is 8");
    assert_spoilt(item.bytes = NULL, "it needs bytes, or a path");
    assert_spoilt(item.width = 5, "its box");
    assert_spoilt(item.x = INT32_MIN, "x must be from");
    assert_spoilt(options.crop_width = -1, "the crop");
    assert_spoilt(options.shorter_side = options.width = options.height = 2, "either");
    assert_spoilt(options.filter = "bilinear", "not 'bilinear'");
    assert_spoilt(options.box_scale[1] = 1, "scale must be a range");
    assert_spoilt(options.mean[2] = 1, "needs a tensor of floats");
    assert_spoilt(options.mean[0] = NAN, "finite");
    assert_spoilt(options.width = options.height = 50000, "over --max-pixels");
    assert_spoilt(tensor.element = 3, "element must be");
    assert_spoilt(tensor.memory = GF_MEMORY_CUDA, "needs a context whose device is cuda");
    assert_spoilt(tensor.data = &item, "the tensor is for 0x0 images of 0 channels, not 2x1 of 3");
}

/* Each half is nearest to itself, and the points between them go to the even one. */
static void halves_round_to_nearest_even(void **state)
{
    (void)state;
    enum { LARGEST = 0x7BFF };
    for (int half = 0; half <= LARGEST; half++) {
        const float value = gf_half_to_float(half);
        const float middle = (value + (half < LARGEST ? gf_half_to_float(half + 1) : 65536)) / 2;
        assert_int_equal(gf_half_of(-value), half | 0x8000);
        assert_int_equal(gf_half_of(nextafterf(middle, 0)), half);
        assert_int_equal(gf_half_of(middle), half + half % 2);
        assert_int_equal(gf_half_of(nextafterf(middle, INFINITY)), half + 1);
    }
    assert_int_equal(gf_half_of(INFINITY), LARGEST + 1);
}

static bool after_a_while(void *questions)
{
    return atomic_fetch_sub((atomic_int *)questions, 1) == 0;
}

/* The hook says yes only once, which must be enough. */
static void a_call_may_be_interrupted_anywhere(void **state)
{
    (void)state;
    bool done = false;
    for (int allowed = 0; !done; allowed++) {
        atomic_int questions = allowed;
        gf_tensor_item items[] = {SOUND, SOUND, SOUND};
        gf_tensor tensor = {.size = sizeof tensor};
        gf_set_interrupt(after_a_while, &questions);
        done = gf_tensor_load(cpu, items, 3, NULL, &tensor, &why);
        gf_set_interrupt(NULL, NULL);
        assert_true(done ? allowed > 3 : why.code == GF_FAILED_INTERRUPTED && !tensor.data);
        gf_tensor_release(&tensor);
    }
}

static void a_forked_child_is_refused(void **state)
{
    (void)state;
    const pid_t child = fork();
    if (child == 0) {
        gf_image image = {.size = sizeof image};
        const bool decoded =
            gf_image_decode(cpu, SOUND.bytes, SOUND.byte_count, &image, NULL, &why);
        gf_context_destroy(cpu);
        _exit(decoded ? 0 : why.code);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), GF_FAILED_FORKED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_equals_the_reference),
        cmocka_unit_test(a_gpu_equals_it_in_groups),
        cmocka_unit_test(a_gpu_may_fail_anywhere),
        cmocka_unit_test(a_file_that_fails_is_zeros),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(halves_round_to_nearest_even),
        cmocka_unit_test(a_call_may_be_interrupted_anywhere),
        cmocka_unit_test(a_forked_child_is_refused),
    };
    cpu = open_context(NULL, 3);
    const int failed =
        cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
    gf_context_destroy(cpu);
    return failed;
}
