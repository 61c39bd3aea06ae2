#include "io/contents.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "io/decoder.h"
#include "io/encoder.h"

void gf_contents_add(gf_contents *contents, gf_part part, const char *format, ...)
{
    if (gf_has_part(contents->parts, part))
        return;
    contents->parts |= 1u << part;
    va_list args;
    va_start(args, format);
    vsnprintf(contents->names[part], sizeof contents->names[part], format, args);
    va_end(args);
}

static bool is_padding(uint8_t byte)
{
    return byte == 0 || byte == 0xFF || byte == ' ' || byte == '\r' || byte == '\n';
}

static const char *kind_of_trailer(const uint8_t *bytes, size_t size)
{
    if (size > 3 && memcmp(bytes, "\xFF\xD8\xFF", 3) == 0)
        return "an appended image";
    return memmem(bytes, GF_MIN(size, 64), "ftyp", 4) ? "an appended video" : "appended data";
}

bool gf_contents_add_trailer(gf_contents *contents, const gf_span *file, uint64_t end,
                             gf_error *err)
{
    uint8_t bytes[4096];
    for (uint64_t at = end, size; at < file->size; at += size) {
        size = GF_MIN(file->size - at, sizeof bytes);
        if (!gf_span_read(file, at, bytes, size, err))
            return false;
        size_t first = 0;
        while (first < size && is_padding(bytes[first]))
            first++;
        if (first == size)
            continue;
        first -= first > 0;
        contents->appended_bytes = file->size - end;
        gf_contents_add(contents, GF_PART_APPENDED, "%s of %" PRIu64 " bytes",
                        kind_of_trailer(bytes + first, size - first), contents->appended_bytes);
        break;
    }
    return true;
}

bool gf_no_more_contents(const gf_file_info *info, const gf_span *file, gf_contents *contents,
                         gf_error *err)
{
    (void)info, (void)file, (void)contents, (void)err;
    return true;
}

static void add_if(bool present, gf_contents *contents, gf_part part, const char *name)
{
    if (present)
        gf_contents_add(contents, part, "%s", name);
}

static void add_pixels(const gf_file_info *info, gf_contents *contents)
{
    const gf_shape shape = info->shape;
    const char *type = gf_stored_type_name(info->sample_type, shape.depth);
    if (info->frames > 1)
        gf_contents_add(contents, GF_PART_FRAMES, "%d frames", info->frames);
    if (info->bands > 0)
        gf_contents_add(contents, GF_PART_BANDS, "%d bands", info->bands);
    if (info->sample_type != GF_SAMPLES_AS_HELD)
        gf_contents_add(contents, GF_PART_SAMPLE_TYPE, "%s samples", type);
    if (shape.depth != GF_U8)
        gf_contents_add(contents, GF_PART_DEPTH, "%s samples", type);
    add_if(info->palette.count > 0, contents, GF_PART_PALETTE, "a palette");
    add_if(info->cmyk, contents, GF_PART_COLOUR_MODEL, "CMYK");
    add_if(gf_colors(shape.layout) > 1, contents, GF_PART_COLOUR, "colour");
    add_if(gf_has_alpha(shape.layout), contents, GF_PART_ALPHA, "alpha");
    add_if(info->unread && *info->unread, contents, GF_PART_OTHER, info->unread);
}

static void add_metadata(const gf_metadata *m, gf_contents *contents)
{
    const bool gif = contents->format->decoder == &gf_gif_decoder;
    add_if(m->icc.size || m->png_colour.size, contents, GF_PART_PROFILE, "a colour profile");
    add_if(m->resolution.x > 0, contents, GF_PART_RESOLUTION, "a resolution");
    add_if(m->exif.size, contents, GF_PART_EXIF, "EXIF");
    add_if(m->xmp.size, contents, GF_PART_XMP, "XMP");
    add_if(m->iptc.size, contents, GF_PART_IPTC, "IPTC");
    add_if(m->geotiff.size, contents, GF_PART_GEOTIFF, "GeoTIFF tags");
    add_if(m->png_chunks.size, contents, GF_PART_PNG_CHUNKS,
           gif ? "comments or other extensions" : "PNG text or other chunks");
    add_if(m->jpeg_segments.size, contents, GF_PART_JPEG_SEGMENTS,
           "JPEG comments or other segments");
    add_if(m->omitted[0], contents, GF_PART_OTHER_METADATA, m->omitted);
}

bool gf_reader_list_contents(const gf_reader *reader, gf_contents *contents, gf_error *err)
{
    const gf_file_info *info = &reader->info;
    *contents = (gf_contents){.format = reader->format,
                              .shape = info->shape,
                              .sample_type = info->sample_type,
                              .file_size = reader->file.size};
    add_pixels(info, contents);
    add_if(reader->bands.unusual, contents, GF_PART_BANDS, "channel names or types");
    add_metadata(&info->metadata, contents);
    gf_list_fn *list = reader->format->decoder->list_contents;
    if (list && reader->file.size > 0 && !list(info, &reader->file, contents, err))
        return info->name && gf_fail_in(err, "%s", info->name);
    add_if(!list, contents, GF_PART_OTHER, "whatever else its format can hold");
    add_if(!contents->jpeg.components && (info->lossless_webp || !reader->format->lossy), contents,
           GF_PART_QUALITY, "pixels without loss");
    return true;
}

gf_part_set gf_storable_parts(const gf_format *format, const gf_write_options *options)
{
    return gf_format_encoder(format, options->opencv)->stores &
           ~(options->strip ? GF_METADATA_PARTS : 0);
}

static gf_part_set part_if(bool present, gf_part part)
{
    return (gf_part_set)present << part;
}

gf_part_set gf_stored_parts(const gf_contents *contents, const gf_format *format,
                            const gf_write_options *options, gf_shape shape)
{
    const gf_encoder *encoder = gf_format_encoder(format, options->opencv);
    const bool exact = encoder == &gf_jpeg_encoder ? options->same_tables
                       : format->lossy ? options->lossless && format->encoder != &gf_jpeg_encoder
                                       : !format->rounds || format == contents->format;
    const bool bilevel = encoder->packs && options->packing == GF_BILEVEL && !options->converter;
    const bool same_type = bilevel || (encoder->sample_types >> options->sample_type & 1 &&
                                       options->sample_type == contents->sample_type);
    const gf_part_set in_palette =
        options->palette ? GF_PART(PALETTE) | GF_PART(COLOUR) | GF_PART(ALPHA) | GF_PART(DEPTH) : 0;
    return (gf_storable_parts(format, options) & GF_METADATA_PARTS) | in_palette |
           part_if(encoder == &gf_gif_encoder, GF_PART_PALETTE) |
           part_if(gf_colors(shape.layout) > 1, GF_PART_COLOUR) |
           part_if(gf_has_alpha(shape.layout), GF_PART_ALPHA) |
           part_if(shape.depth >= contents->shape.depth, GF_PART_DEPTH) |
           part_if(same_type, GF_PART_SAMPLE_TYPE) | part_if(exact, GF_PART_QUALITY);
}
