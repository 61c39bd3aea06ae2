#include <errno.h>

#include "io/encoder.h"
#include "io/failure.h"
#include "io/fit.h"
#include "io/metadata/exif.h"
#include "io/webp/animation.h"

enum { LOSSLESS_EFFORT = 70 }; /* as in libwebp's simple interface */

static bool webp_begin(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    (void)out;
    return gf_libwebp_load(writer->state, true, err);
}

static int collect(const uint8_t *data, size_t size, const WebPPicture *picture)
{
    gf_error ignored;
    return gf_buffer_append(picture->custom_ptr, data, size, &ignored);
}

static bool encode(const gf_libwebp *lib, const gf_view *image, const gf_write_options *options,
                   gf_buffer *out, gf_error *err)
{
    WebPConfig config;
    WebPPicture picture;
    const float quality = options->lossless ? LOSSLESS_EFFORT : options->quality;
    if (!lib->codec.WebPConfigInitInternal(&config, WEBP_PRESET_DEFAULT, quality,
                                           WEBP_ENCODER_ABI_VERSION) ||
        !lib->codec.WebPPictureInitInternal(&picture, WEBP_ENCODER_ABI_VERSION))
        return gf_fail(err, "libwebp is of another version");
    /* `exact` keeps the colour under zero alpha. */
    config.lossless = config.exact = picture.use_argb = options->lossless;
    picture.width = image->shape.width;
    picture.height = image->shape.height;
    picture.writer = collect;
    picture.custom_ptr = out;
    const bool alpha = gf_has_alpha(image->shape.layout);
    errno = 0; /* libwebp 1.2 carries on without memory, and then writes damaged alpha */
    const bool ok = (alpha ? lib->codec.WebPPictureImportRGBA : lib->codec.WebPPictureImportRGB)(
                        &picture, image->data, (int)image->stride) &&
                    lib->codec.WebPEncode(&config, &picture) && errno != ENOMEM;
    const WebPEncodingError cause = picture.error_code;
    lib->codec.WebPPictureFree(&picture);
    if (cause == VP8_ENC_ERROR_PARTITION0_OVERFLOW || cause == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        return gf_fail(err, "too much detail for lossy WebP; use --lossless or a lower --quality");
    return ok || gf_fail_no_memory_in(err, "libwebp");
}

/* Fills `out` with a file that has the other's coded pixels, and nothing else of it. */
static bool copy_pixels(const gf_libwebp *lib, const gf_span *file, gf_buffer *out, gf_error *err)
{
    if (!gf_buffer_reserve(out, file->size, err) ||
        !gf_span_read(file, 0, out->data, file->size, err))
        return false;
    WebPMuxFrameInfo frame = {0};
    WebPMux *mux = lib->mux.WebPMuxCreateInternal(&(WebPData){out->data, file->size}, false,
                                                  WEBP_MUX_ABI_VERSION);
    const bool found = mux && lib->mux.WebPMuxGetFrame(mux, 1, &frame) == WEBP_MUX_OK;
    lib->mux.WebPMuxDelete(mux);
    const bool ok = found ? gf_buffer_append(out, frame.bitstream.bytes, frame.bitstream.size, err)
                          : gf_fail(err, "libwebp cannot copy its pixels, or is out of memory");
    lib->codec.WebPFree((void *)frame.bitstream.bytes);
    return ok;
}

static bool add_chunk(const gf_libwebp *lib, WebPMux *mux, const char *type, const gf_buffer *block)
{
    const WebPData data = {block->data, block->size};
    return !block->size || lib->mux.WebPMuxSetChunk(mux, type, &data, false) == WEBP_MUX_OK;
}

/* Replaces the file with one that has the metadata too. */
static bool add_metadata(const gf_libwebp *lib, const gf_metadata *metadata, gf_buffer *file,
                         gf_error *err)
{
    if (!metadata->icc.size && !metadata->exif.size && !metadata->xmp.size)
        return true;
    const WebPData bare = {file->data, file->size};
    WebPData whole = {0};
    WebPMux *mux = lib->mux.WebPMuxCreateInternal(&bare, false, WEBP_MUX_ABI_VERSION);
    const bool assembled = mux && add_chunk(lib, mux, "ICCP", &metadata->icc) &&
                           add_chunk(lib, mux, "EXIF", &metadata->exif) &&
                           add_chunk(lib, mux, "XMP ", &metadata->xmp) &&
                           lib->mux.WebPMuxAssemble(mux, &whole) == WEBP_MUX_OK;
    lib->mux.WebPMuxDelete(mux);
    file->size = 0;
    const bool ok = assembled ? gf_buffer_append(file, whole.bytes, whole.size, err)
                              : gf_fail_no_memory_in(err, "libwebp");
    lib->codec.WebPFree((void *)whole.bytes);
    return ok;
}

static bool encode_still(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    const gf_buffer *given = &writer->options.metadata.exif;
    const gf_span *same = writer->options.same_pixels;
    gf_metadata metadata = writer->options.metadata;
    metadata.exif = (gf_buffer){0}; /* a copy, since it is WebP's only place for the resolution */
    const bool ok = gf_buffer_append(&metadata.exif, given->data, given->size, err) &&
                    gf_exif_set_resolution(&metadata.exif, metadata.resolution, err) &&
                    (same ? copy_pixels(writer->state, same, out, err)
                          : encode(writer->state, &writer->image, &writer->options, out, err)) &&
                    add_metadata(writer->state, &metadata, out, err);
    gf_buffer_free(&metadata.exif);
    return ok;
}

static bool webp_end(gf_writer *writer, gf_buffer *out, gf_error *err)
{
    return writer->frame > 0 || writer->more ? gf_webp_end_frame(writer, out, err)
                                             : gf_encode_to_fit(writer, encode_still, out, err);
}

static void webp_close_file(gf_writer *writer)
{
    gf_webp_frames *frames = writer->file_state;
    gf_buffer_free(&frames->still);
    gf_buffer_free(&frames->trailing);
}

const gf_encoder gf_webp_encoder = {
    .state_size = sizeof(gf_libwebp),
    .stores = GF_USUAL_METADATA,
    .begin = webp_begin,
    .end = webp_end,
    .frames = GF_ANIMATION,
    .patches = true,
    .file_state_size = sizeof(gf_webp_frames),
    .close_file = webp_close_file,
};
