#include "tests/support/png_groups.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <zlib.h>

#include "io/png/chunks.h"
#include "io/png/deflate.h"
#include "io/png/gpu/decode.h"
#include "io/png/gpu/decode_readers.h"
#include "tests/support/codec_oracles.h"
#include "tests/support/files.h"
#include "tests/support/png_maker.h"
#include "tests/support/test.h"

enum { MAX_FILES = 1024, STRATEGIES = Z_FIXED + 1, LEVELS = 10, ONE_CHUNK = 1 << 30 };
enum { RGB_8 = 0, GREY_8 = 7, INDEXED_4 = 11, INTERLACE_FIELD = 28 };

typedef enum expectation { DECODED, LEFT, EITHER, TOO_SLOW /* left by CUDA alone */ } expectation;

static gf_device *device;
static int round_count;

/* The group that is being put together. */
static gf_buffer files[MAX_FILES];
static expectation expected[MAX_FILES];
static int file_count;

static void add_file(gf_buffer file, expectation verdict)
{
    assert_in_range(file_count, 0, MAX_FILES - 1);
    files[file_count] = file;
    expected[file_count++] = verdict;
}

static void add_parts(rng *r, png_parts *parts, int chunk_bytes, expectation verdict)
{
    add_file(assemble_png(r, parts, chunk_bytes), verdict);
    free_png_parts(parts);
}

/* Empties the group, and gives how many of its files were decoded. */
static int check_group(bool indices)
{
    gf_error err;
    const int count = file_count;
    bool decoded[MAX_FILES], by_reference[MAX_FILES];
    gf_device *reference = gf_host_open(GF_TIER_REF, GF_ISA_BASELINE, &err);
    const bool is_reference = device->tier == GF_TIER_REF;
    file_count = 0;
    if (!reference || !check_png_group(device, files, count, indices, decoded, &err) ||
        (!is_reference && !check_png_group(reference, files, count, indices, by_reference, &err)))
        fail_test("seed %" PRIu64 ": %s", test_seed(), err.text);
    gf_device_close(reference);
    int total = 0;
    for (int i = 0; i < count; i++) {
        const bool wanted = expected[i] == TOO_SLOW ? is_reference
                            : expected[i] != EITHER ? expected[i] == DECODED
                            : is_reference          ? decoded[i]
                                                    : by_reference[i];
        if (decoded[i] != wanted)
            fail_test("seed %" PRIu64 ": file %d was %s", test_seed(), i,
                      decoded[i] ? "decoded" : "left for the CPU");
        total += decoded[i];
        gf_buffer_free(&files[i]);
    }
    return total;
}

static png_parts small_parts(rng *r, int format)
{
    png_parts parts = random_png_parts(r, format, random_int(r, 1, 70), random_int(r, 1, 40));
    deflate_png_parts(&parts, (deflating){random_int(r, 0, LEVELS - 1),
                                          .strategy = random_int(r, 0, STRATEGIES - 1)});
    return parts;
}

static void add_corpus(const char *pattern, bool valid)
{
    glob_t found = corpus_files(pattern);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const gf_buffer file = load_bytes(found.gl_pathv[i]);
        add_file(file, valid && !file.data[INTERLACE_FIELD] ? DECODED : LEFT);
    }
    globfree(&found);
}

static void pngsuite_is_decoded_unless_interlaced_or_invalid(void **state)
{
    (void)state;
    for (int indices = 0; indices < 2; indices++) {
        add_corpus("pngsuite/*.png", true);
        add_corpus("pngsuite/invalid/*.png", false);
        assert_true(check_group(indices) > 100);
    }
}

static void photographs_and_screenshots_are_decoded(void **state)
{
    (void)state;
    add_corpus(round_count > 1 ? "photos/*.png" : "photos/kodim*.png", true);
    add_corpus("screens/*-base.png", true);
    check_group(false);
}

static void every_format_is_decoded(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (int round = 0; round < 2 * round_count; round++) {
        for (int i = 0; i < 6 * PNG_FORMATS; i++) {
            png_parts parts = small_parts(&r, i % PNG_FORMATS);
            add_parts(&r, &parts, 1 << random_int(&r, 0, 13), DECODED);
        }
        check_group(round % 2);
    }
}

