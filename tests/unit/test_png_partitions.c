/* Inflating a PNG in partitions, on streams that are made to be awkward for it. */
#define ZLIB_CONST
#include <zlib.h>

#include "io/bytes.h"
#include "io/decoder.h"
#include "io/png/inflate.h"
#include "io/png/partitions.h"
#include "tests/support/codec_oracles.h"
#include "tests/support/files.h"
#include "tests/support/guarded.h"
#include "tests/support/test.h"

static void append(gf_buffer *buffer, const void *data, size_t size)
{
    gf_error err;
    assert_ok(gf_buffer_append(buffer, data, size, &err));
}

static void append_chunk(gf_buffer *file, const char *type, const uint8_t *data, size_t size)
{
    gf_error err;
    assert_ok(gf_png_append_chunk(file, type, data, size, &err));
}

/* With chunks of random sizes, some of them empty. */
static gf_buffer wrap(rng *r, gf_shape shape, gf_buffer stream)
{
    uint8_t header[13] = {[8] = 8 << shape.depth, gf_png_color_type(shape.layout)};
    gf_store_be(header, 4, shape.width);
    gf_store_be(header + 4, 4, shape.height);
    gf_buffer file = {0};
    append(&file, GF_PNG_SIGNATURE, GF_PNG_SIGNATURE_BYTES);
    append_chunk(&file, "IHDR", header, sizeof header);
    const int longest = 4 << random_int(r, 0, 16);
    for (size_t at = 0, size; at < stream.size; at += size) {
        size = random_int(r, at ? 0 : 3, longest);
        size = GF_MIN(size, stream.size - at);
        append_chunk(&file, "IDAT", stream.data + at, size);
    }
    append_chunk(&file, "IEND", NULL, 0);
    return file;
}

/* Noise of any depth, runs, and copies from any distance. */
static gf_buffer random_data(rng *r, size_t size)
{
    gf_error err;
    gf_buffer data = {0};
    assert_ok(gf_buffer_reserve(&data, size, &err));
    const int longest = 4 << random_int(r, 0, 11);
    while (data.size < size) {
        const int length = random_int(r, 1, longest), bits = random_int(r, 0, 8);
        const size_t distance = random_int(r, 1, 1 << random_int(r, 0, 15));
        const bool copy = distance <= data.size && random_int(r, 0, 1);
        for (int i = 0; i < length && data.size < size; i++, data.size++)
            data.data[data.size] =
                copy ? data.data[data.size - distance] : random_bits(r) % (1 << bits);
    }
    return data;
}

static gf_buffer random_rows(rng *r, gf_shape shape, size_t surplus)
{
    const size_t stride = gf_row_bytes(shape) + 1;
    gf_buffer rows = random_data(r, stride * shape.height + surplus);
    for (int y = 0; y < shape.height; y++)
        rows.data[y * stride] = random_int(r, 0, 4);
    return rows;
}

/* With `changes`, the level and strategy change that many times, with flushes of every kind. */
static gf_buffer deflate_with(rng *r, gf_buffer data, int level, int strategy, int changes)
{
    gf_error err;
    gf_buffer out = {0};
    assert_ok(gf_buffer_reserve(&out, 2 * data.size + 4096, &err));
    z_stream z = {.next_in = data.data, .next_out = out.data, .avail_out = out.capacity};
    assert_int_equal(deflateInit2(&z, level, Z_DEFLATED, MAX_WBITS, random_int(r, 1, 9), strategy),
                     Z_OK);
    for (int i = 0; i < changes; i++) {
        z.avail_in = random_int(r, 0, (data.size - z.total_in) / 3);
        deflate(&z, random_int(r, 0, 1) ? Z_BLOCK : random_int(r, Z_PARTIAL_FLUSH, Z_FULL_FLUSH));
        assert_int_equal(deflateParams(&z, random_int(r, 0, 9), random_int(r, 0, Z_FIXED)), Z_OK);
    }
    z.avail_in = data.size - z.total_in;
    assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
    out.size = z.total_out;
    deflateEnd(&z);
    return out;
}

static gf_shape random_shape(rng *r, int limit)
{
    return (gf_shape){random_int(r, 1, limit), random_int(r, 1, limit),
                      random_int(r, GF_GRAY, GF_RGBA), random_int(r, GF_U8, GF_U16)};
}

