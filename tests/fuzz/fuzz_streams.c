/* Streams of frames: PNM, or raw bytes after a line that is the value of --raw. */
#include "tests/fuzz/fuzz.h"

enum { MAX_PIXELS = 1 << 12 };

/* Adds the size of each frame that is delivered to `bytes`. */
static bool read_frames(gf_reader *reader, size_t *bytes, gf_error *err)
{
    bool ok = true;
    for (bool found = true; ok && found;) {
        const gf_shape shape = gf_reader_info(reader)->shape;
        gf_view frame = {0};
        ok = gf_image_alloc(&frame, shape, err) && gf_reader_read(reader, &frame, err) &&
             gf_reader_next(reader, &found, err);
        *bytes += gf_row_bytes(shape) * shape.height;
        gf_image_free(&frame);
    }
    return ok;
}

static bool check_stream(const uint8_t *data, size_t size, const char *raw, gf_error *err)
{
    const gf_read_options options = {
        .max_pixels = MAX_PIXELS, .threads = 1, .raw = raw, .stream = true};
    size_t bytes = 0;
    gf_reader *reader = gf_reader_open_memory(data, size, &options, err);
    const bool read = reader && read_frames(reader, &bytes, err);
    gf_reader_close(reader);
    if (!read)
        return err->text[0] || gf_fail(err, "refused without a message");
    return !raw || bytes == size || gf_fail(err, "%zu bytes gave %zu of frames", size, bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gf_error err = {0};
    char raw[64] = "";
    const uint8_t *end = memchr(data, '\n', GF_MIN(size, sizeof raw));
    if (decoder_for(data, size) == &gf_pnm_decoder) {
        require(check_stream(data, size, NULL, &err), &err);
    } else if (end) {
        memcpy(raw, data, end - data);
        require(check_stream(end + 1, data + size - end - 1, raw, &err), &err);
    }
    return 0;
}
