#include "io/format.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/text.h"
#include "io/decoder.h"
#include "io/encoder.h"
#include "io/heif/heif.h"

enum {
    U8 = GF_STORES_U8,
    U16 = GF_STORES_U16,
    F32 = GF_STORES_F32,
    GRAY = GF_STORES_GRAY,
    COLOR = GF_STORES_COLOR,
    ALPHA = GF_STORES_ALPHA,
};

#define CODEC(in, out) .decoder = &gf_##in##_decoder, .encoder = &gf_##out##_encoder
#define OPENCV CODEC(opencv, opencv)
#define VALUES .plain_values = true
#define FRAMES .holds_frames = true, VALUES

/* clang-format off */
static const gf_format formats[] = {
    {"png",  "PNG",  CODEC(png, png),   .stores = GRAY | COLOR | ALPHA | U8 | U16,
                                        .holds_hdr = true},
    {"jpeg", "JPEG", CODEC(jpeg, jpeg), .stores = GRAY | COLOR | U8,
                                        .extensions = {"jpg", "jpe", "jfif"}, .max_side = 65500,
                                        .lossy = true},
    {"tiff", "TIFF", CODEC(tiff, tiff), .stores = GRAY | COLOR | ALPHA | U8 | U16 | F32,
                                        .extensions = {"tif"}},
    {"webp", "WebP", CODEC(webp, webp), .stores = COLOR | ALPHA | U8, .max_side = 16383,
                                        .lossy = true},
    {"avif", "AVIF", CODEC(heif, avif), .stores = GRAY | COLOR | ALPHA | U8 | U16,
                                        .max_side = 32767, .direct_only = true, .lossy = true,
                                        .holds_hdr = true},
    {"heic", "HEIC", .decoder = &gf_heif_decoder, .extensions = {"heif", "hif"},
                                        .direct_only = true, .lossy = true},
    {"bmp",  "BMP",  CODEC(bmp, bmp),   .stores = GRAY | COLOR | U8, .extensions = {"dib"}},
    {"gif",  "GIF",  CODEC(gif, gif),   .stores = GRAY | COLOR | ALPHA | U8, .max_side = 65535,
                     .direct_only = true, .rounds = true},
    {"pbm",  "PBM",  CODEC(pnm, pbm),   .stores = GRAY | U8, .direct_only = true, FRAMES,
                                        .rounds = true},
    {"pgm",  "PGM",  CODEC(pnm, pnm),   .stores = GRAY | U8 | U16, FRAMES},
    {"ppm",  "PPM",  CODEC(pnm, pnm),   .stores = COLOR | U8 | U16, FRAMES},
    {"pnm",  "PNM",  CODEC(pnm, pnm),   .stores = GRAY | COLOR | U8 | U16, FRAMES},
    {"pam",  "PAM",  CODEC(pnm, pam),   .stores = GRAY | COLOR | ALPHA | U8 | U16,
                                        .direct_only = true, FRAMES},
    {"pfm",  "PFM",  CODEC(pnm, pfm),   .stores = GRAY | COLOR | F32, VALUES},
    {"npy",  "NumPy", CODEC(npy, npy),  .stores = GRAY | COLOR | ALPHA | U8 | U16 | F32,
                                        .direct_only = true, VALUES},
    {"raw",  "raw",  CODEC(raw, raw),   .stores = GRAY | COLOR | ALPHA | U8 | U16 | F32,
                                        .direct_only = true, .content_only = true, FRAMES},
    {"exr",  "OpenEXR", CODEC(exr, exr), .stores = GRAY | COLOR | ALPHA | F32,
                                        .direct_only = true, .linear = true},
    {"jp2",  "JPEG 2000",    OPENCV,    .stores = GRAY | COLOR | ALPHA | U8 | U16},
    {"hdr",  "Radiance HDR", OPENCV,    .stores = COLOR | F32, .extensions = {"pic"},
                                        .linear = true, .rounds = true},
    {"ras",  "Sun raster",   OPENCV,    .stores = COLOR | U8, .extensions = {"sr"}},

    {"jxl",  .title = "JPEG XL"},
    {"psd",  .title = "Photoshop"},
    {"qoi",  .title = "QOI"},
    {"pdf",  .title = "PDF"},
    {"svg",  .title = "SVG"},
    {"jxr",  .title = "JPEG XR", .content_only = true},
    {"ico",  .title = "Windows icon", .content_only = true},
    {"dds",  .title = "DirectDraw", .content_only = true},
    {"xcf",  .title = "GIMP", .content_only = true},
    {"fits", .title = "FITS", .content_only = true},
    {"eps",  .title = "PostScript", .content_only = true},
    {"dng",  .title = "Camera raw", .content_only = true},
};

