#include "tests/support/device_decoding.h"

#include "io/decoder.h"
#include "tests/support/files.h"
#include "tests/support/jpeg_files.h"
#include "tests/support/test.h"

static void download(gf_device *gpu, const gf_view *to, const gf_view *from)
{
    gf_error err;
    gf_stream *stream = gpu->backend->open_stream(gpu, &err);
    assert_ok(stream && gpu->backend->download(stream, to, from, &err) &&
              gpu->backend->wait(stream, &(gf_times){0}, &err));
    gpu->backend->close_stream(stream);
}

/* Without a GPU, on the CPU alone. The caller frees the image. */
static bool decode(decoder how, int threads, gf_view *image, bool *taken, gf_error *err)
{
    const gf_read_options options = {.max_pixels = 1 << 25, .threads = threads};
    gf_reader *reader = gf_reader_open("offered.jpg", &options, err);
    if (reader)
        gf_reader_shrink(reader, how.divisor);
    gf_view decoded = {0};
    *image = (gf_view){0};
    const bool ok =
        reader && gf_image_alloc(image, gf_reader_info(reader)->shape, err) &&
        (!how.gpu || gf_read_to_device(how.gpu, &reader, &decoded, 1, NULL, &(gf_times){0}, err)) &&
        (decoded.data || gf_reader_read(reader, image, err));
    *taken = decoded.data != NULL;
    if (decoded.data) {
        download(how.gpu, image, &decoded);
        gf_device_image_free(how.gpu, &decoded);
    }
    gf_reader_close(reader);
    return ok;
}

bool assert_decodes_alike(decoder how, gf_buffer file)
{
    save_bytes("offered.jpg", file.data, file.size);
    gf_view expected, image;
    gf_error verdict, err;
    bool taken;
    const int threads = file.size % 2 ? 1 : 3; /* the reader has a way for few, and one for many */
    const bool accepted =
        decode((decoder){.divisor = how.divisor}, threads, &expected, &taken, &verdict);
    assert_int_equal(decode(how, threads, &image, &taken, &err), accepted);
    if (!accepted)
        assert_string_equal(err.text, verdict.text);
    else if (!same_pixels(&expected, &image))
        fail_test("%dx%d differs from the CPU's (seed %ju)", image.shape.width, image.shape.height,
                  (uintmax_t)test_seed());
    gf_image_free(&expected);
    gf_image_free(&image);
    return taken;
}

static recipe ordinary_recipe(rng *r)
{
    recipe how = {.quality = random_int(r, 20, 100)};
    how.across = random_int(r, 1, 2);
    how.down = random_int(r, 1, 2);
    how.restart_interval = random_int(r, 0, 1) ? random_int(r, 1, 30) : 0;
    how.optimized = random_int(r, 0, 1);
    how.progressive = !how.restart_interval && random_int(r, 0, 1);
    return how;
}

void check_sound_files(decoder how, int rounds, int limit)
{
    rng r = {test_seed()};
    const int least = 16 * how.divisor;
    for (int round = 0; round < rounds; round++) {
        const int most = GF_MAX(round % 8 ? 0 : limit, least + 44);
        gf_shape shape = {.layout = round % 5 ? GF_RGB : GF_GRAY, .depth = GF_U8};
        shape.width = random_int(&r, least, most);
        shape.height = random_int(&r, least, most);
        gf_buffer ordinary = encode_noise(&r, shape, ordinary_recipe(&r));
        gf_buffer any = random_file(&r, 60);
        assert_true(assert_decodes_alike(how, ordinary));
        assert_decodes_alike(how, any);
        gf_buffer_free(&ordinary);
        gf_buffer_free(&any);
    }
}

void check_damaged_files(decoder how, int rounds)
{
    enum { FILES = 10 };
    rng r = {test_seed()};
    int taken = 0;
    for (int i = 0; i < FILES; i++) {
        const gf_shape shape = {24 + i, 33 - i, i ? GF_RGB : GF_GRAY, GF_U8};
        recipe kind = ordinary_recipe(&r);
        kind.progressive = i % 2;
        kind.restart_interval *= !kind.progressive;
        gf_buffer file = encode_noise(&r, shape, kind);
        for (size_t size = 0; i < 2 && size < file.size; size++)
            assert_false(assert_decodes_alike(how, (gf_buffer){file.data, size, size}));
        for (int round = 0; round < rounds / FILES; round++) {
            uint8_t *byte = file.data + random_int(&r, 2, (int)file.size - 1), original = *byte;
            *byte = round % 2 ? original ^ 1 << random_int(&r, 0, 7) : (uint8_t)random_bits(&r);
            taken += assert_decodes_alike(how, file);
            *byte = original;
        }
        gf_buffer_free(&file);
    }
    assert_in_range(taken, rounds / 20, rounds - rounds / 20);
}