/* With sides around those at which the unfiltering threads take another row, or wait for one. */
static void every_level_and_strategy_is_decoded(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (int round = 0; round < round_count; round++) {
        for (int i = 0; i < LEVELS * STRATEGIES; i++) {
            const bool wide = i % 17 == round % 17;
            png_parts parts =
                random_png_parts(&r, wide ? GREY_8 : random_int(&r, 0, PNG_FORMATS - 1),
                                 wide ? random_int(&r, 2020, 2100) : random_int(&r, 1, 99),
                                 random_int(&r, 120, wide ? 135 : 270));
            deflate_png_parts(&parts, (deflating){i % LEVELS, i / LEVELS, random_int(&r, 7, 9),
                                                  .flush_bytes = i % 3 ? 0 : 9999});
            add_parts(&r, &parts, i % 4 ? 8192 : ONE_CHUNK, DECODED);
        }
        check_group(false);
    }
}

/* Unlike zlib, libdeflate reaches back over the whole window, and has blocks of any length. */
static void deflate_with_libdeflate(png_parts *parts, int level)
{
    gf_error err;
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    const size_t room = libdeflate_zlib_compress_bound(compressor, parts->filtered.size);
    assert_ok(gf_buffer_reserve(&parts->stream, room, &err));
    parts->stream.size = libdeflate_zlib_compress(compressor, parts->filtered.data,
                                                  parts->filtered.size, parts->stream.data, room);
    libdeflate_free_compressor(compressor);
}

static void extreme_streams_and_shapes_are_decoded(void **state)
{
    (void)state;
    rng r = {test_seed()};
    static const int sides[][2] = {{1, 1},    {GF_PNG_MAX_SIDE, 1}, {1, 3000},  {2047, 1},
                                   {2047, 8}, {32766, 3},           {32767, 3}, {500, 200}};
    for (int i = 0; i < 3 * GF_COUNT(sides); i++) {
        png_parts parts = random_png_parts(&r, GREY_8, sides[i / 3][0], sides[i / 3][1]);
        const size_t stride = parts.width + 1;
        for (size_t at = stride; i % 3 == 1 && at < parts.filtered.size; at += stride)
            memcpy(parts.filtered.data + at, parts.filtered.data, stride);
        if (i % 3 == 2)
            memset(parts.filtered.data, 1, parts.filtered.size);
        deflate_with_libdeflate(&parts, random_int(&r, 1, 9));
        add_parts(&r, &parts, ONE_CHUNK, DECODED);
    }
    check_group(false);
}

/* The fixed code for 255 is nine ones, so it can be read from any bit, and never synchronises. */
static png_parts white_in_fixed_codes(int width, int height)
{
    gf_error err;
    png_parts p = {width, height, .bits = 8};
    assert_ok(gf_buffer_reserve(&p.stream, 2 * (size_t)width * height, &err));
    gf_bit_writer w = {.out = p.stream.data};
    gf_put_bits(&w, 0x030178, 19); /* the headers of zlib and of a final block */
    uLong adler = 1;
    for (int i = 0; i < (width + 1) * height; i++) {
        const uint8_t byte = i % (width + 1) ? UINT8_MAX : 0;
        gf_put_bits(&w, byte ? 0x1FF : 0x0C, byte ? 9 : 8);
        adler = adler32(adler, &byte, 1);
    }
    gf_put_bits(&w, 0, 7 + 7); /* the block's end, and the rest of its byte */
    gf_store_be(w.out, 4, adler);
    p.stream.size = w.out + 4 - p.stream.data;
    return p;
}

static void a_long_stream_that_never_synchronises_is_given_up(void **state)
{
    (void)state;
    rng r = {test_seed()};
    png_parts small = white_in_fixed_codes(10000, 1), large = white_in_fixed_codes(60000, 3);
    add_parts(&r, &small, ONE_CHUNK, DECODED);
    add_parts(&r, &large, ONE_CHUNK, TOO_SLOW);
    check_group(false);
}