#define SIGNATURE(format, pattern) {format, pattern, sizeof(pattern) - 1}

/* In a pattern, ? is any byte and _ is white space or the start of a comment. */
static const struct signature {
    const char *format, *pattern;
    size_t size;
} signatures[] = {
    SIGNATURE("png", "\x89PNG"),
    SIGNATURE("jpeg", "\xFF\xD8\xFF"),
    SIGNATURE("tiff", "II*\0"), SIGNATURE("tiff", "MM\0*"),
    SIGNATURE("tiff", "II+\0"), SIGNATURE("tiff", "MM\0+"),
    SIGNATURE("webp", "RIFF????WEBP"),
    SIGNATURE("bmp", "BM?????????????\0"),
    SIGNATURE("bmp", "\x28\0\0\0??\0\0????\1\0?\0"), /* a DIB, which lacks the file's header */
    SIGNATURE("bmp", "\x6C\0\0\0??\0\0????\1\0?\0"), SIGNATURE("bmp", "\x7C\0\0\0??\0\0????\1\0?\0"),
    SIGNATURE("pbm", "P1_"), SIGNATURE("pbm", "P4_"),
    SIGNATURE("pgm", "P2_"), SIGNATURE("pgm", "P5_"),
    SIGNATURE("ppm", "P3_"), SIGNATURE("ppm", "P6_"),
    SIGNATURE("pam", "P7_"),
    SIGNATURE("pfm", "Pf_"), SIGNATURE("pfm", "PF_"),
    SIGNATURE("npy", "\x93NUMPY"),
    SIGNATURE("jp2", "\0\0\0\x0CjP  "), SIGNATURE("jp2", "\xFF\x4F\xFF\x51"),
    SIGNATURE("exr", "v/1\x01"),
    SIGNATURE("hdr", "#?RADIANCE"), SIGNATURE("hdr", "#?RGBE"),
    SIGNATURE("ras", "\x59\xA6\x6A\x95"),
    SIGNATURE("gif", "GIF8?a"),
    SIGNATURE("heic", "????ftyphe"), SIGNATURE("heic", "????ftypm?f1"),
    SIGNATURE("avif", "????ftypavi"),
    SIGNATURE("jxl", "\xFF\x0A"), SIGNATURE("jxl", "\0\0\0\x0CJXL "),
    SIGNATURE("psd", "8BPS"),
    SIGNATURE("qoi", "qoif"),
    SIGNATURE("pdf", "%PDF"),
    SIGNATURE("svg", "<svg"),
    SIGNATURE("jxr", "II\xBC"),
    SIGNATURE("ico", "\0\0\1\0?\0???\0"),
    SIGNATURE("dds", "DDS |"),
    SIGNATURE("xcf", "gimp xcf"),
    SIGNATURE("fits", "SIMPLE  ="),
    SIGNATURE("eps", "%!PS"),
    SIGNATURE("dng", "IIRO"), SIGNATURE("dng", "IIU\0"), SIGNATURE("dng", "FUJIFILMCCD-RAW"),
    SIGNATURE("dng", "????ftypcrx"),
};
/* clang-format on */

static const gf_format *format_called(const char *word)
{
    for (const gf_format *format = formats; format < formats + GF_COUNT(formats); format++) {
        if (strcasecmp(word, format->name) == 0)
            return format;
        for (const char *const *extension = format->extensions; *extension; extension++)
            if (strcasecmp(word, *extension) == 0)
                return format;
    }
    return NULL;
}

