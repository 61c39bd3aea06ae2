/* Every format but PNG and JPEG: in bands against whole, then its other frames and bands. */
#include "core/hash.h"
#include "io/tiff/geotiff.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_PIXELS = 1 << 16 };

static void move_position(const gf_buffer *geotiff, uint64_t dice)
{
    const gf_raster_change change = {
        {3, dice & 1 ? 2 : -1}, {0, 0.5}, .other_values = dice & 2, .other_depth = dice & 4};
    gf_buffer moved = {0};
    gf_error err;
    require(gf_geotiff_adjust(geotiff, &change, &moved, &(bool){0}, &err), &err);
    gf_buffer_free(&moved);
}

static void pick_bands(const uint8_t *data, size_t size)
{
    static const char *const lists[] = {"0", "1,0", "2,2,4", "R,G,nir,A"};
    const uint64_t dice = gf_hash(data, size);
    const gf_read_options options = {
        .max_pixels = MAX_PIXELS, .threads = 1, .channels = lists[dice % GF_COUNT(lists)]};
    gf_error err = {0};
    gf_view image = {0};
    gf_reader *reader = gf_reader_open_memory(data, size, &options, &err);
    const bool read = reader && gf_image_alloc(&image, reader->info.shape, &err) &&
                      gf_reader_read(reader, &image, &err);
    require(read || err.text[0] || gf_fail(&err, "refused without a message"), &err);
    if (reader)
        move_position(&reader->info.metadata.geotiff, dice >> 8);
    gf_image_free(&image);
    gf_reader_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const gf_decoder *decoder = decoder_for(data, size);
    if (decoder == &gf_png_decoder || decoder == &gf_jpeg_decoder)
        return 0;
    gf_error err;
    const gf_buffer file = {(uint8_t *)data, size, size};
    require(check_bands_against_whole(file, &(bool){0}, &err), &err);
    require(check_frames_and_metadata(file, &err), &err);
    pick_bands(data, size);
    return 0;
}
