#include "tests/support/codec_oracles.h"

#include <png.h>
#include <zlib.h>

#include "io/bytes.h"
#include "io/decoder.h"
#include "io/jpeg/errors.h"
#include "tests/support/files.h"

enum { MAX_PIXELS = 1 << 20 };

static void on_png_error(png_structp png, const char *message)
{
    gf_error_set(png_get_error_ptr(png), "%s", message);
    png_longjmp(png, 1);
}

static void on_png_warning(png_structp png, const char *message)
{
    const bool surplus = strstr(message, "Too m") || strstr(message, "Extra");
    if ((strstr(message, "IDAT: ") && !surplus) || strstr(message, "tRNS: CRC"))
        on_png_error(png, message);
}

static void read_png_rows(png_structp png, png_infop info, int64_t max_pixels, gf_view *image,
                          gf_error *err)
{
    png_set_option(png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
    png_set_user_limits(png, GF_MAX_SIDE, GF_MAX_SIDE);
    /* libpng would allocate all that a chunk of text claims, up to 2 GB. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    const int width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    if (!gf_check_size(width, height, max_pixels, err))
        png_longjmp(png, 1);
    png_set_expand(png);
    if (!GF_HOST_IS_BIG)
        png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    const gf_shape shape = {width, height, GF_GRAY + png_get_channels(png, info) - 1,
                            png_get_bit_depth(png, info) == 16 ? GF_U16 : GF_U8};
    if (!gf_image_alloc(image, shape, err))
        png_longjmp(png, 1);
    for (int i = 0; i < passes * height; i++)
        png_read_row(png, gf_row(image, i % height), NULL);
}

static bool try_png(png_structp png, png_infop info, int64_t max_pixels, gf_view *image,
                    gf_error *err)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    read_png_rows(png, info, max_pixels, image, err);
    return true;
}

bool libpng_decode(gf_buffer file, int64_t max_pixels, gf_view *image, gf_error *err)
{
    *image = (gf_view){0};
    FILE *stream = fmemopen(file.data, file.size, "rb");
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, err, on_png_error, on_png_warning);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    const bool ok = try_png(png, info, max_pixels, image, err);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(stream);
    if (!ok)
        gf_image_free(image);
    return ok;
}

static void ignore_message(j_common_ptr jpeg, int level)
{
    (void)jpeg;
    (void)level;
}

/* Once a file's scans are all read, we take what follows for a trailer. */
static void end_after_last_scan(j_common_ptr common)
{
    j_decompress_ptr jpeg = (j_decompress_ptr)common;
    bool complete = jpeg->input_iMCU_row == jpeg->total_iMCU_rows;
    for (int c = 0; c < jpeg->num_components; c++) {
        complete &= jpeg->comp_info[c].quant_table != NULL;
        for (int k = 0; jpeg->progressive_mode && k < DCTSIZE2; k++)
            complete &= jpeg->coef_bits[c][k] == 0;
    }
    const uint8_t *next = jpeg->src->next_input_byte;
    const bool marked = jpeg->src->bytes_in_buffer >= 2 && next[0] == 0xFF;
    const int marker = jpeg->unread_marker ? jpeg->unread_marker : marked ? next[1] : 0;
    if (complete && !jpeg->arith_code && marker != 0xDA && marker != 0xC4)
        jpeg->unread_marker = JPEG_EOI;
}

static bool try_jpeg(j_decompress_ptr jpeg, gf_buffer file, int shrink, gf_view *image,
                     gf_error *err)
{
    if (setjmp(((gf_jpeg_errors *)jpeg->err)->escape))
        return false;
    jpeg_create_decompress(jpeg);
    static _Thread_local struct jpeg_progress_mgr progress = {.progress_monitor =
                                                                  end_after_last_scan};
    jpeg->progress = &progress;
    jpeg_mem_src(jpeg, file.data, file.size);
    jpeg_read_header(jpeg, TRUE);
    jpeg->scale_num = 1;
    jpeg->scale_denom = shrink;
    jpeg_start_decompress(jpeg);
    const gf_shape shape = {jpeg->output_width, jpeg->output_height,
                            GF_GRAY + jpeg->output_components - 1, GF_U8};
    if (!gf_image_alloc(image, shape, err))
        return false;
    for (int y = 0; y < shape.height; y++)
        jpeg_read_scanlines(jpeg, &(JSAMPROW){gf_row(image, y)}, 1);
    return true;
}

bool libjpeg_decode(gf_buffer file, int shrink, gf_view *image, gf_error *err)
{
    *image = (gf_view){0};
    gf_jpeg_errors errors;
    struct jpeg_decompress_struct jpeg = {.err = gf_jpeg_errors_init(&errors, err)};
    errors.manager.emit_message = ignore_message;
    const bool ok = try_jpeg(&jpeg, file, shrink, image, err);
    jpeg_destroy_decompress(&jpeg);
    if (!ok)
        gf_image_free(image);
    return ok;
}

/* Only where the whole stream is in this one chunk. */
static void repair_adler(uint8_t *data, size_t size)
{
    z_stream stream = {.next_in = data + 2, .avail_in = size - 2};
    uLong adler = 1;
    int status = inflateInit2(&stream, -MAX_WBITS);
    for (uint8_t out[4096]; status == Z_OK;) {
        stream.next_out = out;
        stream.avail_out = sizeof out;
        status = inflate(&stream, Z_NO_FLUSH);
        adler = adler32(adler, out, sizeof out - stream.avail_out);
    }
    if (status == Z_STREAM_END && stream.avail_in >= 4)
        gf_store_be(stream.next_in, 4, adler);
    inflateEnd(&stream);
}

void repair_png_checksums(gf_buffer file)
{
    for (size_t at = 8, size; at + 12 <= file.size; at += 12 + size) {
        uint8_t *type = file.data + at + 4;
        size = gf_load_be(file.data + at, 4);
        if (size > file.size - at - 12)
            break;
        if (memcmp(type, "IDAT", 4) == 0 && size > 2)
            repair_adler(type + 4, size);
        gf_store_be(type + 4 + size, 4, crc32(0, type, 4 + size));
    }
}

/* libpng does not reach the end of a stream whose last bytes lie in chunks of their own. */
static bool zlib_accepts_png(gf_buffer file)
{
    z_stream stream = {0};
    int status = inflateInit(&stream);
    for (size_t at = 8, size; status == Z_OK && at + 8 <= file.size; at += 12 + size) {
        size = GF_MIN(gf_load_be(file.data + at, 4), file.size - at - 8);
        stream.next_in = file.data + at + 8;
        stream.avail_in = memcmp(file.data + at + 4, "IDAT", 4) == 0 ? size : 0;
        for (uint8_t out[4096]; status == Z_OK && stream.avail_in > 0;) {
            stream.next_out = out;
            stream.avail_out = sizeof out;
            status = inflate(&stream, Z_NO_FLUSH);
        }
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

/* Nor does it reach an IDAT chunk that follows the stream's end. */
static bool has_damaged_idat(gf_buffer file)
{
    for (size_t at = 8, size; at + 12 <= file.size; at += 12 + size) {
        const uint8_t *type = file.data + at + 4;
        size = gf_load_be(file.data + at, 4);
        if (size <= file.size - at - 12 && memcmp(type, "IDAT", 4) == 0 &&
            gf_load_be(type + 4 + size, 4) != crc32(0, type, 4 + size))
            return true;
    }
    return false;
}

/* One thread takes the bands in order, through whichever path `threads` selects. */
static bool decode(gf_buffer file, reading how, gf_view *image, gf_error *err)
{
    *image = (gf_view){0};
    const gf_read_options options = {.max_pixels = MAX_PIXELS,
                                     .threads = how.threads,
                                     .png_partition_bytes = how.png_partition_bytes};
    gf_reader *reader = gf_reader_open_memory(file.data, file.size, &options, err);
    if (!reader)
        return false;
    gf_reader_shrink(reader, how.shrink);
    bool ok = gf_image_alloc(image, gf_reader_info(reader)->shape, err);
    const int rows = how.band_rows ? how.band_rows : image->bottom;
    for (int y = 0; ok && y < image->bottom; y += rows) {
        const gf_view band = gf_band(image, y, GF_MIN(y + rows, image->bottom));
        ok = gf_reader_read(reader, &band, err);
    }
    gf_reader_close(reader);
    if (!ok)
        gf_image_free(image);
    return ok;
}

/* Leaves the whole image in `whole`, if it was accepted. */
static bool check_division(gf_buffer file, int shrink, gf_view *whole, gf_error *err)
{
    gf_view divided;
    gf_error why = {0};
    const reading in_bands = {.threads = 4, .band_rows = 5 + file.size % 29, .shrink = shrink};
    decode(file, in_bands, &divided, &why);
    decode(file, (reading){.threads = 1, .shrink = shrink}, whole, &why);
    const bool same = whole->data && divided.data ? same_pixels(whole, &divided)
                                                  : !whole->data && !divided.data && why.text[0];
    gf_image_free(&divided);
    *err = why;
    return same || gf_fail_in(err, "bands and the whole differ");
}

bool check_bands_against_whole(gf_buffer file, bool *accepted, gf_error *err)
{
    gf_view ours;
    const bool ok = check_division(file, 1, &ours, err);
    *accepted = ours.data != NULL;
    gf_image_free(&ours);
    return ok;
}

/* `whole` is what the serial inflater gave, if anything. */
static bool check_png_partitions(gf_buffer file, const gf_view *whole, gf_error *err)
{
    gf_view partitioned;
    gf_error why = {0};
    decode(file,
           (reading){.band_rows = 7, .png_partition_bytes = 8 + file.size / (2 + file.size % 13)},
           &partitioned, &why);
    const bool same = whole->data && partitioned.data ? same_pixels(whole, &partitioned)
                                                      : whole->data == partitioned.data;
    gf_image_free(&partitioned);
    return same || gf_fail(err, "partitions and the whole differ: %s", why.text);
}

/* zlib refuses an incomplete Huffman code, which the format allows. */
static bool is_about_a_code(const char *message)
{
    return strstr(message, "lengths set") || strstr(message, "distances set");
}

bool check_png_against_libpng(gf_buffer file, bool *accepted, gf_error *err)
{
    gf_view ours, theirs;
    gf_error why;
    bool ok = check_division(file, 1, &ours, err) && check_png_partitions(file, &ours, err);
    *accepted = ours.data != NULL;
    const bool valid = libpng_decode(file, MAX_PIXELS, &theirs, &why);
    if (ok && valid && *accepted)
        ok = same_pixels(&ours, &theirs) || gf_fail(err, "the pixels are not libpng's");
    else if (ok && valid)
        ok = !zlib_accepts_png(file) || has_damaged_idat(file) ||
             gf_fail_in(err, "only libpng accepts it");
    else if (ok && *accepted) /* the file may end within the last IDAT's CRC */
        ok = (strcmp(why.text, "Read Error") == 0 && zlib_accepts_png(file)) ||
             is_about_a_code(why.text) || gf_fail(err, "only libpng refuses it: %s", why.text);
    gf_image_free(&ours);
    gf_image_free(&theirs);
    return ok;
}

bool same_as_libjpegs(const gf_view *ours, const gf_view *theirs, int shrink)
{
    enum { LARGEST_UNIT = 32, UPSAMPLING_REACH = 2 };
    const int margin = shrink > 1 ? LARGEST_UNIT / shrink + UPSAMPLING_REACH : 0;
    gf_view inner[] = {*ours, *theirs};
    for (int i = 0; i < 2; i++) {
        inner[i].shape.width = GF_MAX(inner[i].shape.width - margin, 0);
        inner[i].bottom = inner[i].shape.height = GF_MAX(inner[i].shape.height - margin, 0);
    }
    return gf_same_shape(ours->shape, theirs->shape) && same_pixels(&inner[0], &inner[1]);
}

/* We are stricter than libjpeg, so only what we accept is compared. It leaves CMYK as it is. */
bool check_jpeg_against_libjpeg(gf_buffer file, int shrink, bool *accepted, gf_error *err)
{
    gf_view ours, theirs = {0};
    bool ok = check_division(file, shrink, &ours, err);
    *accepted = ours.data != NULL;
    if (ok && *accepted && libjpeg_decode(file, shrink, &theirs, err))
        ok = theirs.shape.layout == GF_RGBA || same_as_libjpegs(&ours, &theirs, shrink) ||
             gf_fail(err, "the pixels are not libjpeg's");
    else if (ok && *accepted) /* it cannot take the height from a DNL marker */
        ok = memmem(file.data, file.size, "\xFF\xDC", 2) != NULL;
    gf_image_free(&ours);
    gf_image_free(&theirs);
    return ok;
}
