#include "io/jpeg/transform.h"

#include <turbojpeg.h>

#include "io/contents.h"
#include "io/jpeg/compressor.h"
#include "io/jpeg/gain_map.h"
#include "io/jpeg/markers.h"
#include "io/jpeg/segments.h"
#include "io/library.h"

#define TURBO(X)                                                                                   \
    X(tjInitTransform) X(tjTransform) X(tjGetErrorCode) X(tjGetErrorStr2) X(tjFree) X(tjDestroy)

typedef struct turbo {
    TURBO(GF_SYMBOL_POINTER)
} turbo;

/* Replaces the file. TurboJPEG warns of padding, which is harmless. */
static bool apply(const turbo *lib, tjtransform *step, gf_buffer *file, gf_error *err)
{
    tjhandle handle = lib->tjInitTransform();
    if (!handle)
        return gf_fail_no_memory_in(err, "TurboJPEG");
    uint8_t *result = NULL;
    unsigned long size = 0;
    step->options |= TJXOPT_COPYNONE;
    const bool done =
        lib->tjTransform(handle, file->data, file->size, 1, &result, &size, step, 0) == 0 ||
        (lib->tjGetErrorCode(handle) == TJERR_WARNING && size > 2 &&
         result[size - 1] == GF_JPEG_EOI);
    const char *cause = lib->tjGetErrorStr2(handle);
    file->size = 0;
    const bool ok = done ? gf_buffer_append(file, result, size, err)
                    : strcasestr(cause, "memory")
                        ? gf_fail_no_memory_in(err, "TurboJPEG")
                        : gf_fail(err, "--lossless cannot transform it: %s", cause);
    lib->tjFree(result);
    lib->tjDestroy(handle);
    return ok;
}

static int operation_of(const gf_jpeg_transform *t)
{
    static const int operations[2][2][2] = {
        {{TJXOP_NONE, TJXOP_HFLIP}, {TJXOP_VFLIP, TJXOP_ROT180}},
        {{TJXOP_TRANSPOSE, TJXOP_ROT270}, {TJXOP_ROT90, TJXOP_TRANSVERSE}},
    };
    return operations[t->transpose][t->mirror_y][t->mirror_x];
}

/* Cutting comes first, so that a partial block that is cut away does not stand in the way. */
static bool transform(const gf_jpeg_transform *t, bool crops, gf_buffer *file, gf_error *err)
{
    static const char *const symbols[] = {TURBO(GF_SYMBOL_NAME) NULL};
    static const gf_library library = {"TurboJPEG", "libturbojpeg.so.0", symbols};
    turbo lib;
    tjtransform crop = {.r = {t->x, t->y, t->width, t->height}, .options = TJXOPT_CROP};
    tjtransform turn = {.op = operation_of(t), .options = TJXOPT_PERFECT};
    return gf_library_load(&library, &lib, err) && (!crops || apply(&lib, &crop, file, err)) &&
           ((crops && turn.op == TJXOP_NONE) || apply(&lib, &turn, file, err));
}

bool gf_jpeg_check_blocks(const gf_jpeg_transform *t, const gf_jpeg_tables *coding, gf_error *err)
{
    int across = 8, down = 8;
    for (int c = 0; coding->components > 1 && c < coding->components; c++) {
        across = GF_MAX(across, 8 * coding->across[c]);
        down = GF_MAX(down, 8 * coding->down[c]);
    }
    if (t->x % across || t->y % down)
        return gf_fail(err,
                       "--lossless can cut it only between its blocks of %dx%d, and %d,%d of the "
                       "stored image is not",
                       across, down, t->x, t->y);
    if ((t->mirror_x && t->width % across) || (t->mirror_y && t->height % down))
        return gf_fail(err,
                       "--lossless can mirror or turn only whole blocks of %dx%d; crop it from "
                       "%dx%d to %dx%d, as stored",
                       across, down, t->width, t->height,
                       t->mirror_x ? t->width / across * across : t->width,
                       t->mirror_y ? t->height / down * down : t->height);
    return true;
}

/* Copies all but the metadata, and stops at the end marker. */
static bool copy_picture(const gf_buffer *file, gf_buffer *out, gf_error *err)
{
    const gf_span span = {.size = file->size, .data = file->data};
    gf_jpeg_segment s = {0};
    bool ok = true, in_scan = false;
    for (uint64_t from = 0; ok && s.marker != GF_JPEG_EOI; from = s.end) {
        ok = gf_jpeg_next_segment(&span, &s, err) && (s.marker || gf_fail_cut_off(err)) &&
             (!in_scan || gf_buffer_append(out, file->data + from, s.start - from, err));
        in_scan = s.marker == GF_JPEG_SOS;
        const bool adobe =
            s.marker == GF_JPEG_APP14 && s.body.size >= 5 && memcmp(s.body.data, "Adobe", 5) == 0;
        if (ok && s.start > 0 && (s.marker < GF_JPEG_APP0 || adobe))
            ok = gf_buffer_append(out, file->data + s.start, s.end - s.start, err);
    }
    gf_buffer_free(&s.body);
    return ok;
}

bool gf_jpeg_transform_file(const gf_reader *reader, const gf_jpeg_transform *t,
                            const gf_metadata *metadata, gf_buffer *out, gf_error *err)
{
    gf_contents contents;
    if (!gf_reader_list_contents(reader, &contents, err))
        return false;
    const gf_span *span = gf_reader_file(reader);
    const bool crops = t->width != contents.shape.width || t->height != contents.shape.height;
    const bool as_it_is =
        !crops && operation_of(t) == TJXOP_NONE && !gf_has_part(contents.parts, GF_PART_OTHER);
    gf_buffer file = {0};
    const bool ok =
        gf_jpeg_check_blocks(t, &contents.jpeg, err) &&
        gf_span_load(span, 0, span->size, &file, err) &&
        (as_it_is || transform(t, crops, &file, err)) &&
        (!(t->progressive || t->optimize) || gf_jpeg_recode(&file, t->progressive, err)) &&
        gf_buffer_append(out, "\xFF\xD8", 2, err) &&
        gf_jpeg_append_metadata(out, metadata, !gf_has_part(contents.parts, GF_PART_COLOUR_MODEL),
                                err) &&
        copy_picture(&file, out, err) && gf_jpeg_attach_gain_map(out, &metadata->gain_map, err);
    gf_buffer_free(&file);
    return ok || gf_fail_in(err, "%s", gf_reader_info(reader)->name);
}
