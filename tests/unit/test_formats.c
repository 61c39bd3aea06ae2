/* What every format has in common: names, shapes, round trips, pipes and bad input. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/files.h"
#include "tests/support/test.h"

static const char *const lossless_files[] = {"a.png", "a.pgm", "a.ppm", "a.pnm", "a.pam",
                                             "a.pfm", "a.npy", "a.tif", "a.bmp"};

static gf_shape storable(const char *path, bool opencv, gf_shape shape)
{
    gf_error err;
    const gf_format *format = gf_output_format(path, NULL, &err);
    assert_ok(format);
    return gf_storable_shape(format, &(gf_write_options){.opencv = opencv}, shape);
}

static void names_choose_the_output_format(void **state)
{
    (void)state;
    gf_error err;
    const gf_format *jpeg = gf_output_format("-", "jpeg", &err);
    assert_non_null(jpeg);
    assert_ptr_equal(gf_output_format("a.b/C.JPG", NULL, &err), jpeg);
    assert_ptr_equal(gf_output_format("a.png", "jpg", &err), jpeg);
    assert_ptr_equal(gf_output_format("-", NULL, &err), gf_output_format("a.png", NULL, &err));
    assert_fails_with(gf_output_format("a.xyz", NULL, &err), "a.xyz: unknown output format 'xyz'");
    assert_fails_with(gf_output_format("a.png/b", NULL, &err), "no extension");
    assert_fails_with(gf_output_format("a.qoi", NULL, &err), "QOI files cannot be written");
}

static void shapes_lose_as_little_as_they_can(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        bool opencv;
        gf_shape given, stored;
    } cases[] = {
        {"a.png", false, {1, 1, GF_BGRA, GF_F32}, {1, 1, GF_RGBA, GF_U16}},
        {"a.png", true, {1, 1, GF_GRAYA, GF_U8}, {1, 1, GF_BGRA, GF_U8}},
        {"a.jpg", false, {1, 1, GF_GRAYA, GF_U16}, {1, 1, GF_GRAY, GF_U8}},
        {"a.pgm", false, {1, 1, GF_RGBA, GF_U16}, {1, 1, GF_GRAY, GF_U16}},
        {"a.ppm", false, {1, 1, GF_GRAY, GF_U8}, {1, 1, GF_RGB, GF_U8}},
        {"a.pfm", false, {1, 1, GF_RGBA, GF_U8}, {1, 1, GF_RGB, GF_F32}},
        {"a.npy", true, {1, 1, GF_BGR, GF_F32}, {1, 1, GF_RGB, GF_F32}},
        {"a.webp", false, {1, 1, GF_GRAY, GF_U16}, {1, 1, GF_RGB, GF_U8}},
        {"a.tif", false, {1, 1, GF_GRAYA, GF_U16}, {1, 1, GF_GRAYA, GF_U16}},
        {"a.tif", true, {1, 1, GF_RGB, GF_U16}, {1, 1, GF_BGR, GF_U16}},
    };
    for (int i = 0; i < GF_COUNT(cases); i++)
        if (!gf_same_shape(storable(cases[i].path, cases[i].opencv, cases[i].given),
                           cases[i].stored))
            fail_test("case %d, %s", i, cases[i].path);
}

static void assert_same_bytes(const char *path, gf_buffer expected)
{
    gf_buffer bytes = load_bytes(path);
    assert_int_equal(bytes.size, expected.size);
    assert_memory_equal(bytes.data, expected.data, bytes.size);
    gf_buffer_free(&bytes);
}

static void images_come_back_however_they_are_divided(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    for (int round = 0; round < 140; round++) {
        const char *path = lossless_files[round % GF_COUNT(lossless_files)];
        const int limit = round % 5 ? 20 : 500;
        const gf_shape wanted = {random_int(&r, 1, limit), random_int(&r, 1, limit),
                                 random_int(&r, GF_GRAY, GF_BGRA), random_int(&r, GF_U8, GF_F32)};
        gf_view image = random_image(&r, storable(path, false, wanted), round % TEXTURE_COUNT);

        gf_write_options options = default_writing;
        assert_ok(write_image(path, &image, options, 0, &err));
        gf_buffer whole = load_bytes(path);
        unlink(path);
        options.threads = random_int(&r, 2, 6);
        assert_ok(write_image(path, &image, options, random_int(&r, 1, 3), &err));
        assert_same_bytes(path, whole);

        const reading how = {.threads = random_int(&r, 1, 4), .band_rows = random_int(&r, 0, 9)};
        assert_reads_as(path, how, &image);
        unlink(path);
        gf_buffer_free(&whole);
        gf_image_free(&image);
    }
}

static gf_buffer sample_file(const char *path)
{
    gf_error err;
    rng r = {test_seed()};
    const gf_shape shape = storable(path, false, (gf_shape){21, 18, GF_RGB, GF_U8});
    gf_view image = random_image(&r, shape, TEXTURE_NOISE);
    assert_ok(write_image(path, &image, default_writing, 1, &err));
    gf_image_free(&image);
    return load_bytes(path);
}

static void dribble_into(const char *path, gf_buffer file)
{
    const int fd = open(path, O_WRONLY);
    for (size_t at = 0; at < file.size && write(fd, file.data + at, 1) == 1; at++)
        sched_yield();
    _exit(0);
}

static void a_pipe_may_deliver_a_byte_at_a_time(void **state)
{
    (void)state;
    gf_error err;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    for (int i = 0; i <= GF_COUNT(lossless_files); i++) {
        const char *path = i < GF_COUNT(lossless_files) ? lossless_files[i] : "a.jpg";
        gf_buffer file = sample_file(path);
        gf_view expected;
        assert_ok(read_image(path, (reading){0}, &expected, &err));
        const pid_t child = fork();
        if (child == 0)
            dribble_into("fifo", file);
        assert_reads_as("fifo", (reading){.threads = 4, .band_rows = 4}, &expected);
        assert_int_equal(waitpid(child, NULL, 0), child);
        gf_image_free(&expected);
        gf_buffer_free(&file);
    }
}

static void a_file_cut_off_anywhere_is_refused(void **state)
{
    (void)state;
    for (int i = 0; i <= GF_COUNT(lossless_files); i++) {
        gf_buffer file = sample_file(i < GF_COUNT(lossless_files) ? lossless_files[i] : "a.jpg");
        /* Some end markers may be missing. */
        for (size_t size = 1; size < file.size - 12; size += size < 140 ? 1 : 17) {
            save_bytes("cut", file.data, size);
            assert_refused("cut", (reading){.threads = 1 + size % 4, .band_rows = 5},
                           size > 140 ? "cut off" : "");
        }
        gf_buffer_free(&file);
    }
}