/* libpng never looks at a checksum that lies more than one chunk past the last row. */
static bool is_whole(gf_buffer stream)
{
    z_stream z = {.next_in = stream.data, .avail_in = stream.size};
    int status = inflateInit(&z);
    for (uint8_t out[4096]; status == Z_OK; status = inflate(&z, Z_NO_FLUSH)) {
        z.next_out = out;
        z.avail_out = sizeof out;
    }
    inflateEnd(&z);
    return status == Z_STREAM_END;
}

/* Reads on real threads, frees the stream, and returns the verdict, which must be libpng's. */
static bool check(rng *r, gf_shape shape, gf_buffer stream)
{
    gf_error err;
    gf_buffer file = wrap(r, shape, stream);
    save_bytes("a.png", file.data, file.size);
    setenv("GPUFILTER_ISA", gf_isa_names[random_int(r, 0, GF_ISA_COUNT - 1)], 1);
    const reading how = {
        .threads = random_int(r, 1, 6),
        .band_rows = random_int(r, 0, 20),
        .png_partition_bytes = random_int(r, 1, 1 << random_int(r, 4, 14)) + stream.size / 200,
    };
    gf_view expected;
    const bool valid = libpng_decode(file, INT32_MAX, &expected, &err) && is_whole(stream);
    if (valid)
        assert_reads_as("a.png", how, &expected);
    else
        assert_refused("a.png", how, "damaged PNG");
    gf_image_free(&expected);
    gf_buffer_free(&file);
    gf_buffer_free(&stream);
    return valid;
}

static void every_level_and_strategy_is_read(void **state)
{
    (void)state;
    rng r = {test_seed()};
    for (int round = 0; round < 200; round++) {
        const gf_shape shape = random_shape(&r, 300);
        gf_buffer rows = random_rows(&r, shape, round % 7 ? 0 : random_int(&r, 1, 20000));
        const int changes = round < 100 ? 0 : round % 12;
        assert_true(check(&r, shape, deflate_with(&r, rows, round % 10, round / 10 % 5, changes)));
        gf_buffer_free(&rows);
    }
}

static void partitions_may_outgrow_their_room(void **state)
{
    (void)state;
    rng r = {test_seed()};
    const gf_shape shape = {1000, 1000, GF_RGB, GF_U8};
    for (int round = 0; round < 3 * test_rounds(2); round++) {
        gf_buffer rows = random_rows(&r, shape, 0);
        memset(rows.data + 20000 * round, round % 5, rows.size - 200000);
        assert_true(check(&r, shape, deflate_with(&r, rows, 4, Z_DEFAULT_STRATEGY, 0)));
        gf_buffer_free(&rows);
    }
}

/* Stored blocks hold a row as it is, and this row is itself a deflate stream. */
static void false_boundaries_are_not_believed(void **state)
{
    (void)state;
    rng r = {test_seed()};
    int lures = 0;
    for (int round = 0; round < 30; round++) {
        gf_buffer data = random_data(&r, 150000), row = {0};
        gf_buffer hidden = deflate_with(&r, data, 6, Z_DEFAULT_STRATEGY, 0);
        lures += hidden.size > 2 * (size_t)GF_INFLATE_OVERREAD &&
                 gf_find_block_baseline(hidden.data + 3, hidden.size / 2) != SIZE_MAX;
        append(&row, "", 1);
        append(&row, hidden.data, hidden.size);
        const gf_shape shape = {hidden.size, 1, GF_GRAY, GF_U8};
        assert_true(check(&r, shape, deflate_with(&r, row, 0, Z_DEFAULT_STRATEGY, round % 3)));
        gf_buffer_free(&row);
        gf_buffer_free(&hidden);
        gf_buffer_free(&data);
    }
    assert_in_range(lures, 10, 30);
}

static void damaged_streams_get_libpngs_verdict(void **state)
{
    (void)state;
    rng r = {test_seed()};
    int survivors = 0;
    for (int round = 0; round < 300 * test_rounds(2); round++) {
        const gf_shape shape = random_shape(&r, round % 4 ? 30 : 150);
        gf_buffer rows = random_rows(&r, shape, 0);
        rows.size -= round % 20 == 0;
        gf_buffer stream = deflate_with(&r, rows, 6, Z_DEFAULT_STRATEGY, round % 5);
        const int reach = round % 2 ? (int)stream.size - 3 : 5;
        if (round % 3 == 0)
            stream.size -= random_int(&r, 1, reach);
        else if (round % 20)
            stream.data[stream.size - random_int(&r, 1, reach)] ^= 1 << random_int(&r, 0, 7);
        survivors += check(&r, shape, stream);
        gf_buffer_free(&rows);
    }
    assert_in_range(survivors, 1, 50 * test_rounds(2));
}