/* Means alone or together; then bands of any widths, each with any number of refinements. */
static int random_scans(rng *r, jpeg_scan_info *scans)
{
    int count = 0;
    for (int first = 0, last; first < 3; first = last + 1) {
        last = random_int(r, first, 2);
        const int top = random_int(r, 0, 1);
        for (int shift = top; shift >= 0; shift--)
            scans[count++] = (jpeg_scan_info){last - first + 1,
                                              {first, first + 1, first + 2},
                                              0,
                                              0,
                                              shift < top ? shift + 1 : 0,
                                              shift};
    }
    for (int c = 0; c < 3; c++) {
        const int split = random_int(r, 1, DCTSIZE2 - 2), top = random_int(r, 0, 3);
        scans[count++] = (jpeg_scan_info){1, {c}, split + 1, DCTSIZE2 - 1, 0, top};
        scans[count++] = (jpeg_scan_info){1, {c}, 1, split, 0, top};
        for (int shift = top - 1; shift >= 0; shift--)
            scans[count++] = (jpeg_scan_info){1, {c}, 1, DCTSIZE2 - 1, shift + 1, shift};
    }
    return count;
}

void check_scan_scripts(decoder how, int rounds)
{
    rng r = {test_seed()};
    for (int round = 0; round < rounds; round++) {
        const int least = 16 * how.divisor;
        const gf_shape shape = {random_int(&r, least, 200), random_int(&r, least, 200), GF_RGB,
                                GF_U8};
        gf_view image = random_image(&r, shape, random_int(&r, 0, TEXTURE_COUNT - 1));
        jpeg_scan_info scans[24];
        compressor made;
        j_compress_ptr jpeg = compressor_open(&made, shape);
        jpeg->comp_info->h_samp_factor = random_int(&r, 1, 2);
        jpeg->comp_info->v_samp_factor = random_int(&r, 1, 2);
        jpeg->num_scans = random_scans(&r, scans);
        jpeg->scan_info = scans;
        jpeg_start_compress(jpeg, TRUE);
        for (int y = 0; y < shape.height; y++)
            jpeg_write_scanlines(jpeg, &(JSAMPROW){gf_row(&image, y)}, 1);
        gf_buffer file = compressor_finish(&made);
        assert_true(assert_decodes_alike(how, file));
        gf_buffer_free(&file);
        gf_image_free(&image);
    }
}

static gf_reader *open_scaled(const gf_buffer *file, int divisor)
{
    gf_error err;
    gf_reader *reader = gf_reader_open_bytes(
        "one", file, &(gf_read_options){.max_pixels = 1 << 25, .threads = 1}, &err);
    assert_ok(reader);
    gf_reader_shrink(reader, divisor);
    return reader;
}

void check_group_of_files(gf_device *gpu, int count)
{
    enum { MOST = 64, CUT_OFF = 3, NOT_JPEG = 5, KINDS = 7 };
    gf_error err;
    rng r = {test_seed()};
    gf_buffer files[MOST] = {0};
    gf_reader *readers[MOST];
    gf_view images[MOST];
    for (int i = 0; i < count; i++) {
        const gf_shape shape = {random_int(&r, 64, 300), random_int(&r, 64, 300),
                                i % 4 ? GF_RGB : GF_GRAY, GF_U8};
        if (i % KINDS == NOT_JPEG)
            assert_ok(gf_buffer_append(&files[i], "P5 1 1 255\n!", 12, &err));
        else
            files[i] = encode_noise(&r, shape, ordinary_recipe(&r));
        files[i].size -= i % KINDS == CUT_OFF ? 9 : 0;
        readers[i] = open_scaled(&files[i], 1 << i % 3);
    }
    assert_ok(gf_read_to_device(gpu, readers, images, count, NULL, &(gf_times){0}, &err));
    for (int i = 0; i < count; i++) {
        assert_int_equal(images[i].data != NULL, i % KINDS != CUT_OFF && i % KINDS != NOT_JPEG);
        gf_reader *again = open_scaled(&files[i], 1 << i % 3);
        gf_view expected, actual;
        assert_ok(gf_image_alloc(&expected, images[i].shape, &err) &&
                  gf_image_alloc(&actual, images[i].shape, &err));
        assert_int_equal(gf_reader_read(again, &expected, &err), i % KINDS != CUT_OFF);
        if (images[i].data)
            download(gpu, &actual, &images[i]);
        else
            assert_int_equal(gf_reader_read(readers[i], &actual, &err), i % KINDS != CUT_OFF);
        assert_true(i % KINDS == CUT_OFF || same_pixels(&expected, &actual));
        gf_device_image_free(gpu, &images[i]);
        gf_image_free(&expected);
        gf_image_free(&actual);
        gf_reader_close(again);
        gf_reader_close(readers[i]);
        gf_buffer_free(&files[i]);
    }
}

