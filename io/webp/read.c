/* A still file is held whole, and so is the image once its first row is wanted. */
#include "io/bytes.h"
#include "io/decoder.h"
#include "io/webp/animation.h"

enum { LOSSLESS_FORMAT = 2 };

typedef struct webp_state {
    gf_libwebp lib;
    WebPData file, still; /* `still` is the image's chunks */
    gf_view image;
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
    WebPIterator frame = {0};
    lib->WebPDemuxGetFrame(demuxer, 1, &frame);
    reader->info.lossless_webp = is_lossless(s, &frame.fragment);
    s->still = frame.fragment;
    const bool alpha = flags & ALPHA_FLAG || frame.has_alpha;
    return gf_reader_set_shape(reader, width, height, alpha ? GF_RGBA : GF_RGB, GF_U8, err) &&
           read_metadata(reader, demuxer, err);
}

static bool webp_open(gf_reader *reader, gf_error *err)
{
    webp_state *s = reader->state;
    gf_input *in = &reader->input;
    const size_t size = GF_RIFF_CHUNK_HEADER + (size_t)gf_load_le(in->next + 4, 4);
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

bool gf_webp_decode(const gf_libwebp *lib, WebPData chunks, const gf_view *image, gf_error *err)
{
    const gf_shape shape = image->shape;
    WebPDecoderConfig config;
    if (!lib->codec.WebPInitDecoderConfigInternal(&config, WEBP_DECODER_ABI_VERSION))
        return gf_fail(err, "libwebp is of another version");
    config.output.colorspace = gf_has_alpha(shape.layout) ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA = (WebPRGBABuffer){
        image->data, (int)image->stride, image->stride * (shape.height - 1) + gf_row_bytes(shape)};
    const VP8StatusCode status = lib->codec.WebPDecode(chunks.bytes, chunks.size, &config);
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return gf_fail_no_memory_in(err, "libwebp");
    return (status == VP8_STATUS_OK && config.output.width == shape.width &&
            config.output.height == shape.height) ||
           gf_fail(err, "damaged WebP: the pixels do not decode");
}

static bool webp_read(gf_reader *reader, const gf_view *band, gf_error *err)
{
    webp_state *s = reader->state;
    if (band->top == 0 && (!gf_image_alloc(&s->image, band->shape, err) ||
                           !gf_webp_decode(&s->lib, s->still, &s->image, err)))
        return false;
    gf_copy_rows(band, &s->image);
    return true;
}

static void webp_close(gf_reader *reader)
{
    webp_state *s = reader->state;
    gf_image_free(&s->image);
}

const gf_decoder gf_webp_decoder = {
    .state_size = sizeof(webp_state),
    .open = webp_open,
    .read = webp_read,
    .close = webp_close,
    .list_contents = gf_webp_contents,
};