/* The window starts as zeros, so the checksum alone would not notice. */
static void matches_may_not_reach_before_the_stream(void **state)
{
    (void)state;
    rng r = {test_seed()};
    const uint8_t zeros[100] = {0};
    uint8_t out[100] = {0x78, 0x01};
    z_stream z = {.next_in = zeros, .avail_in = 100, .next_out = out + 2, .avail_out = 90};
    assert_int_equal(deflateInit2(&z, 9, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflateSetDictionary(&z, zeros, sizeof zeros), Z_OK);
    assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
    gf_store_be(z.next_out, 4, adler32(1, zeros, sizeof zeros));
    gf_buffer stream = {0};
    append(&stream, out, z.next_out + 4 - out);
    deflateEnd(&z);
    assert_false(check(&r, (gf_shape){9, 10, GF_GRAY, GF_U8}, stream));
}

/* A missed boundary would cost only time, so no other test would see it. */
static void every_dynamic_block_is_found(void **state)
{
    (void)state;
    gf_find_block_fn *const finders[] = GF_ISA_TABLE(gf_find_block);
    rng r = {test_seed()};
    int found = 0;
    for (int round = 0; round < 20; round++) {
        gf_buffer data = random_data(&r, 100000), stream = deflate_with(&r, data, 6, round % 4, 0);
        guarded in = guarded_alloc(stream.size + GF_INFLATE_OVERREAD, false);
        memcpy(in.data, stream.data, stream.size);
        z_stream z = {.next_in = stream.data,
                      .avail_in = stream.size,
                      .next_out = data.data,
                      .avail_out = data.size};
        assert_int_equal(inflateInit(&z), Z_OK);
        while (inflate(&z, Z_BLOCK) == Z_OK && !(z.data_type & 64)) {
            const size_t bit = 8 * z.total_in - (z.data_type & 63);
            if (!gf_is_findable(gf_load_le(in.data + bit / 8, 2) >> bit % 8))
                continue;
            const size_t from = bit / 8 - GF_MIN(bit / 8, (size_t)found % 13);
            found++;
            assert_int_equal(
                finders[round % (gf_cpu_isa() + 1)](in.data + from, stream.size - from),
                bit - 8 * from);
        }
        inflateEnd(&z);
        guarded_free(&in);
        gf_buffer_free(&stream);
        gf_buffer_free(&data);
    }
    assert_in_range(found, 100, INT32_MAX);
}

static bool is_cut_into_partitions(gf_buffer file, int threads)
{
    gf_error err;
    const gf_read_options options = {.max_pixels = INT32_MAX, .threads = threads};
    gf_reader *reader = gf_reader_open_memory(file.data, file.size, &options, &err);
    assert_ok(reader);
    const bool cut = gf_png_partition_bytes(reader, file.size) > 0;
    gf_reader_close(reader);
    return cut;
}

static void large_files_are_cut_when_threads_are_many(void **state)
{
    (void)state;
    gf_error err;
    rng r = {test_seed()};
    gf_view image = random_image(&r, (gf_shape){1500, 1500, GF_RGB, GF_U8}, TEXTURE_SMOOTH);
    for (int level = 0; level < 2; level++) {
        const gf_write_options options = {.compression = level, .threads = 2};
        assert_ok(write_image("large.png", &image, options, 1, &err));
        gf_buffer file = load_bytes("large.png");
        assert_false(is_cut_into_partitions(file, 2));
        assert_int_equal(is_cut_into_partitions(file, 16), level > 0);
        const reading how = {.threads = 16, .band_rows = 50};
        assert_reads_as("large.png", how, &image);
        save_bytes("large.png", file.data, file.size / 2);
        assert_refused("large.png", how, "cut off");
        file.data[file.size - 13] ^= 1;
        save_bytes("large.png", file.data, file.size);
        assert_refused("large.png", how, "CRC error");
        gf_buffer_free(&file);
    }
    gf_image_free(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_and_strategy_is_read),
        cmocka_unit_test(partitions_may_outgrow_their_room),
        cmocka_unit_test(false_boundaries_are_not_believed),
        cmocka_unit_test(damaged_streams_get_libpngs_verdict),
        cmocka_unit_test(matches_may_not_reach_before_the_stream),
        cmocka_unit_test(every_dynamic_block_is_found),
        cmocka_unit_test(large_files_are_cut_when_threads_are_many),
    };
    return cmocka_run_group_tests(tests, enter_scratch_directory, leave_scratch_directory);
}
