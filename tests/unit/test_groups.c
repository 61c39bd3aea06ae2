/* Tasks in a group give what they give alone: on the stand-in, and on a GPU if there is one. */
#include "device/arena.h"
#include "engine/exec/group.h"
#include "engine/exec/render.h"
#include "engine/exec/share_decoding.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/jpeg_files.h"
#include "tests/support/test.h"
#include "tests/support/trial.h"

typedef struct subject {
    trial trial;
    gf_task task;
    gf_usage usage;
} subject;

static gf_context context;

/* Mostly 8-bit RGB, so that launches are joined. False if the chain refuses every such image. */
static bool make_subject(subject *s, rng *r, const char *chain)
{
    gf_error err;
    for (int attempt = 0; attempt < 20; attempt++) {
        gf_shape shape =
            random_shape(r, random_int(r, 0, 2) ? GF_RGB : random_int(r, 0, FORMAT_COUNT - 1));
        shape.height = GF_MIN(shape.height, 1 + 20000 / shape.width);
        if (trial_plan(&s->trial, r, chain, shape) && s->trial.input.height > 0) {
            s->task =
                (gf_task){&s->trial.plan, .source.image = random_image(r, shape, TEXTURE_NOISE)};
            s->usage = (gf_usage){0};
            assert_ok(gf_image_alloc(&s->task.sink.image, s->trial.plan.shape, &err));
            return true;
        }
        trial_free(&s->trial);
    }
    return false;
}

static void check_subject(subject *s, bool done)
{
    gf_error err;
    gf_view expected;
    assert_int_equal(done, gf_render_image(&context, context.cpu, s->task.plan, s->task.source,
                                           &expected, &(gf_times){0}, &err));
    if (done)
        assert_same_rows(&s->task.sink.image, &expected, "the group", s->trial.name);
    gf_image_free(&expected);
    gf_image_free(&s->task.source.image);
    gf_image_free(&s->task.sink.image);
    trial_free(&s->trial);
}

/* Members take the chains in turn. Gives how many there were. */
static int check_group(gf_device *gpu, rng *r, char (*chains)[512], int chain_count, int wanted)
{
    static subject subjects[GF_MOST_MEMBERS];
    gf_error err;
    gf_member members[GF_MOST_MEMBERS];
    int count = 0;
    size_t bytes = 0;
    for (int i = 0; i < wanted; i++) {
        subject *s = &subjects[count];
        if (make_subject(s, r, chains[i % chain_count])) {
            members[count++] = (gf_member){&s->task, &s->usage, false};
            bytes += gf_member_bytes(&context, gpu, &s->task);
        }
    }
    /* In half of the groups, the block is too small. */
    assert_ok(count == 0 || gf_render_group(&context, gpu, members, count,
                                            bytes >> 4 * random_int(r, 0, 1), &err));
    for (int i = 0; i < count; i++)
        check_subject(&subjects[i], members[i].done);
    return count;
}

static void check_operations(gf_device *gpu, int members)
{
    rng r = {test_seed()};
    int checked = 0;
    for (const gf_op *const *op = gf_ops; *op; op++) {
        char chains[GF_MOST_MEMBERS][512];
        int count = 0;
        for (const char *const *example = (*op)->examples; *example && count < GF_MOST_MEMBERS;
             example++)
            example_text(*op, *example, chains[count++], sizeof *chains);
        checked += op_selected(*op) ? check_group(gpu, &r, chains, count, members) : 0;
    }
    assert_true(checked > 0);
    char mixed[][512] = {"convert", "sobel | flip --axis vertical | invert",
                         "equalize | box --radius 1",
                         "resize --size 31x17 --fit cover | gaussian --sigma 1"};
    assert_int_equal(check_group(gpu, &r, mixed, GF_COUNT(mixed), GF_MOST_MEMBERS),
                     GF_MOST_MEMBERS);
    gf_device_close(gpu);
}

static gf_device *fresh_stand_in(void)
{
    stand_in_reset(-1);
    return stand_in_open(0, &(gf_error){0});
}

static void every_operation_works_in_a_group(void **state)
{
    (void)state;
    check_operations(fresh_stand_in(), 4);
    assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
}

