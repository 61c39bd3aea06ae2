/* Batches whose files a GPU decodes and encodes, within its memory: the stand-in, or a real one. */
#include <stdio.h>
#include <unistd.h>

#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/jpeg_files.h"
#include "tests/support/png_maker.h"
#include "tests/support/test.h"
#include "workflows/batch/batch.h"

enum { FILES = 40, THREADS = 4 };

typedef struct rig {
    gf_context context;
    gf_chain chain;
    gf_batch batch;
    gf_batch_totals totals;
    gf_error last_error;
    int over_budget; /* files that failed for that */
} rig;

static void note(void *arg, const gf_outcome *outcome, const gf_batch_totals *totals)
{
    (void)totals;
    rig *g = arg;
    if (!outcome->error)
        return;
    gf_error_set(&g->last_error, "%s", outcome->error);
    g->over_budget += strstr(outcome->error, "more memory than --gpu-memory allows") != NULL;
}

static bool yes(void)
{
    return true;
}

static void run_failing(rig *g, const char *destination, gf_choice device, int fail_after)
{
    gf_error err;
    stand_in_reset(fail_after);
    g->batch.destination = destination;
    g->batch.job.device = device;
    assert_ok(gf_run_batch(&g->context, &g->batch, &g->totals, &err));
    assert_int_equal(stand_in.live_blocks + stand_in.live_streams, 0);
}

static void run(rig *g, const char *destination, gf_choice device)
{
    run_failing(g, destination, device, -1);
}

/* The first file is cut off, and the second progressive. */
static void make_files(void)
{
    rng r = {test_seed()};
    for (int i = 0; i < FILES; i++) {
        const gf_shape shape = {150 + 3 * i, 190 - i, i % 5 ? GF_RGB : GF_GRAY, GF_U8};
        gf_buffer file =
            encode_noise(&r, shape, (recipe){90, 1 + i % 2, 1 + i / 2 % 2, .progressive = i == 1});
        char name[32];
        snprintf(name, sizeof name, "src/%d.jpg", i);
        save_bytes(name, file.data, i ? file.size : file.size - 100);
        gf_buffer_free(&file);
    }
}

static int set_up(void **state)
{
    gf_error err;
    rig *g = *state = calloc(1, sizeof *g);
    assert_int_equal(enter_scratch_directory(NULL) | mkdir("src", 0777), 0);
    make_files();
    assert_ok(gf_context_open(&g->context, THREADS, &err) &&
              gf_chain_parse(&g->chain, "invert | transpose", &err));
    g->context.least_offload_bytes = 0;
    g->context.gpu_present = yes;
    g->context.open_gpu = stand_in_open;
    g->batch = (gf_batch){
        .job = {&g->chain, .reading.read.max_pixels = 1 << 30, .writing = default_writing},
        .source = "src",
        .force = true,
        .report = note,
        .report_arg = g,
    };
    run(g, "cpu", (gf_choice){.kind = GF_CPU});
    return 0;
}

static int tear_down(void **state)
{
    rig *g = *state;
    gf_chain_free(&g->chain);
    gf_context_close(&g->context);
    free(g);
    return leave_scratch_directory(NULL);
}

static void assert_equals_cpu(rig *g, gf_choice device)
{
    run(g, "gpu", device);
    assert_int_equal(g->totals.files[GF_FAILED], 1);
    assert_string_equal(g->last_error.text, "src/0.jpg: the file is cut off");
    for (int i = 1; i < FILES; i++) {
        char names[2][32];
        snprintf(names[0], sizeof names[0], "cpu/%d.jpg", i);
        snprintf(names[1], sizeof names[1], "gpu/%d.jpg", i);
        assert_true(same_bytes(names[0], names[1]));
    }
}

static void the_gpu_decodes_and_encodes(void **state)
{
    rig *g = *state;
    assert_equals_cpu(g, (gf_choice){.kind = GF_CUDA});
    assert_int_equal(g->totals.gpu_decoded, FILES - 2);
    assert_int_equal(g->totals.gpu_encoded, FILES - 1);
}

static void use_chain(rig *g, const char *chain)
{
    gf_error err;
    gf_chain_free(&g->chain);
    assert_ok(gf_chain_parse(&g->chain, chain, &err));
}

