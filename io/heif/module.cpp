#include "io/heif/module.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <new>
#include <stdexcept>

#include <libheif/heif.h>
#include <sys/mman.h>

#include "io/heif/dav1d.h"

namespace
{

constexpr int aom_speed = 6; /* libheif's and libavif's default */

template <typename T>
auto own(T *object, void (*release)(T *))
{
    if (!object)
        throw std::bad_alloc();
    return std::unique_ptr<T, void (*)(T *)>(object, release);
}

void check(heif_error error)
{
    if (error.code == heif_error_Memory_allocation_error &&
        error.subcode != heif_suberror_Security_limit_exceeded)
        throw std::bad_alloc();
    if (errno == ENOMEM) /* plugins do not say why they fail, and libde265 goes on without */
        throw std::bad_alloc();
    if (error.code != heif_error_Ok)
        throw std::runtime_error(error.message ? error.message : "unknown failure");
}

void report_no_memory(gf_error *err)
{
    std::snprintf(err->text, sizeof err->text, "out of memory in libheif");
    err->kind = GF_NO_MEMORY;
}

/* libde265 and libaom may crash or hang once memory runs out, so they start only with room. */
bool has_room(const gf_heif_planes *planes, size_t bytes_per_pixel, gf_error *err)
{
    constexpr size_t stacks_and_tables = 48 << 20;
    const size_t size = stacks_and_tables + bytes_per_pixel * planes->width * planes->height;
    void *room = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        report_no_memory(err);
    return room != MAP_FAILED && munmap(room, size) == 0;
}

template <typename Work>
bool catching(const char *context, gf_error *err, Work work) noexcept
{
    try {
        errno = 0;
        return work();
    } catch (const std::bad_alloc &) {
        report_no_memory(err);
    } catch (const std::exception &e) {
        const int line = static_cast<int>(std::strcspn(e.what(), "\n"));
        std::snprintf(err->text, sizeof err->text, "%s: %.*s", context, line, e.what());
        err->kind = GF_OTHER_ERROR;
    }
    return false;
}

/* It loads the codecs' plugins, where a system has them apart. They stay, as the module does. */
void start()
{
#if LIBHEIF_NUMERIC_VERSION >= 0x010D0000
    [[maybe_unused]] static const heif_error once = heif_init(nullptr);
#endif
}

bool decodes(gf_heif_codec codec)
{
    gf_error ignored;
    bool found = true; /* without memory, decoding will say so */
    catching("", &ignored, [&] {
        const auto format = codec == GF_HEVC ? heif_compression_HEVC : heif_compression_AV1;
        start();
        return found = heif_have_decoder_for_format(format);
    });
    return found;
}

const heif_encoder_descriptor *find_aom()
{
    const heif_encoder_descriptor *all[8];
    const int count = heif_context_get_encoder_descriptors(nullptr, heif_compression_AV1, nullptr,
                                                           all, GF_COUNT(all));
    for (int i = 0; i < count; i++)
        if (std::strcmp(heif_encoder_descriptor_get_id_name(all[i]), "aom") == 0)
            return all[i];
    return nullptr;
}

bool encodes_av1()
{
    gf_error ignored;
    bool found = true;
    catching("", &ignored, [&] {
        start();
        return found = find_aom() != nullptr;
    });
    return found;
}

/* 1.15 asks libaom for a profile that lacks them, and libaom aborts. */
bool encodes_ten_bits()
{
    return heif_get_version_number() >= 0x01110000; /* 1.17 */
}

heif_image *image_of(const gf_heif_planes *planes)
{
    return static_cast<heif_image *>(planes->image);
}

void take_plane(gf_heif_planes *planes, int index, heif_channel channel)
{
    planes->data[index] = heif_image_get_plane(image_of(planes), channel, &planes->stride[index]);
    if (!planes->data[index])
        throw std::runtime_error("a plane is missing");
}

bool is_narrow(const heif_image *image)
{
    heif_color_profile_nclx *nclx = nullptr;
    if (heif_image_get_nclx_color_profile(image, &nclx).code != heif_error_Ok)
        return false;
    return !own(nclx, heif_nclx_color_profile_free)->full_range_flag;
}

void describe(gf_heif_planes *planes, bool luma)
{
    const heif_image *image = image_of(planes);
    /* Before 1.16, libheif always converts to RGB. */
    const heif_channel main =
        heif_image_has_channel(image, heif_channel_Y) ? heif_channel_Y : heif_channel_G;
    planes->width = heif_image_get_width(image, main);
    planes->height = heif_image_get_height(image, main);
    planes->bits = heif_image_get_bits_per_pixel_range(image, main);
    planes->chroma = luma ? GF_HEIF_GRAY : GF_HEIF_444;
    planes->narrow = luma && is_narrow(image);
    for (int i = 0; i < (luma ? 1 : 3); i++)
        take_plane(planes, i, luma ? main : heif_channel(heif_channel_R + i));
}

bool decode(const gf_buffer *file, bool luma, int threads, gf_heif_planes *planes, gf_error *err)
{
    gf_set_dav1d_threads(threads);
    return has_room(planes, 16, err) &&
           catching("damaged HEIF: the pixels do not decode", err, [&] {
               heif_context *context = own(heif_context_alloc(), heif_context_free).release();
               planes->context = context;
               check(heif_context_read_from_memory_without_copy(context, file->data, file->size,
                                                                nullptr));
               heif_image_handle *primary = nullptr;
               check(heif_context_get_primary_image_handle(context, &primary));
               const auto handle = own<const heif_image_handle>(primary, heif_image_handle_release);
               heif_image *image = nullptr;
               check(heif_decode_image(primary, &image,
                                       luma ? heif_colorspace_undefined : heif_colorspace_RGB,
                                       luma ? heif_chroma_undefined : heif_chroma_444, nullptr));
               planes->image = image;
               describe(planes, luma);
               return true;
           });
}

bool allocate(gf_heif_planes *planes, gf_error *err)
{
    return catching("libheif failed", err, [&] {
        const bool gray = planes->chroma == GF_HEIF_GRAY;
        heif_image *image = nullptr;
        check(heif_image_create(planes->width, planes->height,
                                gray ? heif_colorspace_monochrome : heif_colorspace_YCbCr,
                                heif_chroma(planes->chroma), &image));
        planes->image = image;
        for (int i = 0; i < (gray ? 1 : 3); i++) {
            const int x = i > 0 && planes->chroma != GF_HEIF_444;
            const int y = i > 0 && planes->chroma == GF_HEIF_420;
            check(heif_image_add_plane(image, heif_channel(i), (planes->width + x) >> x,
                                       (planes->height + y) >> y, planes->bits));
            take_plane(planes, i, heif_channel(i));
        }
        return true;
    });
}

void configure(heif_encoder *encoder, gf_heif_chroma chroma, const gf_av1_settings *settings)
{
    static const char *const chroma_names[] = {"420", "420", "422", "444"};
    check(heif_encoder_set_lossy_quality(encoder, settings->quality));
    check(heif_encoder_set_lossless(encoder, settings->lossless));
    check(heif_encoder_set_parameter_string(encoder, "chroma", chroma_names[chroma]));
    check(heif_encoder_set_parameter_integer(encoder, "speed", aom_speed));
    if (settings->lossless) /* later versions' default tuning cannot be */
        check(heif_encoder_set_parameter_string(encoder, "tune", "ssim"));
    /* libaom codes the same with any number of threads but one. */
    check(heif_encoder_set_parameter_integer(encoder, "threads",
                                             std::clamp(settings->threads, 2, 16)));
}

struct sink {
    gf_append_fn *append;
    gf_buffer *file;
    gf_error *err;
    bool ok;
};

heif_error collect(heif_context *, const void *data, size_t size, void *arg)
{
    sink *to = static_cast<sink *>(arg);
    to->ok = to->ok && to->append(to->file, data, size, to->err);
    return {heif_error_Ok, heif_suberror_Unspecified, "Success"};
}

bool encode(const gf_heif_planes *planes, const gf_av1_settings *settings, gf_append_fn *append,
            gf_buffer *file, gf_error *err)
{
    return has_room(planes, planes->bits > 8 ? 48 : 32, err) &&
           catching("libheif could not encode it", err, [&] {
               const auto context = own(heif_context_alloc(), heif_context_free);
               heif_encoder *aom = nullptr;
               check(heif_context_get_encoder(context.get(), find_aom(), &aom));
               const auto encoder = own(aom, heif_encoder_release);
               configure(aom, planes->chroma, settings);

               const auto nclx = own(heif_nclx_color_profile_alloc(), heif_nclx_color_profile_free);
               nclx->color_primaries = heif_color_primaries(settings->colour.primaries);
               nclx->transfer_characteristics =
                   heif_transfer_characteristics(settings->colour.transfer);
               nclx->matrix_coefficients = heif_matrix_coefficients(settings->colour.matrix);
               nclx->full_range_flag = settings->colour.full_range;
               check(heif_image_set_nclx_color_profile(image_of(planes), nclx.get()));
               const auto options = own(heif_encoding_options_alloc(), heif_encoding_options_free);
               options->output_nclx_profile = nclx.get(); /* or later versions convert the planes */
               check(heif_context_encode_image(context.get(), image_of(planes), aom, options.get(),
                                               nullptr));

               heif_writer writer = {1, collect};
               sink to = {append, file, err, true};
               check(heif_context_write(context.get(), &writer, &to));
               return to.ok;
           });
}

void release(gf_heif_planes *planes)
{
    if (planes->image)
        heif_image_release(image_of(planes));
    if (planes->context)
        heif_context_free(static_cast<heif_context *>(planes->context));
    planes->image = planes->context = nullptr;
}

} // namespace

extern "C" __attribute__((visibility("default"))) const gf_heif_module GF_HEIF_SYMBOL = {
    decodes, encodes_av1, encodes_ten_bits, decode, allocate, encode, release};