enum oddity {
    BAD_FILTER,
    ROWS_TOO_SHORT,
    ROWS_TOO_LONG,
    MATCH_BEFORE_START,
    TINY_BLOCKS,
    BAD_ADLER,
    BAD_ZLIB_HEADER,
    BYTE_AFTER_STREAM,
    STREAM_CUT,
    ALPHAS_BEYOND_PALETTE,
    NO_PALETTE,
    BAD_CRC,
    NO_END,
    ODDITIES
};

static gf_buffer odd_file(rng *r, enum oddity oddity)
{
    gf_error err;
    png_parts p = random_png_parts(r, INDEXED_4, 200, random_int(r, 50, 300));
    const size_t stride = p.filtered.size / p.height;
    if (oddity == BAD_FILTER)
        p.filtered.data[random_int(r, 0, p.height - 1) * stride] = random_int(r, 5, 255);
    if (oddity == MATCH_BEFORE_START)
        memset(p.filtered.data, 0, stride);
    p.filtered.size -= oddity == ROWS_TOO_SHORT;
    p.height -= oddity == ROWS_TOO_LONG;
    deflate_png_parts(&p, (deflating){oddity == MATCH_BEFORE_START ? 6 : random_int(r, 0, 3),
                                      .flush_bytes = oddity == TINY_BLOCKS ? 50 : 0,
                                      .zero_history = oddity == MATCH_BEFORE_START});
    p.stream.data[p.stream.size - random_int(r, 1, 4)] ^= oddity == BAD_ADLER;
    p.stream.data[1] ^= oddity == BAD_ZLIB_HEADER;
    if (oddity == BYTE_AFTER_STREAM)
        assert_ok(gf_buffer_append(&p.stream, "", 1, &err));
    if (oddity == STREAM_CUT)
        p.stream.size = random_int(r, 0, (int)p.stream.size - 1);
    if (oddity == ALPHAS_BEYOND_PALETTE)
        assert_ok(gf_buffer_append(&p.transparency, p.palette.data, p.palette.size / 3 + 1, &err));
    if (oddity == NO_PALETTE)
        p.palette.size = 0;
    gf_buffer file = assemble_png(r, &p, 500);
    file.data[file.size - GF_PNG_CHUNK_FRAME - random_int(r, 1, 4)] ^= oddity == BAD_CRC;
    file.size -= oddity == NO_END ? GF_PNG_CHUNK_FRAME : 0;
    free_png_parts(&p);
    return file;
}

static void odd_files_are_left_and_spoil_no_others(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (int round = 0; round < round_count; round++) {
        for (int i = 0; i < 2 * ODDITIES; i++) {
            add_file(odd_file(&r, i % ODDITIES), LEFT);
            add_file(odd_file(&r, ODDITIES), DECODED);
        }
        check_group(false);
    }
}

/* Half of the changes are near the start, where the headers are. */
static void corrupt(rng *r, gf_buffer bytes)
{
    for (int n = random_int(r, 1, 2); n > 0; n--) {
        const int last = (int)bytes.size - 1;
        bytes.data[random_int(r, 0, random_int(r, 0, 1) ? last : GF_MIN(last, 90))] ^=
            1 << random_int(r, 0, 7);
    }
}

static void corrupted_files_are_left_or_decoded_as_on_the_cpu(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (int round = 0; round < round_count; round++) {
        enum { COUNT = 200 };
        for (int i = 0; i < COUNT; i++) {
            png_parts parts = i % 50 ? small_parts(&r, random_int(&r, 0, PNG_FORMATS - 1))
                                     : random_png_parts(&r, RGB_8, 200, 200);
            if (i % 50 == 0)
                deflate_png_parts(&parts, (deflating){.level = 4});
            if (i % 4)
                corrupt(&r, parts.stream);
            add_parts(&r, &parts, ONE_CHUNK, EITHER);
            if (i % 4 == 0)
                corrupt(&r, files[i]);
            repair_png_checksums(files[i]);
        }
        assert_in_range(check_group(false), COUNT / 10, COUNT - COUNT / 4);
    }
}

