#include "io/opencv/module.h"

#include <cerrno>
#include <climits>
#include <cstdio>
#include <fcntl.h>
#include <memory>
#include <sched.h>
#include <stdexcept>
#include <string>
#include <sys/syscall.h>
#include <system_error>
#include <thread>
#include <unistd.h>
#include <vector>

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>

namespace
{

struct owner {
    cv::Mat pixels;
    std::vector<uint8_t> bytes;
};

/* Docker allows only the first call, and Linux before 5.9 has only the second. */
bool unshare_descriptors()
{
#ifdef SYS_close_range
    constexpr unsigned close_range_unshare = 1U << 1;
    if (syscall(SYS_close_range, STDERR_FILENO, UINT_MAX, close_range_unshare) == 0)
        return true;
#endif
    return unshare(CLONE_FILES) == 0;
}

/*
 * OpenCV and its libraries print their complaints. This gives the calling thread a table of file
 * descriptors of its own, in which standard error leads nowhere; other threads keep theirs.
 */
void silence_this_thread()
{
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    if (unshare_descriptors())
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
}

template <typename Work>
bool catching(gf_error *err, Work work) noexcept
{
    const auto report = [err](const char *prefix, const char *text,
                              gf_error_kind kind = GF_OTHER_ERROR) {
        std::snprintf(err->text, sizeof err->text, "%s%.*s", prefix,
                      static_cast<int>(std::strcspn(text, "\n")), text);
        err->kind = kind;
        return false;
    };
    try {
        return work();
    } catch (const cv::Exception &e) {
        if (e.err == "code") /* imencode's assertion, once it has written to a temporary file */
            return report("OpenCV: ", "could not encode the image; is /tmp full?");
        if (e.code == cv::Error::StsNoMem)
            return report("", "out of memory in OpenCV", GF_NO_MEMORY);
        return report("OpenCV: ", e.err.c_str());
    } catch (const std::bad_alloc &) {
        return report("", "out of memory in OpenCV", GF_NO_MEMORY);
    } catch (const std::exception &e) {
        return report("", e.what());
    } catch (...) {
        return report("OpenCV: ", "unknown failure");
    }
}

/* Some formats go through a temporary file, and OpenCV does not notice if that is cut short. */
void check_for_full_disk()
{
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        throw std::system_error(errno, std::generic_category(), "OpenCV's temporary file");
}

/* Runs `work` on a silent thread, to fill an owner that `result` then holds. */
template <typename Work>
bool produce(gf_opencv_result *result, gf_error *err, Work work) noexcept
{
    return catching(err, [&] {
        auto made = std::make_unique<owner>();
        bool ok = false;
        std::thread([&] {
            ok = catching(err, [&] {
                silence_this_thread();
                errno = 0;
                work(*made);
                check_for_full_disk();
                return true;
            });
        }).join();
        result->owner = ok ? made.release() : nullptr;
        return ok;
    });
}

gf_view view_of(cv::Mat &pixels)
{
    static const gf_layout layouts[] = {GF_GRAY, GF_GRAYA, GF_BGR, GF_BGRA};
    if (pixels.depth() == CV_64F || pixels.depth() == CV_16F)
        pixels.convertTo(pixels, CV_32F);
    const int type = pixels.depth();
    if ((type != CV_8U && type != CV_16U && type != CV_32F) || pixels.channels() > 4)
        throw std::runtime_error("signed samples and more than four channels cannot be read");
    const gf_depth depth = type == CV_8U ? GF_U8 : type == CV_16U ? GF_U16 : GF_F32;
    const gf_shape shape = {pixels.cols, pixels.rows, layouts[pixels.channels() - 1], depth};
    return {shape, 0, pixels.rows, pixels.data, static_cast<ptrdiff_t>(pixels.step[0])};
}

bool decode(const uint8_t *file, size_t size, gf_opencv_result *result, gf_error *err)
{
    return produce(result, err, [&](owner &made) {
        if (size > INT_MAX)
            throw std::runtime_error("OpenCV cannot decode files over 2 GiB");
        made.pixels = cv::imdecode({file, static_cast<int>(size)}, cv::IMREAD_UNCHANGED);
        if (made.pixels.empty())
            throw std::runtime_error("OpenCV cannot decode this file, and gives no cause");
        result->image = view_of(made.pixels);
    });
}

std::vector<int> jpeg_settings(const gf_write_options &options)
{
    if (options.subsampling == GF_CHROMA_420)
        return {cv::IMWRITE_JPEG_QUALITY, options.quality};
#if CV_VERSION_MAJOR * 100 + CV_VERSION_MINOR >= 407
    return {cv::IMWRITE_JPEG_QUALITY, options.quality, cv::IMWRITE_JPEG_SAMPLING_FACTOR,
            options.subsampling == GF_CHROMA_422 ? cv::IMWRITE_JPEG_SAMPLING_FACTOR_422
                                                 : cv::IMWRITE_JPEG_SAMPLING_FACTOR_444};
#else
    throw std::runtime_error("OpenCV " CV_VERSION " writes JPEG only with 4:2:0 subsampling");
#endif
}

std::vector<int> settings(const std::string &format, gf_depth depth,
                          const gf_write_options &options)
{
    constexpr int lossless_webp = 101, lossless_jp2 = 1000, uncompressed_tiff = 1;
    if (format == "jpeg")
        return jpeg_settings(options);
    if (format == "png" && options.compression != 1) /* OpenCV's default is its fast encoder */
        return {cv::IMWRITE_PNG_COMPRESSION, options.compression};
    if (format == "webp")
        return {cv::IMWRITE_WEBP_QUALITY, options.lossless ? lossless_webp : options.quality};
    if (format == "jp2")
        return {cv::IMWRITE_JPEG2000_COMPRESSION_X1000, lossless_jp2};
    if (format == "tiff" && depth == GF_F32) /* the default, LogLuv, is lossy */
        return {cv::IMWRITE_TIFF_COMPRESSION, uncompressed_tiff};
    return {};
}

/* OpenCV would wrap negative values, and those beyond the exponent, round to other colours. */
cv::Mat within_rgbe(const cv::Mat &pixels)
{
    constexpr double largest = 0x1.FEp126;
    cv::Mat limited = pixels.clone();
    cv::patchNaNs(limited);
    cv::Mat samples = limited.reshape(1);
    cv::max(samples, 0, samples);
    cv::min(samples, largest, samples);
    return limited;
}

bool encode(const gf_view *image, const char *format, const gf_write_options *options,
            gf_opencv_result *result, gf_error *err)
{
    return produce(result, err, [&](owner &made) {
        static const int depths[] = {CV_8U, CV_16U, CV_32F};
        const gf_shape shape = image->shape;
        const cv::Mat pixels(shape.height, shape.width,
                             CV_MAKETYPE(depths[shape.depth], gf_channels(shape.layout)),
                             image->data, image->stride);
        const std::string name = format;
        if (!cv::imencode("." + name, name == "hdr" ? within_rgbe(pixels) : pixels, made.bytes,
                          settings(name, shape.depth, *options)))
            throw std::runtime_error("OpenCV could not encode the image");
        result->bytes = made.bytes.data();
        result->size = made.bytes.size();
    });
}

void release(gf_opencv_result *result)
{
    delete static_cast<owner *>(result->owner);
    *result = {};
}

} // namespace

extern "C" __attribute__((visibility("default")))
const gf_opencv_module GF_OPENCV_SYMBOL = {decode, encode, release};