static bool matches(const struct signature *signature, const uint8_t *head, size_t size)
{
    if (size < signature->size)
        return false;
    for (size_t i = 0; i < signature->size; i++) {
        const uint8_t wanted = signature->pattern[i];
        const bool blank = head[i] && strchr(" \t\r\n#", head[i]);
        if (wanted == '_' ? !blank : wanted != '?' && wanted != head[i])
            return false;
    }
    return true;
}

const gf_format *gf_format_at(int index)
{
    return index < GF_COUNT(formats) ? &formats[index] : NULL;
}

const gf_format *gf_format_of_content(const uint8_t *head, size_t size)
{
    for (int i = 0; i < GF_COUNT(signatures); i++)
        if (matches(&signatures[i], head, size))
            return format_called(signatures[i].format);
    return NULL;
}

const gf_format *gf_raw_format(void)
{
    return format_called("raw");
}

const gf_decoder *gf_format_decoder(const gf_format *format, bool prefer_opencv)
{
    const bool opencv = prefer_opencv && format->decoder && !format->direct_only;
    return opencv ? &gf_opencv_decoder : format->decoder;
}

const gf_encoder *gf_format_encoder(const gf_format *format, bool prefer_opencv)
{
    return prefer_opencv && !format->direct_only ? &gf_opencv_encoder : format->encoder;
}

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && dot[1] && !strchr(dot, '/') ? dot + 1 : NULL;
}

const gf_format *gf_format_of_extension(const char *path)
{
    const char *extension = extension_of(path);
    const gf_format *format = extension ? format_called(extension) : NULL;
    return format && !format->content_only ? format : NULL;
}

static void explain_refusal(const char *word, const gf_format *format, gf_error *err)
{
    char choices[256] = "";
    for (int i = 0, length = 0; i < GF_COUNT(formats); i++)
        if (formats[i].encoder)
            length += snprintf(choices + length, sizeof choices - length, " %s", formats[i].name);

    if (format)
        gf_error_set(err, "%s files cannot be written; choose from%s", format->title, choices);
    else if (word)
        gf_error_set(err, "unknown output format '%.40s'; choose from%s", word, choices);
    else
        gf_error_set(err, "no extension to tell the output format from; add one, or --format");
}

const gf_format *gf_output_format(const char *path, const char *name, gf_error *err)
{
    const bool piped = gf_is_standard(path);
    const char *word = name ? name : piped ? "png" : extension_of(path);
    const gf_format *format = word ? format_called(word) : NULL;
    if (format && format->encoder)
        return format;
    explain_refusal(word, format, err);
    gf_error_prefix(err, "%s", piped ? "standard output" : path);
    return NULL;
}

/* The shallowest depth that loses nothing, or else the deepest. */
static gf_depth storable_depth(unsigned stores, gf_depth depth)
{
    gf_depth best = depth;
    for (gf_depth candidate = GF_U8; candidate < GF_DEPTH_COUNT; candidate++) {
        if (stores & 1u << candidate) {
            best = candidate;
            if (candidate >= depth)
                break;
        }
    }
    return best;
}

gf_shape gf_storable_shape(const gf_format *format, const gf_write_options *options, gf_shape shape)
{
    const unsigned stores = format->stores;
    const bool opencv = gf_format_encoder(format, options->opencv) == &gf_opencv_encoder;
    const bool alpha = gf_has_alpha(shape.layout) && stores & ALPHA;
    const bool may_be_gray = stores & GRAY && !(opencv && alpha); /* OpenCV has no grey + alpha */
    const bool gray = !(stores & COLOR) || (gf_colors(shape.layout) == 1 && may_be_gray);
    const bool bgr = opencv || format->encoder == &gf_bmp_encoder ||
                     (format->encoder == &gf_raw_encoder && gf_is_bgr(shape.layout));
    shape.layout = gf_layout_of(gray ? 1 : 3, alpha, bgr);
    shape.depth = storable_depth(stores, shape.depth);
    return shape;
}