static void check_chain(rig *g, const char *chain)
{
    use_chain(g, chain);
    run(g, "cpu", (gf_choice){.kind = GF_CPU});
    assert_equals_cpu(g, (gf_choice){.kind = GF_CUDA});
    assert_int_equal(g->totals.gpu_decoded, FILES - 2);
}

static void kernels_decode_thumbnails_small(void **state)
{
    rig *g = *state;
    check_chain(g, "thumbnail --size 20");
}

/* No step at all, or a first one that is unusual in what it reads. */
static void any_chain_can_start_from_the_gpus_memory(void **state)
{
    static const char *const chains[] = {"convert", "equalize", "flip --axis vertical",
                                         "crop --area 99x99+9+9"};
    for (int i = 0; i < GF_COUNT(chains); i++)
        check_chain(*state, chains[i]);
}

/* From room for a few jobs with their codecs, down to room for one in bands, and for none. */
static void memory_is_kept_within_the_limit(void **state)
{
    rig *g = *state;
    static const size_t limits[] = {2400 << 10, 1500 << 10};
    for (int i = 0; i < GF_COUNT(limits); i++) {
        assert_equals_cpu(g, (gf_choice){.kind = GF_CUDA, .memory = limits[i]});
        assert_in_range(stand_in.most_held, 1, limits[i] / 2);
        assert_int_equal(g->totals.gpu_encoded == FILES - 1, i == 0);
    }
    run(g, "gpu", (gf_choice){.kind = GF_CUDA, .memory = 64});
    assert_int_equal(g->totals.files[GF_FAILED], FILES);
    assert_in_range(g->over_budget, FILES - 1, FILES); /* one is cut off */
}

static void a_card_with_little_memory_takes_fewer_jobs_at_once(void **state)
{
    rig *g = *state;
    stand_in_capacity = 1200 << 10;
    assert_equals_cpu(g, (gf_choice){.kind = GF_CUDA});
    stand_in_capacity = 0;
    assert_int_equal(g->totals.gpu_encoded, FILES - 1);
}

static void a_real_gpu_gives_the_cpus_files(void **state)
{
    rig *g = *state;
    if (!has_gpu())
        skip();
    g->context.open_gpu = gf_cuda_open;
    assert_equals_cpu(g, (gf_choice){.kind = GF_CUDA});
    assert_int_equal(g->totals.gpu_decoded, FILES - 2);
    assert_int_equal(g->totals.gpu_encoded, FILES - 1);
}

enum { PNG_FILES = 120, BAD_ADLER = 7, NOT_AN_IMAGE = 8, LARGE = 9 };

/* Of every colour type and depth. The large one is small on disk, so it lies among the others. */
static void use_png_files(rig *g, int count, const char *chain)
{
    gf_error err;
    rng r = {test_seed()};
    assert_int_equal(mkdir("pngs", 0777), 0);
    for (int i = 0; i < count; i++) {
        png_parts parts = i == LARGE ? random_png_parts(&r, 0, 400, 300)
                                     : random_png_parts(&r, i % PNG_FORMATS, 40 + i % 7, 30);
        if (i == LARGE)
            memset(parts.filtered.data, 0, parts.filtered.size);
        while (parts.palette.size > 0 && parts.palette.size < 3u << parts.bits) /* for any index */
            assert_ok(gf_buffer_append(&parts.palette, "abc", 3, &err));
        deflate_png_parts(&parts, (deflating){.level = 6});
        parts.stream.data[parts.stream.size - 1] ^= i == BAD_ADLER;
        gf_buffer file = assemble_png(&r, &parts, 1000);
        char name[32];
        snprintf(name, sizeof name, "pngs/%d.png", i);
        save_bytes(name, file.data, i == NOT_AN_IMAGE ? 3 : file.size);
        gf_buffer_free(&file);
        free_png_parts(&parts);
    }
    g->batch.source = "pngs";
    use_chain(g, chain);
    run(g, "cpu", (gf_choice){.kind = GF_CPU});
    assert_int_equal(g->totals.files[GF_FAILED], 2);
}

static void use_one_thread(rig *g)
{
    gf_error err;
    gf_pool_destroy(g->context.pool);
    assert_ok(g->context.pool = gf_pool_create(1, &err));
}

