#include "io/exr/module.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfOutputFile.h>
#include <ImfPartType.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>
#include <zlib.h>

namespace
{

constexpr int no_threads = 0; /* the engine has its own */

bool mentions(const char *text, std::initializer_list<const char *> phrases)
{
    return std::any_of(phrases.begin(), phrases.end(),
                       [text](const char *phrase) { return std::strstr(text, phrase); });
}

/* OpenEXR passes its workers' exceptions on as text, and reports what it lacks like damage. */
void explain(const char *message, const char *context, gf_error *err)
{
    const char *name = std::strstr(message, "\"\". "); /* the file's, which is empty */
    const char *cause = name ? name + 4 : message;
    if (mentions(cause, {"Cannot read version", "unrecognized flags", "nknown compression"}))
        context = "this kind of OpenEXR file cannot be read";
    err->kind = mentions(cause, {"bad_alloc"}) ? GF_NO_MEMORY : GF_OTHER_ERROR;
    if (err->kind == GF_NO_MEMORY)
        std::snprintf(err->text, sizeof err->text, "out of memory in OpenEXR");
    else
        std::snprintf(err->text, sizeof err->text, "%s: %.300s", context, cause);
    for (char *c = err->text; *c; c++)
        if (static_cast<unsigned char>(*c) < ' ')
            *c = '?';
}

template <typename Work>
bool catching(const char *context, gf_error *err, Work work) noexcept
{
    try {
        return work();
    } catch (const std::exception &e) {
        explain(e.what(), context, err);
    } catch (...) {
        explain("unknown failure", context, err);
    }
    return false;
}

/* Headers and offset tables are read a few bytes at a time, so those go through a buffer. */
class input_stream : public Imf::IStream
{
  public:
    explicit input_stream(const gf_exr_source &from) : IStream(""), source(from)
    {
    }

    bool read(char *to, int count) override
    {
        const uint64_t size = count, file_size = source.file.size;
        if (size >= sizeof buffer || position > file_size || size > file_size - position) {
            fetch(to, size);
        } else {
            if (position < buffered_at || position + size > buffered_at + buffered) {
                buffered = 0;
                const size_t wanted = std::min<uint64_t>(sizeof buffer, file_size - position);
                fetch(buffer, wanted);
                buffered_at = position;
                buffered = wanted;
            }
            std::memcpy(to, buffer + (position - buffered_at), size);
        }
        position += size;
        return position < file_size;
    }

    uint64_t tellg() override
    {
        return position;
    }

    void seekg(uint64_t to) override
    {
        position = to;
    }

    void take_blame(gf_error *err) const
    {
        if (failure.text[0])
            *err = failure;
    }

  private:
    void fetch(char *to, size_t size)
    {
        if (!source.read(&source.file, position, to, size, &failure))
            throw Iex::InputExc(failure.text);
    }

    gf_exr_source source;
    gf_error failure = {};
    uint64_t position = 0, buffered_at = 0, buffered = 0;
    char buffer[4096] = {};
};

/* Passes bytes on while it is asked to. OpenEXR also writes from a destructor, so it never throws.
 */
class output_stream : public Imf::OStream
{
  public:
    output_stream(gf_exr_sink to, gf_error *error) : OStream(""), sink(to), err(error)
    {
    }

    void write(const char *bytes, int count) override
    {
        ok = ok && (!keeping || sink.append(sink.bytes, bytes, count, err));
        position += count;
    }

    uint64_t tellp() override
    {
        return position;
    }

    void seekp(uint64_t to) override
    {
        position = to;
    }

    bool keeping = false, ok = true;

  private:
    gf_exr_sink sink;
    gf_error *err;
    uint64_t position = 0;
};

} // namespace

struct gf_exr_handle {
    explicit gf_exr_handle(const gf_exr_source &source) : stream(source)
    {
    }

    const Imf::Header &header() const
    {
        return file->header(part);
    }