static void bad_inputs_say_what_is_wrong(void **state)
{
    (void)state;
    const reading plainly = {0};
    assert_refused("missing.png", plainly, "No such file");
    assert_refused(".", plainly, "Is a directory");
    save_literal("x.png", "");
    assert_refused("x.png", plainly, "empty");
    save_literal("x.png", "BMW and other words in a text file\n");
    assert_refused("x.png", plainly, "not an image");
    save_literal("x.png", "8BPS\0\1\0\0");
    assert_refused("x.png", plainly, "Photoshop files cannot be read");
    save_literal("x.png", "\0\0\0\x18"
                          "ftypheic\0\0\0\0");
    assert_refused("x.png", plainly, "cut off");

    for (int i = 0; i < GF_COUNT(lossless_files); i++) {
        gf_buffer file = sample_file(lossless_files[i]);
        assert_refused(lossless_files[i], (reading){.max_pixels = 21 * 18 - 1}, "--max-pixels");
        gf_buffer_free(&file);
    }
}

static void an_unfinished_image_is_not_committed(void **state)
{
    (void)state;
    gf_error err;
    uint8_t pixel = 0;
    const gf_view first_row = {{1, 2, GF_GRAY, GF_U8}, 0, 1, &pixel, 1};
    gf_writer *writer = gf_writer_open("half.pgm", gf_output_format("-", "pgm", &err),
                                       &default_writing, first_row.shape, &err);
    assert_ok(writer && gf_writer_write(writer, &first_row, &err));
    assert_fails_with(gf_writer_commit(writer, &err), "not every row");

    gf_writer_cancel(writer);
    const gf_view second_row = {first_row.shape, 1, 2, &pixel, 1};
    assert_false(gf_writer_write(writer, &second_row, &err));
    assert_string_equal(err.text, "");
    gf_writer_close(writer);
    assert_int_not_equal(access("half.pgm", F_OK), 0);
}

static void a_full_disk_stops_every_thread(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    gf_view image = random_image(&r, (gf_shape){50, 300, GF_RGB, GF_U8}, TEXTURE_NOISE);
    assert_int_equal(symlink("/dev/full", "full.ppm"), 0);
    assert_fails_with(write_image("full.ppm", &image, (gf_write_options){.threads = 5}, 1, &err),
                      "full.ppm: No space left");
    gf_image_free(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_choose_the_output_format),
        cmocka_unit_test(shapes_lose_as_little_as_they_can),
        cmocka_unit_test(images_come_back_however_they_are_divided),
        cmocka_unit_test(a_pipe_may_deliver_a_byte_at_a_time),
        cmocka_unit_test(a_file_cut_off_anywhere_is_refused),
        cmocka_unit_test(bad_inputs_say_what_is_wrong),
        cmocka_unit_test(an_unfinished_image_is_not_committed),
        cmocka_unit_test(a_full_disk_stops_every_thread),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