/* Gives how many outputs there are, and removes them. Each has the CPU's pixels and palette. */
static int check_png_outputs(void)
{
    int found = 0;
    for (int i = 0; i < PNG_FILES; i++) {
        gf_error err;
        gf_view expected;
        gf_file_info infos[2];
        char names[2][32];
        snprintf(names[0], sizeof names[0], "cpu/%d.png", i);
        snprintf(names[1], sizeof names[1], "gpu/%d.png", i);
        if (access(names[1], F_OK) != 0)
            continue;
        assert_ok(read_image(names[0], (reading){.info = &infos[0]}, &expected, &err));
        assert_reads_as(names[1], (reading){.info = &infos[1]}, &expected);
        assert_int_equal(infos[0].palette.count, infos[1].palette.count);
        gf_image_free(&expected);
        found += unlink(names[1]) == 0;
    }
    return found;
}

static void assert_pngs_equal_cpu(rig *g, gf_choice device)
{
    run(g, "gpu", device);
    if (g->totals.files[GF_FAILED] != 2)
        fail_test("%d files failed; the last: %s", g->totals.files[GF_FAILED], g->last_error.text);
    assert_int_equal(check_png_outputs(), PNG_FILES - 2);
}

/* How the threads' groups fall is a matter of timing, but one thread is exact. */
static void png_files_are_decoded_in_groups(void **state)
{
    rig *g = *state;
    use_png_files(g, PNG_FILES, "sobel");
    assert_pngs_equal_cpu(g, (gf_choice){.kind = GF_CUDA});
    use_one_thread(g);
    assert_pngs_equal_cpu(g, (gf_choice){.kind = GF_CUDA});
    assert_in_range(g->totals.gpu_decoded, PNG_FILES - 10, PNG_FILES - 3);
}

static void grouped_files_keep_their_palettes(void **state)
{
    rig *g = *state;
    use_png_files(g, PNG_FILES, "transpose");
    use_one_thread(g);
    assert_pngs_equal_cpu(g, (gf_choice){.kind = GF_CUDA});
    assert_in_range(g->totals.gpu_decoded, PNG_FILES - 12, PNG_FILES - 3);
}

static void a_short_batch_is_decoded_on_the_cpu(void **state)
{
    rig *g = *state;
    use_png_files(g, 10, "sobel");
    run(g, "gpu", (gf_choice){.kind = GF_CUDA});
    assert_int_equal(g->totals.gpu_decoded, 0);
    assert_int_equal(check_png_outputs(), 8);
}

/* A card that is smaller than it says makes the groups smaller. */
static void groups_keep_within_the_memory(void **state)
{
    rig *g = *state;
    use_png_files(g, PNG_FILES, "invert | transpose");
    for (int alone = 0; alone < 2; alone++) {
        for (size_t limit = 16 << 20; limit >= 1 << 20; limit /= 2) {
            assert_pngs_equal_cpu(g, (gf_choice){.kind = GF_CUDA, .memory = limit});
            assert_in_range(stand_in.most_held, 1, limit / 2);
            assert_true(!alone || limit < 4 << 20 || g->totals.gpu_decoded > PNG_FILES / 2);
        }
        for (stand_in_capacity = 3500 << 10; stand_in_capacity > 2000 << 10;
             stand_in_capacity -= 250 << 10)
            assert_pngs_equal_cpu(g, (gf_choice){.kind = GF_CUDA});
        stand_in_capacity = 0;
        use_one_thread(g);
    }
}

static void a_gpu_that_fails_in_a_group_spoils_no_output(void **state)
{
    rig *g = *state;
    use_png_files(g, PNG_FILES, "sobel");
    for (int calls = 1; calls < 1000; calls += 3 * calls / test_rounds(6) + 1) {
        run_failing(g, "gpu", (gf_choice){.kind = GF_CUDA}, calls);
        assert_int_equal(g->totals.files[GF_DONE] + g->totals.files[GF_FAILED], PNG_FILES);
        assert_int_equal(check_png_outputs(), g->totals.files[GF_DONE]);
    }
}