    input_stream stream;
    std::unique_ptr<Imf::MultiPartInputFile> file;
    int part = 0;
    std::vector<gf_exr_channel> channels;
    std::string attributes;

    std::map<std::string, std::vector<float>> planes;
    std::unique_ptr<Imf::RgbaInputFile> chroma_file;
    std::vector<Imf::Rgba> chroma_row;
};

namespace
{

gf_exr_window window_of(const Imath::Box2i &box)
{
    return {box.min.x, box.min.y, box.max.x, box.max.y};
}

int block_rows(const Imf::Header &header)
{
    if (header.hasTileDescription())
        return static_cast<int>(header.tileDescription().ySize);
    switch (header.compression()) {
    case Imf::NO_COMPRESSION:
    case Imf::RLE_COMPRESSION:
    case Imf::ZIPS_COMPRESSION:
        return 1;
    case Imf::ZIP_COMPRESSION:
    case Imf::PXR24_COMPRESSION:
        return 16;
    case Imf::DWAB_COMPRESSION:
        return 256;
    default:
        return 32;
    }
}

/* Whether a file that we write says the same, or the attribute only tells how pixels are stored. */
bool is_kept(const Imf::Header &header, const std::string &name)
{
    for (const char *known :
         {"channels", "chromaticities", "chunkCount", "compression", "dataWindow", "displayWindow",
          "dwaCompressionLevel", "lineOrder", "tiles", "type", "version"})
        if (name == known)
            return true;
    return (name == "pixelAspectRatio" && header.pixelAspectRatio() == 1) ||
           (name == "screenWindowWidth" && header.screenWindowWidth() == 1) ||
           (name == "screenWindowCenter" && header.screenWindowCenter() == Imath::V2f(0, 0));
}

gf_exr_header describe(gf_exr_handle &handle)
{
    static const gf_sample_type types[] = {GF_SAMPLES_UINT32, GF_SAMPLES_FLOAT16,
                                           GF_SAMPLES_AS_HELD};
    const Imf::Header &header = handle.header();
    for (auto c = header.channels().begin(); c != header.channels().end(); ++c)
        handle.channels.push_back(
            {c.name(), types[c.channel().type], c.channel().xSampling, c.channel().ySampling});
    for (auto a = header.begin(); a != header.end(); ++a)
        if (!is_kept(header, a.name()))
            handle.attributes.append(handle.attributes.empty() ? "" : ", ").append(a.name());

    gf_exr_header result = {};
    result.parts = handle.file->parts();
    result.deep = header.hasType() && Imf::isDeepData(header.type());
    result.display = window_of(header.displayWindow());
    result.data = window_of(header.dataWindow());
    result.block_rows = block_rows(header);
    result.channels = handle.channels.data();
    result.channel_count = static_cast<int>(handle.channels.size());
    result.attributes = handle.attributes.c_str();
    if (header.hasTileDescription()) {
        result.tile_width = static_cast<int>(header.tileDescription().xSize);
        result.has_levels = header.tileDescription().mode != Imf::ONE_LEVEL;
    }
    if (Imf::hasChromaticities(header)) {
        const Imf::Chromaticities &c = Imf::chromaticities(header);
        result.chromaticities = {{{c.red.x, c.red.y},
                                  {c.green.x, c.green.y},
                                  {c.blue.x, c.blue.y},
                                  {c.white.x, c.white.y}}};
    }
    return result;
}

gf_exr_handle *open_file(const gf_exr_source *source, gf_exr_header *header, gf_error *err)
{
    std::unique_ptr<gf_exr_handle> handle;
    const bool ok = catching("damaged OpenEXR", err, [&] {
        handle = std::make_unique<gf_exr_handle>(*source);
        handle->file = std::make_unique<Imf::MultiPartInputFile>(handle->stream, no_threads);
        handle->part = std::min(source->part, handle->file->parts() - 1);
        *header = describe(*handle);
        return true;
    });
    if (!ok && handle)
        handle->stream.take_blame(err);
    return ok ? handle.release() : nullptr;
}

void close_file(gf_exr_handle *handle)
{
    delete handle;
}

/* Where the pixel at (x, y) in the file's coordinates lies in a band. */
float *pixel_at(const gf_exr_handle &handle, const gf_view &band, int x, int y)
{
    const Imath::V2i origin = handle.header().displayWindow().min;
    return reinterpret_cast<float *>(gf_row(&band, y - origin.y)) +
           static_cast<ptrdiff_t>(x - origin.x) * gf_channels(band.shape.layout);
}

/* The last row at or above `y` that has samples. The data window's first always has. */
int sampled_row(const Imf::Header &header, const char *name, int y)
{
    return y - (y - header.dataWindow().min.y) % header.channels()[name].ySampling;
}

/* Decodes each selected channel once, into a plane of its own. */
Imf::FrameBuffer read_planes(gf_exr_handle &handle, const std::vector<const char *> &names,
                             const Imath::Box2i &area)
{
    const Imf::Header &header = handle.header();
    int top = area.min.y;
    for (const char *name : names)
        top = name ? std::min(top, sampled_row(header, name, area.min.y)) : top;

    Imf::FrameBuffer slices;
    for (const char *name : names) {
        if (!name)
            continue;
        const Imf::Channel &channel = header.channels()[name];
        const Imath::Box2i box({header.dataWindow().min.x, sampled_row(header, name, top)},
                               {header.dataWindow().max.x, area.max.y});
        const size_t width = box.size().x / channel.xSampling + 1;
        std::vector<float> &plane = handle.planes[name];
        plane.resize(width * (box.size().y / channel.ySampling + 1));
        slices.insert(name, Imf::Slice::Make(Imf::FLOAT, plane.data(), box, sizeof(float),
                                             width * sizeof(float), channel.xSampling,
                                             channel.ySampling));
    }
    Imf::InputPart part(*handle.file, handle.part);
    part.setFrameBuffer(slices);
    part.readPixels(top, area.max.y);
    return slices;
}

/* A subsampled channel's samples are repeated. */
void copy_plane(const gf_exr_handle &handle, const char *name, const Imf::Slice &slice,
                const Imath::Box2i &area, const gf_view &band, int channel)
{
    const int left = handle.header().dataWindow().min.x, step = gf_channels(band.shape.layout);
    for (int y = area.min.y; y <= area.max.y; y++) {
        const ptrdiff_t row = sampled_row(handle.header(), name, y) / slice.ySampling;
        const float *from = reinterpret_cast<const float *>(
                                slice.base + row * static_cast<ptrdiff_t>(slice.yStride)) +
                            left / slice.xSampling;
        float *to = pixel_at(handle, band, area.min.x, y) + channel;
        for (int x = area.min.x - left; x <= area.max.x - left; x++, to += step)
            *to = from[slice.xSampling == 1 ? x : x / slice.xSampling];
    }
}

void read_channels(gf_exr_handle &handle, const gf_exr_selection &selection,
                   const Imath::Box2i &area, const gf_view &band)
{
    constexpr int rows_at_once = 32; /* so that the planes stay small */
    constexpr int channels = sizeof selection.names / sizeof *selection.names;
    std::vector<const char *> names(selection.names, selection.names + channels);
    for (int i = 0; i < selection.plane_count; i++)
        names.push_back(selection.planes[i].data ? selection.plane_names[i] : nullptr);
    for (Imath::Box2i part = area; part.min.y <= area.max.y; part.min.y += rows_at_once) {
        part.max.y = std::min(part.min.y + rows_at_once - 1, area.max.y);
        const Imf::FrameBuffer slices = read_planes(handle, names, part);
        for (int c = 0; c < channels + selection.plane_count; c++) {
            const bool further = c >= channels;
            if (const char *name = names[c])
                copy_plane(handle, name, slices[name], part,
                           further ? selection.planes[c - channels] : band, further ? 0 : c);
        }
    }
}

void read_chroma(gf_exr_handle &handle, const char *layer, const Imath::Box2i &area,
                 const gf_view &band)
{
    const Imath::Box2i data = handle.header().dataWindow();
    if (!handle.chroma_file) {
        handle.stream.seekg(0);
        handle.chroma_row.resize(data.size().x + 1);
        handle.chroma_file = std::make_unique<Imf::RgbaInputFile>(handle.stream, layer, no_threads);
        handle.chroma_file->setFrameBuffer(handle.chroma_row.data() - data.min.x, 1, 0);
    }
    const int channels = gf_channels(band.shape.layout);
    for (int y = area.min.y; y <= area.max.y; y++) {
        handle.chroma_file->readPixels(y);
        float *to = pixel_at(handle, band, area.min.x, y);
        for (int x = area.min.x; x <= area.max.x; x++, to += channels) {
            const Imf::Rgba &pixel = handle.chroma_row[x - data.min.x];
            const float rgba[] = {pixel.r, pixel.g, pixel.b, pixel.a};
            std::copy_n(rgba, channels, to);
        }
    }
}

/* A byte n is followed by -n literal bytes, or by one that comes n + 1 times. */
size_t size_of_runs(const char *bytes, size_t size)
{
    size_t total = 0;
    for (size_t at = 0; at < size;) {
        const int byte = static_cast<unsigned char>(bytes[at]);
        const bool literal = byte >= 128;
        const size_t length = literal ? 256 - byte : byte + 1;
        total += length;
        at += literal ? length + 1 : 2;
    }
    return total;
}

/* Zero if it is damaged, or would be more than `most`. */
size_t inflated_size(const char *bytes, size_t size, uLongf most)
{
    const std::unique_ptr<Bytef[]> room(new Bytef[most]);
    const int status = uncompress(room.get(), &most, reinterpret_cast<const Bytef *>(bytes), size);
    if (status == Z_MEM_ERROR)
        throw std::bad_alloc();
    return status == Z_OK ? most : 0;
}

/*
 * With the simple compressions, OpenEXR takes a chunk that is too short for the header's window and
 * channels, and fills the rows from stale memory. A wrong header shows in any one chunk.
 */
void check_first_chunk(gf_exr_handle &handle)
{
    const Imf::Header &header = handle.header();
    if (header.hasTileDescription() || header.compression() > Imf::ZIP_COMPRESSION)
        return;
    const Imath::Box2i data = header.dataWindow();
    const size_t width = data.size().x + 1, rows = std::min(block_rows(header), data.size().y + 1);
    size_t expected = 0;
    for (const gf_exr_channel &c : handle.channels)
        expected += width / c.x_sampling * GF_DIV_UP(rows, c.y_sampling) *
                    (c.type == GF_SAMPLES_FLOAT16 ? 2 : 4);
    const char *bytes = nullptr;
    int size = 0;
    Imf::InputPart(*handle.file, handle.part).rawPixelData(data.min.y, bytes, size);
    size_t actual = size;
    if (actual < expected && header.compression() == Imf::RLE_COMPRESSION)
        actual = size_of_runs(bytes, size);
    else if (actual < expected && header.compression() != Imf::NO_COMPRESSION)
        actual = inflated_size(bytes, size, expected);
    if (actual != expected)
        throw Iex::InputExc("the pixels are invalid, or do not fit the header");
}

/* A read that failed is a better cause than the one that OpenEXR gives. */
template <typename Work>
bool reading(gf_exr_handle *handle, gf_error *err, Work work) noexcept
{
    const bool ok = catching("damaged OpenEXR", err, [&] {
        work();
        return true;
    });
    if (!ok)
        handle->stream.take_blame(err);
    return ok;
}

bool check_file(gf_exr_handle *handle, gf_error *err)
{
    return reading(handle, err, [&] { check_first_chunk(*handle); });
}

bool read_band(gf_exr_handle *handle, const gf_exr_selection *selection, const gf_view *band,
               gf_error *err)
{
    return reading(handle, err, [&] {
        const Imath::Box2i data = handle->header().dataWindow();
        const Imath::Box2i display = handle->header().displayWindow();
        const Imath::Box2i area(
            {std::max(data.min.x, display.min.x), std::max(data.min.y, display.min.y + band->top)},
            {std::min(data.max.x, display.max.x),
             std::min(data.max.y, display.min.y + band->bottom - 1)});
        if (area.isEmpty())
            return;
        if (selection->chroma_layer)
            read_chroma(*handle, selection->chroma_layer, area, *band);
        else
            read_channels(*handle, *selection, area, *band);
    });
}

size_t sample_size(gf_sample_type type)
{
    return type == GF_SAMPLES_FLOAT16 ? 2 : 4;
}

Imf::PixelType pixel_type(gf_sample_type type)
{
    return type == GF_SAMPLES_FLOAT16  ? Imf::HALF
           : type == GF_SAMPLES_UINT32 ? Imf::UINT
                                       : Imf::FLOAT;
}

Imf::Header header_of(const gf_exr_image &image)
{
    Imf::Header header(image.width, image.height);
    header.compression() = Imf::ZIP_COMPRESSION;
    header.zipCompressionLevel() = image.level;
    for (int c = 0; c < image.channel_count; c++)
        header.channels().insert(image.channels[c].name, pixel_type(image.channels[c].type));
    const auto &xy = image.chromaticities.xy;
    if (xy[3][1] != 0)
        Imf::addChromaticities(header, {{xy[0][0], xy[0][1]},
                                        {xy[1][0], xy[1][1]},
                                        {xy[2][0], xy[2][1]},
                                        {xy[3][0], xy[3][1]}});
    return header;
}

bool encode_header(const gf_exr_image *image, gf_exr_sink sink, gf_error *err)
{
    return catching("OpenEXR", err, [&] {
        output_stream stream(sink, err);
        stream.keeping = true;
        const Imf::OutputFile file(stream, header_of(*image), no_threads);
        stream.keeping = false;
        return stream.ok;
    });
}

/* A chunk is the same in a file whose data window has only its rows. */
bool encode_chunk(const gf_exr_image *image, int top, const void *samples, gf_exr_sink sink,
                  gf_error *err)
{
    return catching("OpenEXR", err, [&] {
        const int rows = std::min<int>(GF_EXR_CHUNK_ROWS, image->height - top);
        Imf::Header header = header_of(*image);
        header.dataWindow() = {{0, top}, {image->width - 1, top + rows - 1}};

        size_t pixel = 0;
        for (int c = 0; c < image->channel_count; c++)
            pixel += sample_size(image->channels[c].type);
        Imf::FrameBuffer slices;
        const char *first = static_cast<const char *>(samples);
        for (int c = 0; c < image->channel_count; c++) {
            const gf_exr_channel &channel = image->channels[c];
            slices.insert(channel.name,
                          Imf::Slice::Make(pixel_type(channel.type), first, header.dataWindow(),
                                           pixel, pixel * image->width));
            first += sample_size(channel.type);
        }
        output_stream stream(sink, err);
        Imf::OutputFile file(stream, header, no_threads);
        file.setFrameBuffer(slices);
        const uint64_t start = stream.tellp();
        stream.keeping = true;
        file.writePixels(rows);
        stream.keeping = false;
        if (stream.tellp() == start) /* OpenEXR 3.1 does not report that zlib ran out of memory */
            throw std::bad_alloc();
        return stream.ok;
    });
}

} // namespace

extern "C" __attribute__((visibility("default"))) const gf_exr_module GF_EXR_SYMBOL = {
    open_file, close_file, check_file, read_band, encode_header, encode_chunk};