static void joined_launches_give_the_cpus_pixels(void **state)
{
    (void)state;
    if (!has_gpu())
        skip();
    check_operations(gpu_or_skip(), GF_MOST_MEMBERS / 2 * GF_MIN(test_rounds(2), 2));
}

static void a_step_is_one_run_and_one_wait_for_all(void **state)
{
    (void)state;
    enum { MEMBERS = 20, STEPS = 3 };
    gf_device *gpu = fresh_stand_in();
    char chain[][512] = {"sobel | transpose | flip --axis vertical"};
    stand_in.waits = stand_in.grouped_runs = stand_in.runs[0] = 0;
    assert_int_equal(check_group(gpu, &(rng){1}, chain, 1, MEMBERS), MEMBERS);
    assert_int_equal(stand_in.grouped_runs, stand_in.runs[0]);
    assert_int_equal(stand_in.grouped_runs, MEMBERS * STEPS);
    assert_int_equal(stand_in.waits, STEPS + 2);
    gf_device_close(gpu);
}

static void an_arena_reuses_gaps_and_overflows_to_its_device(void **state)
{
    (void)state;
    gf_error err;
    gf_device *gpu = fresh_stand_in(), *arena = gf_arena_open(gpu, 4096, &err);
    uint8_t *blocks[5];
    for (int i = 0; i < GF_COUNT(blocks); i++)
        assert_ok(blocks[i] = arena->backend->alloc(arena, GF_ON_DEVICE, 1000, &err));
    assert_ptr_equal(blocks[3], blocks[0] + 3072);
    assert_int_equal(stand_in.live_blocks, 2);
    for (int i = 1; i < GF_COUNT(blocks); i += 1 + (i == 2))
        arena->backend->release(arena, GF_ON_DEVICE, blocks[i]);
    assert_ptr_equal(arena->backend->alloc(arena, GF_ON_DEVICE, 2048, &err), blocks[1]);
    gf_device_close(arena);
    assert_int_equal(stand_in.live_blocks, 0);
    gf_device_close(gpu);
}

/* Of `count` like files and a last one of `last_side`, gives how many of the former the GPU gets.
 */
static int shared_to_gpu(bool progressive, int count, int last_side, bool last_goes)
{
    gf_error err;
    gf_buffer files[2];
    gf_reader *opened[GF_MOST_MEMBERS], *readers[GF_MOST_MEMBERS];
    for (int i = 0; i < 2; i++) {
        const int side = i ? last_side : 200;
        gf_view image =
            random_image(&(rng){1}, (gf_shape){side, side, GF_RGB, GF_U8}, TEXTURE_NOISE);
        files[i] = libjpeg_encode(&image, (recipe){90, 1, 1, .progressive = progressive});
        gf_image_free(&image);
    }
    const gf_read_options options = {.max_pixels = 1 << 30, .threads = 1};
    for (int i = 0; i <= count; i++)
        assert_ok(opened[i] = readers[i] =
                      gf_reader_open_bytes("f", &files[i == count], &options, &err));
    gf_share_decoding(&context, readers, count + 1);
    assert_int_equal(readers[count] != NULL, last_goes);
    int shared = 0;
    for (int i = 0; i <= count; i++) {
        shared += i < count && readers[i];
        gf_reader_close(opened[i]);
    }
    gf_buffer_free(&files[0]);
    gf_buffer_free(&files[1]);
    return shared;
}

static void the_core_decodes_what_would_hold_up_the_gpu(void **state)
{
    (void)state;
    assert_int_equal(shared_to_gpu(false, 1, 200, false), 0);
    assert_int_equal(shared_to_gpu(false, 40, 900, true), 40);
    assert_int_equal(shared_to_gpu(true, 10, 200, false), 0);
    assert_in_range(shared_to_gpu(true, 60, 200, true), 45, 59); /* some while it would wait */
    assert_int_equal(shared_to_gpu(true, 60, 900, false), 60);
}

int main(void)
{
    if (!gf_context_open(&context, 1, &(gf_error){0}))
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_works_in_a_group),
        cmocka_unit_test(joined_launches_give_the_cpus_pixels),
        cmocka_unit_test(a_step_is_one_run_and_one_wait_for_all),
        cmocka_unit_test(an_arena_reuses_gaps_and_overflows_to_its_device),
        cmocka_unit_test(the_core_decodes_what_would_hold_up_the_gpu),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    gf_context_close(&context);
    return failed;
}
