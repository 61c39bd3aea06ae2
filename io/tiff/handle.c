#include "io/tiff/handle.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

bool gf_libtiff_load(gf_libtiff *lib, gf_error *err)
{
    static const char *const symbols_5[] = {GF_TIFF_FUNCTIONS(GF_SYMBOL_NAME)
                                                GF_TIFF_5_FUNCTIONS(GF_SYMBOL_NAME) NULL};
    static const char *const symbols_6[] = {GF_TIFF_FUNCTIONS(GF_SYMBOL_NAME)
                                                GF_TIFF_6_FUNCTIONS(GF_SYMBOL_NAME) NULL};
    static const gf_library version_5 = {"libtiff", "libtiff.so.5", symbols_5};
    static const gf_library version_6 = {"libtiff", "libtiff.so.6", symbols_6};
    gf_error unreported;
    lib->has_options = GF_TIFF_HAS_OPTIONS && gf_library_load(&version_6, lib, err);
    return lib->has_options ||
           gf_library_load(&version_5, lib, GF_TIFF_HAS_OPTIONS ? &unreported : err);
}

static tmsize_t read_bytes(thandle_t handle, void *to, tmsize_t size)
{
    gf_tiff *tiff = handle;
    if (!tiff->source || tiff->lost)
        return 0;
    const bool shifted = tiff->position >= tiff->shift.start && tiff->position < tiff->shift.end;
    tiff->lost = !gf_span_read(tiff->source, tiff->position + (shifted ? tiff->shift.by : 0), to,
                               size, &tiff->complaint);
    tiff->position += size;
    return tiff->lost ? 0 : size;
}

static bool keep(gf_tiff_sink *sink, uint64_t offset, const void *data, size_t size, gf_error *err)
{
    gf_buffer *kept = sink->kept;
    const size_t at = sink->kept_at + (offset - sink->kept_from);
    if (at + size > kept->size) {
        const size_t growth = at + size - kept->size;
        if (!gf_buffer_reserve(kept, growth, err))
            return false;
        memset(kept->data + kept->size, 0, at - GF_MIN(at, kept->size));
        kept->size += growth;
    }
    memcpy(kept->data + at, data, size);
    return true;
}

static tmsize_t write_bytes(thandle_t handle, void *data, tmsize_t size)
{
    gf_tiff *tiff = handle;
    gf_tiff_sink *sink = &tiff->sink;
    if (tiff->position + size <= sizeof sink->header)
        memcpy(sink->header + tiff->position, data, size);
    else if (tiff->position >= sink->kept_from && sink->kept)
        tiff->lost |= !keep(sink, tiff->position, data, size, &tiff->complaint);
    tiff->position += size;
    sink->size = GF_MAX(sink->size, GF_MAX(tiff->position, sizeof sink->header));
    return tiff->lost ? 0 : size;
}

static toff_t file_size(thandle_t handle)
{
    const gf_tiff *tiff = handle;
    return tiff->source ? tiff->source->size : tiff->sink.size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    gf_tiff *tiff = handle;
    offset += whence == SEEK_END ? file_size(handle) : whence == SEEK_CUR ? tiff->position : 0;
    return tiff->position = offset;
}

static int leave_open(thandle_t handle)
{
    (void)handle;
    return 0;
}

static bool mentions(const char *text, const char *const *phrases)
{
    while (*phrases && !strstr(text, *phrases))
        phrases++;
    return *phrases != NULL;
}

static bool is_harmless(const char *warning)
{
    static const char *const quirks[] = {
        "Old-style LZW",    "old-style JPEG", "exceeds expected dimensions", "progressive mode",
        "sampling factors", "Subsampling",    "terminated with EOI",         NULL,
    };
    return mentions(warning, quirks);
}

/* libtiff carries on without a malformed tag, even one that tells what the samples mean. */
static bool loses_meaning(const char *warning)
{
    static const char *const tags[] = {"\"Predictor", "\"Photometric", "\"FillOrder", "\"ColorMap",
                                       NULL};
    return strstr(warning, "tag ignored") && mentions(warning, tags);
}

/* libtiff reports a feature that it lacks in the same way as damage. */
static const char *diagnose(const char *message)
{
    static const char *const lacks[] = {
        "not supported",  "not implemented", "not configured", "Can not handle", "Cannot handle",
        "can not handle", "data precision",  "Unsupported",    "unsupported",    NULL,
    };
    return mentions(message, lacks) && !strstr(message, "marker")
               ? "this kind of TIFF cannot be read"
               : "damaged TIFF";
}