/* Any mean; and a few other coefficients, all, or those of a lone bright sample, of a length. */
static void fill_block(JCOEF *block, const UINT16 *steps, rng *r, double length)
{
    const int kind = random_int(r, 0, 2), x = random_int(r, 0, 7), y = random_int(r, 0, 7);
    double values[DCTSIZE2], energy = 1e-9;
    block[0] = (JCOEF)(random_int(r, -1020, 1020) / steps[0]);
    for (int k = 1; k < DCTSIZE2; k++) {
        const int u = k % DCTSIZE, v = k / DCTSIZE;
        const double spike = cos((2 * x + 1) * u * M_PI / 16) * cos((2 * y + 1) * v * M_PI / 16);
        const bool present = kind == 1 || random_int(r, 0, 19) == 0;
        values[k] = kind == 0 ? spike : present * random_int(r, -99, 99);
        energy += values[k] * values[k];
    }
    for (int k = 1; k < DCTSIZE2; k++)
        block[k] = (JCOEF)GF_CLAMP(values[k] * length / sqrt(energy) / steps[k], -1023, 1023);
}

/* Every component has steps of its own, and all share the first Huffman tables. */
static gf_buffer file_of_blocks(rng *r, double length)
{
    enum { BLOCKS = 16 };
    compressor made;
    j_compress_ptr jpeg =
        compressor_open(&made, (gf_shape){BLOCKS * DCTSIZE, BLOCKS * DCTSIZE, GF_RGB, GF_U8});
    jvirt_barray_ptr planes[3];
    for (int c = 0; c < 3; c++) {
        unsigned steps[DCTSIZE2];
        for (int k = 0; k < DCTSIZE2; k++)
            steps[k] = random_int(r, 1, 4 << 3 * c);
        jpeg_add_quant_table(jpeg, c, steps, 100, TRUE);
        jpeg->comp_info[c] = (jpeg_component_info){c + 1, c, 1, 1, .quant_tbl_no = c};
        planes[c] = jpeg->mem->request_virt_barray((j_common_ptr)jpeg, JPOOL_IMAGE, TRUE, BLOCKS,
                                                   BLOCKS, 1);
    }
    if (random_int(r, 0, 1))
        jpeg_simple_progression(jpeg);
#if JPEG_LIB_VERSION >= 80
    jpeg->jpeg_width = jpeg->jpeg_height = BLOCKS * DCTSIZE;
    jpeg->min_DCT_h_scaled_size = jpeg->min_DCT_v_scaled_size = DCTSIZE;
#endif
    jpeg_write_coefficients(jpeg, planes);
    for (int i = 0; i < 3 * BLOCKS; i++) {
        JBLOCKROW row =
            *jpeg->mem->access_virt_barray((j_common_ptr)jpeg, planes[i % 3], i / 3, 1, TRUE);
        for (int x = 0; x < BLOCKS; x++)
            fill_block(row[x], jpeg->quant_tbl_ptrs[i % 3]->quantval, r, length);
    }
    return compressor_finish(&made);
}

void check_extreme_coefficients(decoder how, int rounds)
{
    static const double lengths[] = {1024, 1599, 1599, 2500, 8000};
    rng r = {test_seed()};
    for (int round = 0; round < rounds; round++) {
        const double length = lengths[round % GF_COUNT(lengths)];
        gf_buffer file = file_of_blocks(&r, length);
        assert_int_equal(assert_decodes_alike(how, file), length < 2000);
        gf_buffer_free(&file);
    }
}