static void assert_equals_reader(gf_reader *reader, const gf_view *remote)
{
    gf_error err;
    gf_view ours, theirs;
    gf_stream *stream = device->backend->open_stream(device, &err);
    assert_ok(stream && gf_image_alloc(&ours, remote->shape, &err) &&
              gf_image_alloc(&theirs, remote->shape, &err) &&
              device->backend->download(stream, &ours, remote, &err) &&
              device->backend->wait(stream, &(gf_times){0}, &err) &&
              gf_reader_read(reader, &theirs, &err));
    assert_true(same_pixels(&ours, &theirs));
    device->backend->close_stream(stream);
    gf_image_free(&ours);
    gf_image_free(&theirs);
}

/* Gives how many files the device took, each of which must have been sound. */
static int offer_readers(int count)
{
    gf_error err;
    rng r = {test_seed()};
    gf_gpu_file offered[MAX_FILES];
    gf_view images[MAX_FILES];
    for (int i = 0; i < count; i++) {
        const char name[] = {(char)('a' + i), '\0'};
        gf_buffer file = odd_file(&r, i % 4 == 1 ? BAD_ADLER : i % 4 == 2 ? NO_END : ODDITIES);
        save_bytes(name, file.data, file.size);
        gf_buffer_free(&file);
        const gf_read_options options = {.max_pixels = 1 << 20, .threads = 1, .indices = i % 3};
        offered[i] = (gf_gpu_file){gf_reader_open(name, &options, &err), &images[i]};
        assert_ok(offered[i].reader);
        const gf_shape shape = gf_reader_info(offered[i].reader)->shape;
        images[i] = (gf_view){shape, 0, shape.height, NULL, (ptrdiff_t)gf_stride(shape)};
        assert_int_equal(gf_png_gpu_decoder.samples(offered[i].reader),
                         gf_row_samples(shape) * shape.height);
    }
    assert_ok(gf_png_gpu_decoder.decode(device, offered, count, NULL, &err));
    int taken = 0;
    for (int i = 0; i < count; i++) {
        if (images[i].data) {
            assert_true(i % 4 == 0 || i % 4 == 3);
            assert_equals_reader(offered[i].reader, &images[i]);
            taken++;
        }
        gf_device_image_free(device, &images[i]);
        gf_reader_close(offered[i].reader);
    }
    return taken;
}

static void open_readers_are_decoded_as_far_as_the_budget_goes(void **state)
{
    (void)state;
    const size_t budget = device->budget;
    assert_int_equal(offer_readers(24), 12);
    device->budget = 1 << 20;
    const int taken = offer_readers(24);
    device->budget = budget;
    assert_in_range(taken, 1, 11);
}

static void animations_interlaced_and_converted_files_are_not_offered(void **state)
{
    (void)state;
    gf_error err;
    static const char *const names[] = {"pngsuite/basn2c08.png", "pngsuite/basi2c08.png",
                                        "pngsuite/g03n2c08.png"};
    for (int i = 0; i < GF_COUNT(names); i++) {
        gf_buffer file = corpus_bytes(names[i]);
        const gf_read_options options = {.max_pixels = 1 << 20, .threads = 1, .srgb = i == 2};
        gf_reader *reader = gf_reader_open_memory(file.data, file.size, &options, &err);
        assert_ok(reader);
        assert_int_equal(gf_png_gpu_decoder.samples(reader), i == 0 ? 32 * 32 * 3 : 0);
        reader->info.frames = 2;
        assert_int_equal(gf_png_gpu_decoder.samples(reader), 0);
        gf_reader_close(reader);
        gf_buffer_free(&file);
    }
}

int check_png_groups(gf_device *gpu, int rounds)
{
    device = gpu;
    round_count = rounds;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_is_decoded),
        cmocka_unit_test(every_level_and_strategy_is_decoded),
        cmocka_unit_test(extreme_streams_and_shapes_are_decoded),
        cmocka_unit_test(a_long_stream_that_never_synchronises_is_given_up),
        cmocka_unit_test(odd_files_are_left_and_spoil_no_others),
        cmocka_unit_test(corrupted_files_are_left_or_decoded_as_on_the_cpu),
        cmocka_unit_test(open_readers_are_decoded_as_far_as_the_budget_goes),
        cmocka_unit_test(animations_interlaced_and_converted_files_are_not_offered),
        cmocka_unit_test(pngsuite_is_decoded_unless_interlaced_or_invalid),
        cmocka_unit_test(photographs_and_screenshots_are_decoded),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