static void note(gf_tiff *tiff, bool is_error, const char *format, va_list args)
{
    static const char *const no_memory[] = {"Out of memory", "No space", "to allocate",
                                            "Insufficient memory", NULL};
    char text[256];
    vsnprintf(text, sizeof text, format, args);
    const char *cause = text + strspn(text, ": "); /* after the name, which is empty */
    const bool starved = errno == ENOMEM || mentions(cause, no_memory);
    const bool grave = starved || loses_meaning(cause);
    const bool counts = is_error || (tiff->decoding && !is_harmless(cause));
    if (tiff->lost || !(grave || (counts && !tiff->complaint.text[0])))
        return;
    tiff->lost = grave;
    if (starved)
        gf_error_no_memory_in(&tiff->complaint, "libtiff");
    else
        gf_error_set(&tiff->complaint, "%s: %.*s", tiff->source ? diagnose(cause) : "libtiff",
                     (int)strcspn(cause, ";\n"), cause);
}

#if GF_TIFF_HAS_OPTIONS
static int on_error(TIFF *file, void *handle, const char *module, const char *format, va_list args)
{
    (void)file;
    (void)module;
    note(handle, true, format, args);
    return 1;
}

static int on_warning(TIFF *file, void *handle, const char *module, const char *format,
                      va_list args)
{
    (void)file;
    (void)module;
    note(handle, false, format, args);
    return 1;
}

static TIFF *open_with_options(gf_tiff *tiff, const char *mode)
{
    const gf_libtiff *lib = tiff->lib;
    TIFFOpenOptions *options = lib->TIFFOpenOptionsAlloc();
    if (!options) {
        gf_error_no_memory_in(&tiff->complaint, "libtiff");
        return NULL;
    }
    lib->TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, tiff);
    lib->TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, tiff);
    TIFF *file = lib->TIFFClientOpenExt("", mode, tiff, read_bytes, write_bytes, seek, leave_open,
                                        file_size, NULL, NULL, options);
    lib->TIFFOpenOptionsFree(options);
    return file;
}
#endif

/* The shared handlers also hear of OpenCV's handles, but OpenCV runs on threads of its own. */
static _Thread_local bool thread_is_ours;

static void on_any_error(thandle_t handle, const char *module, const char *format, va_list args)
{
    (void)module;
    if (thread_is_ours && handle)
        note(handle, true, format, args);
}

static void on_any_warning(thandle_t handle, const char *module, const char *format, va_list args)
{
    (void)module;
    if (thread_is_ours && handle)
        note(handle, false, format, args);
}

static TIFF *open_file(gf_tiff *tiff, const char *mode)
{
    const gf_libtiff *lib = tiff->lib;
#if GF_TIFF_HAS_OPTIONS
    if (lib->has_options)
        return open_with_options(tiff, mode);
#endif
    thread_is_ours = true;
    lib->TIFFSetErrorHandler(NULL);
    lib->TIFFSetWarningHandler(NULL);
    lib->TIFFSetErrorHandlerExt(on_any_error);
    lib->TIFFSetWarningHandlerExt(on_any_warning);
    return lib->TIFFClientOpen("", mode, tiff, read_bytes, write_bytes, seek, leave_open, file_size,
                               NULL, NULL);
}

bool gf_tiff_open(gf_tiff *tiff, const char *mode, gf_error *err)
{
    errno = 0;
    tiff->file = open_file(tiff, mode);
    return gf_tiff_check(tiff, tiff->file != NULL, err);
}

void gf_tiff_close(gf_tiff *tiff)
{
    if (!tiff->file)
        return;
    tiff->lib->TIFFSetMode(tiff->file, O_RDONLY); /* or it would finish a file that we abandon */
    tiff->lib->TIFFCleanup(tiff->file);
    tiff->file = NULL;
}

void gf_tiff_expect_pixels(gf_tiff *tiff)
{
    tiff->decoding = true;
    thread_is_ours = true;
}

bool gf_tiff_check(gf_tiff *tiff, bool succeeded, gf_error *err)
{
    const bool complained = tiff->complaint.text[0];
    const bool ok = succeeded && !tiff->lost && !(tiff->decoding && complained);
    if (!ok && errno == ENOMEM)
        gf_error_no_memory_in(err, "libtiff");
    else if (!ok && complained)
        *err = tiff->complaint;
    else if (!ok)
        gf_error_set(err, "damaged TIFF");
    if (!tiff->lost)
        tiff->complaint.text[0] = '\0';
    return ok;
}

int gf_tiff_short(const gf_tiff *tiff, uint32_t tag, int otherwise)
{
    uint16_t value;
    return tiff->lib->TIFFGetFieldDefaulted(tiff->file, tag, &value) ? value : otherwise;
}

uint32_t gf_tiff_long(const gf_tiff *tiff, uint32_t tag)
{
    uint32_t value;
    return tiff->lib->TIFFGetFieldDefaulted(tiff->file, tag, &value) ? value : 0;
}
