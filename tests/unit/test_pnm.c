/* Netpbm and NumPy files, against worked values. */
#include <stdio.h>

#include "tests/support/files.h"
#include "tests/support/test.h"

#define U8(...) ((uint8_t[]){__VA_ARGS__})
#define U16(...) ((uint16_t[]){__VA_ARGS__})
#define F32(...) ((float[]){__VA_ARGS__})

static gf_view image_of(int width, int height, gf_layout layout, gf_depth depth, void *samples)
{
    const gf_shape shape = {width, height, layout, depth};
    return (gf_view){shape, 0, height, samples, gf_row_bytes(shape)};
}

static void assert_file_is(gf_view expected)
{
    assert_reads_as("file", (reading){.band_rows = 1}, &expected);
}

static void assert_file_refused(const char *words)
{
    assert_refused("file", (reading){0}, words);
}

static void bitmaps_are_black_where_set(void **state)
{
    (void)state;
    const gf_view expected = image_of(3, 2, GF_GRAY, GF_U8, U8(0, 255, 0, 255, 255, 0));
    save_literal("file", "P1 3 2\n101\n0 0 # comment\n1");
    assert_file_is(expected);
    save_literal("file", "P4\n3 2\n\xBF\x20");
    assert_file_is(expected);
    save_literal(
        "file",
        "P7\nWIDTH 3\nHEIGHT 2\nDEPTH 1\nMAXVAL 1\nTUPLTYPE BLACKANDWHITE\nENDHDR\n\0\1\0\1\1\0");
    assert_file_is(expected);
}

static void any_maxval_is_scaled(void **state)
{
    (void)state;
    save_literal("file", "P2#comment\n3\t1\r\n# another\n10\n0 5 10");
    assert_file_is(image_of(3, 1, GF_GRAY, GF_U8, U8(0, 128, 255)));
    save_literal("file", "P6 1 1 1023\n\0\1\2\0\3\xFF");
    assert_file_is(image_of(1, 1, GF_RGB, GF_U16, U16(64, 32800, 65535)));
    save_literal("file", "P3 1 1 65535 258 0 65535\n");
    assert_file_is(image_of(1, 1, GF_RGB, GF_U16, U16(258, 0, 65535)));
    save_literal("file", "P5 2 1 255\n\n#trailing bytes");
    assert_file_is(image_of(2, 1, GF_GRAY, GF_U8, U8('\n', '#')));
}

static void a_pam_header_ends_with_its_line(void **state)
{
    (void)state;
    save_literal("file", "P7\nWIDTH 2\nHEIGHT 1\nDEPTH 1\nMAXVAL 255\nENDHDR \n\n\7");
    assert_file_is(image_of(2, 1, GF_GRAY, GF_U8, U8('\n', 7)));
}

static void floats_run_upward_in_either_byte_order(void **state)
{
    (void)state;
    const gf_view expected = image_of(1, 2, GF_GRAY, GF_F32, F32(-2.0f, 0.5f));
    save_literal("file", "Pf\n1 2\n-1.0\n\0\0\0\x3F\0\0\0\xC0");
    assert_file_is(expected);
    save_literal("file", "Pf\n1 2\n1\n\x3F\0\0\0\xC0\0\0\0");
    assert_file_is(expected);
}

static void a_header_may_have_windows_line_ends(void **state)
{
    (void)state;
    save_literal("file", "P5\r\n2 1\r\n255\r\n\n\7");
    assert_file_is(image_of(2, 1, GF_GRAY, GF_U8, U8('\n', 7)));
    save_literal("file", "P5\r\n2 1\r\n255\r\n\r\n\7");
    assert_file_refused("as text");
}

static void nonsense_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"P5 0 1 255\n", "no pixels"},
        {"P5 -1 1 255\n", "a number was expected"},
        {"P5 1 1 0\n", "maxval"},
        {"P5 1 1 65536\n", "maxval"},
        {"P5 4000000000 4000000000 255\n", "--max-pixels"},
        {"P5 99999999999999999999 1 255\n", "a number was expected"},
        {"P2 1 1 9 10", "over the maxval"},
        {"P5 1 1 9\nA", "over the maxval"},
        {"P1 1 1 2", "0 or 1"},
        {"Pf 1 1 0.0\nAAAA", "scale"},
        {"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 5\nMAXVAL 255\nENDHDR\n", "5 channels"},
        {"P7\nTUPLTYPE CMYK\n", "CMYK"},
    };
    for (int i = 0; i < GF_COUNT(cases); i++) {
        save_bytes("file", cases[i][0], strlen(cases[i][0]));
        assert_file_refused(cases[i][1]);
    }
}

