/* The file is held whole, and so is the image once its first row is wanted. */
#include "io/bytes.h"
#include "io/decoder.h"
#include "io/webp/library.h"

enum { CHUNK_HEADER = 8, LOSSLESS_FORMAT = 2 };

typedef struct webp_state {
    gf_libwebp lib;
    WebPData file, still; /* `still` is the image's chunks, unless the file is animated */
    WebPAnimDecoder *animation;
    gf_view image; /* of an animation, the decoder's canvas, which always has alpha */
} webp_state;

static bool read_chunk(const webp_state *s, const WebPDemuxer *demuxer, const char *type,
                       gf_buffer *block, gf_error *err)
{
    WebPChunkIterator found;
    return !s->lib.demux.WebPDemuxGetChunk(demuxer, type, 1, &found) ||
           gf_metadata_append(block, found.chunk.bytes, found.chunk.size, err);
}

static bool read_metadata(gf_reader *reader, const WebPDemuxer *demuxer, gf_error *err)
{
    const webp_state *s = reader->state;
    gf_metadata *metadata = &reader->info.metadata;
    return read_chunk(s, demuxer, "ICCP", &metadata->icc, err) &&
           read_chunk(s, demuxer, "EXIF", &metadata->exif, err) &&
           read_chunk(s, demuxer, "XMP ", &metadata->xmp, err);
}

static bool is_lossless(const webp_state *s, const WebPData *frame)
{
    WebPBitstreamFeatures features;
    return s->lib.codec.WebPGetFeaturesInternal(frame->bytes, frame->size, &features,
                                                WEBP_DECODER_ABI_VERSION) == VP8_STATUS_OK &&
           features.format == LOSSLESS_FORMAT;
}

static bool read_header(gf_reader *reader, const WebPDemuxer *demuxer, gf_error *err)
{
    webp_state *s = reader->state;
    const __typeof__(s->lib.demux) *lib = &s->lib.demux;
    const int64_t width = lib->WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH);
    const int64_t height = lib->WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT);
    const uint32_t flags = lib->WebPDemuxGetI(demuxer, WEBP_FF_FORMAT_FLAGS);
    reader->info.frames = (int)lib->WebPDemuxGetI(demuxer, WEBP_FF_FRAME_COUNT);

    /* The canvas starts transparent, as in browsers, and disposing of a frame makes it so again. */
    bool alpha = flags & ALPHA_FLAG, disposed = false;
    WebPIterator frame = {0};
    for (int i = 0; i <= reader->options.frame && lib->WebPDemuxGetFrame(demuxer, i + 1, &frame);
         i++) {
        const bool covers = frame.width == width && frame.height == height && !frame.has_alpha;
        alpha |= !covers && (i == 0 || disposed || frame.has_alpha);
        disposed = frame.dispose_method == WEBP_MUX_DISPOSE_BACKGROUND;
        reader->info.lossless_webp = is_lossless(s, &frame.fragment);
    }
    if (flags & ANIMATION_FLAG)
        reader->beyond_opencv = "animation";
    else
        s->still = frame.fragment;
    return gf_reader_set_shape(reader, width, height, alpha ? GF_RGBA : GF_RGB, GF_U8, err) &&
           (s->still.size || gf_check_canvas(width, height, s->file.size, err)) &&
           read_metadata(reader, demuxer, err);
}

static bool webp_open(gf_reader *reader, gf_error *err)
{
    webp_state *s = reader->state;
    gf_input *in = &reader->input;
    const size_t size = CHUNK_HEADER + (size_t)gf_load_le(in->next + 4, 4);
    if (!gf_libwebp_load(&s->lib, false, err) || !gf_input_need(in, size, err))
        return false;
    s->file = (WebPData){in->next, size};
    WebPDemuxer *demuxer =
        s->lib.demux.WebPDemuxInternal(&s->file, false, NULL, WEBP_DEMUX_ABI_VERSION);
    if (!demuxer)
        return gf_fail(err, "damaged WebP: its chunks do not fit together");
    const bool ok = read_header(reader, demuxer, err);
    s->lib.demux.WebPDemuxDelete(demuxer);
    reader->info.codec = "libwebp";
    return ok;
}

static bool decode_still(webp_state *s, gf_shape shape, gf_error *err)
{
    WebPDecoderConfig config;
    if (!s->lib.codec.WebPInitDecoderConfigInternal(&config, WEBP_DECODER_ABI_VERSION))
        return gf_fail(err, "libwebp is of another version");
    if (!gf_image_alloc(&s->image, shape, err))
        return false;
    config.output.colorspace = gf_has_alpha(shape.layout) ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA =
        (WebPRGBABuffer){s->image.data, (int)s->image.stride, s->image.stride * shape.height};
    const VP8StatusCode status = s->lib.codec.WebPDecode(s->still.bytes, s->still.size, &config);
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return gf_fail_no_memory_in(err, "libwebp");
    return status == VP8_STATUS_OK || gf_fail(err, "damaged WebP: the pixels do not decode");
}

static bool play_to(webp_state *s, gf_shape shape, int frame, gf_error *err)
{
    const WebPAnimDecoderOptions options = {.color_mode = MODE_RGBA};
    s->animation =
        s->lib.demux.WebPAnimDecoderNewInternal(&s->file, &options, WEBP_DEMUX_ABI_VERSION);
    if (!s->animation)
        return gf_fail_no_memory_in(err, "libwebp");
    shape.layout = GF_RGBA;
    s->image = (gf_view){shape, 0, shape.height, NULL, gf_row_bytes(shape)};
    for (int i = 0, time; i <= frame; i++)
        if (!s->lib.demux.WebPAnimDecoderGetNext(s->animation, &s->image.data, &time))
            return gf_fail(err, "damaged WebP: frame %d does not decode", i);
    return true;
}

static bool webp_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    webp_state *s = reader->state;
    const gf_shape shape = band->shape;
    if (band->top == 0 && !(s->still.size ? decode_still(s, shape, err)
                                          : play_to(s, shape, reader->options.frame, err)))
        return false;
    if (s->image.shape.layout == shape.layout) {
        gf_copy_rows(band, &s->image);
        return true;
    }
    for (int y = band->top; y < band->bottom; y++)
        for (int x = 0; x < shape.width; x++)
            memcpy(gf_row(band, y) + 3 * x, gf_row(&s->image, y) + 4 * x, 3);
    return true;
}

static void webp_close(gf_reader *reader)
{
    webp_state *s = reader->state;
    if (s->animation)
        s->lib.demux.WebPAnimDecoderDelete(s->animation);
    else
        gf_image_free(&s->image);
}

const gf_decoder gf_webp_decoder = {
    .state_size = sizeof(webp_state),
    .open = webp_open,
    .read = webp_read,
    .close = webp_close,
    .list_contents = gf_webp_contents,
};