static void auto_finishes_on_the_cpu_when_a_group_fails(void **state)
{
    rig *g = *state;
    use_png_files(g, PNG_FILES, "transpose");
    g->chain.operations[0].op = &(const gf_op){.name = "heavy", .plan = plan_heavy};
    for (int calls = 1; calls < 1000; calls *= 3) {
        run_failing(g, "gpu", (gf_choice){.kind = GF_AUTO}, calls);
        assert_true(g->totals.has_gpu);
        assert_int_equal(check_png_outputs(), PNG_FILES - 2);
    }
}

static bool after_some_waits(void *arg)
{
    (void)arg;
    return stand_in.waits > 4;
}

static void an_interrupted_batch_frees_its_groups_and_resumes(void **state)
{
    rig *g = *state;
    use_png_files(g, PNG_FILES, "sobel");
    use_one_thread(g);
    g->batch.force = false;
    stand_in.waits = 0;
    g->context.interrupted = after_some_waits;
    run(g, "gpu", (gf_choice){.kind = GF_CUDA});
    const int done = g->totals.files[GF_DONE];
    assert_in_range(done, 1, GF_MOST_MEMBERS);
    g->context.interrupted = NULL;
    assert_pngs_equal_cpu(g, (gf_choice){.kind = GF_CUDA});
    assert_int_equal(g->totals.files[GF_SKIPPED], done);
}

static bool gpu_pays(rig *g, const char *chain, int files)
{
    gf_error err;
    gf_chain_free(&g->chain);
    gf_plan plan = gf_plan_start((gf_shape){0});
    gf_reader *reader = gf_reader_open("photo.jpg", &g->batch.job.reading.read, &err);
    assert_ok(reader && gf_chain_parse(&g->chain, chain, &err) &&
              gf_plan_file(&plan, reader, &g->chain, &g->batch.job.reading, &err));
    const gf_estimate each =
        gf_estimate_in_list(&g->context, &(gf_task){&plan, .source.reader = reader}, files, true);
    gf_plan_free(&plan);
    gf_reader_close(reader);
    return files * each.gpu + each.start < files * each.cpu;
}

static void the_gpu_is_for_long_batches(void **state)
{
    rig *g = *state;
    gf_error err;
    gf_pool_destroy(g->context.pool);
    assert_ok(g->context.pool = gf_pool_create(16, &err));
    gf_buffer file = encode_noise(&(rng){1}, (gf_shape){2400, 1600, GF_RGB, GF_U8},
                                  (recipe){.quality = 50, 2, 2});
    save_bytes("photo.jpg", file.data, file.size);
    gf_buffer_free(&file);
    assert_false(gpu_pays(g, "sobel", 10));
    assert_true(gpu_pays(g, "thumbnail --size 200", 3000));
}

static void sizes_of_memory_are_parsed(void **state)
{
    (void)state;
    gf_error err;
    size_t bytes;
    static const char *const same[] = {"1.5G", "1536M", "1.5 GiB", "1536mb", "1610612736"};
    for (int i = 0; i < GF_COUNT(same); i++) {
        assert_ok(gf_parse_memory(same[i], &bytes, &err));
        assert_int_equal(bytes, 1610612736);
    }
    static const char *const wrong[] = {"", "G", "512", "-1G", "2X", "2Gx", "1e99G"};
    for (int i = 0; i < GF_COUNT(wrong); i++)
        assert_fails_with(gf_parse_memory(wrong[i], &bytes, &err), "such as 512M");
    assert_fails_with(gf_parse_memory("1,5G", &bytes, &err), "decimal comma");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_gpu_decodes_and_encodes),
        TEST(kernels_decode_thumbnails_small),
        TEST(any_chain_can_start_from_the_gpus_memory),
        TEST(the_gpu_is_for_long_batches),
        TEST(memory_is_kept_within_the_limit),
        TEST(a_card_with_little_memory_takes_fewer_jobs_at_once),
        TEST(a_real_gpu_gives_the_cpus_files),
        TEST(png_files_are_decoded_in_groups),
        TEST(grouped_files_keep_their_palettes),
        TEST(a_short_batch_is_decoded_on_the_cpu),
        TEST(groups_keep_within_the_memory),
        TEST(a_gpu_that_fails_in_a_group_spoils_no_output),
        TEST(auto_finishes_on_the_cpu_when_a_group_fails),
        TEST(an_interrupted_batch_frees_its_groups_and_resumes),
        cmocka_unit_test(sizes_of_memory_are_parsed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