static void assert_written(const char *path, gf_view image, const char *bytes, size_t size)
{
    gf_error err;
    assert_ok(write_image(path, &image, default_writing, 1, &err));
    gf_buffer file = load_bytes(path);
    assert_int_equal(file.size, size);
    assert_memory_equal(file.data, bytes, size);
    gf_buffer_free(&file);
}

#define assert_writes(path, image, text) assert_written(path, image, text, sizeof(text) - 1)

static void files_are_written_as_specified(void **state)
{
    (void)state;
    assert_writes("a.pbm", image_of(3, 1, GF_GRAY, GF_U8, U8(127, 128, 0)), "P4\n3 1\n\xA0");
    assert_writes("a.pnm", image_of(1, 1, GF_GRAY, GF_U16, U16(0x0102)), "P5\n1 1\n65535\n\1\2");
    assert_writes("a.pnm", image_of(1, 1, GF_RGB, GF_U8, U8(1, 2, 3)), "P6\n1 1\n255\n\1\2\3");
    assert_writes(
        "a.pam", image_of(1, 1, GF_GRAYA, GF_U8, U8(1, 2)),
        "P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\1\2");
    assert_writes("a.pfm", image_of(1, 2, GF_GRAY, GF_F32, F32(-2.0f, 0.5f)),
                  "Pf\n1 2\n-1.0\n\0\0\0\x3F\0\0\0\xC0");
}

static void save_array(const char *type, const char *fortran, const char *sides,
                       const char *elements, size_t size)
{
    char file[256] = "\x93NUMPY\1";
    const int length = sprintf(file + 10, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n",
                               type, fortran, sides);
    file[8] = length;
    memcpy(file + 10 + length, elements, size);
    save_bytes("file", file, 10 + length + size);
}

static void arrays_of_any_order_are_read(void **state)
{
    (void)state;
    save_array("|u1", "True", "(2, 2, 2)", "\1\2\3\4\5\6\7\10", 8);
    assert_file_is(image_of(2, 2, GF_GRAYA, GF_U8, U8(1, 5, 3, 7, 2, 6, 4, 8)));
    save_array(">u2", "False", "(1, 2, 1)", "\1\2\3\4", 4);
    assert_file_is(image_of(2, 1, GF_GRAY, GF_U16, U16(0x0102, 0x0304)));
    save_array(">f8", "False", "(1, 1)", "\xC0\4\0\0\0\0\0\0", 8);
    assert_file_is(image_of(1, 1, GF_GRAY, GF_F32, F32(-2.5f)));
    save_array("|b1", "False", "(2, 1)", "\1\0", 2);
    assert_file_is(image_of(1, 2, GF_GRAY, GF_U8, U8(255, 0)));
}

static void arrays_that_are_not_images_are_refused(void **state)
{
    (void)state;
    static const char *const shapes[] = {"()", "(4,)", "(1, 1, 65536)", "(1, 1, 0)",
                                         "(1, 1, 1, 1)"};
    for (int i = 0; i < GF_COUNT(shapes); i++) {
        save_array("|u1", "False", shapes[i], "12345", 5);
        assert_file_refused("not HxW");
    }
    save_array("<c8", "False", "(1, 1)", "12345678", 8);
    assert_file_refused("type 'c8'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bitmaps_are_black_where_set),
        cmocka_unit_test(any_maxval_is_scaled),
        cmocka_unit_test(a_pam_header_ends_with_its_line),
        cmocka_unit_test(floats_run_upward_in_either_byte_order),
        cmocka_unit_test(a_header_may_have_windows_line_ends),
        cmocka_unit_test(nonsense_is_refused),
        cmocka_unit_test(files_are_written_as_specified),
        cmocka_unit_test(arrays_of_any_order_are_read),
        cmocka_unit_test(arrays_that_are_not_images_are_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
