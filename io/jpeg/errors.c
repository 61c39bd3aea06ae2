#include "io/jpeg/errors.h"

#include <jerror.h>

#include "io/failure.h"

/* The kind of file that an error stands for, if that is valid but beyond libjpeg. */
static const char *unsupported_kind(j_common_ptr jpeg)
{
    enum { DHP = 0xDE, FIRST_EXTENSION = 0xF0, JPEG_LS = 0xF7, LAST_EXTENSION = 0xFD };
    const int number = jpeg->err->msg_parm.i[0];
    switch (jpeg->err->msg_code) {
    case JERR_UNKNOWN_MARKER:
        if (((j_decompress_ptr)jpeg)->input_scan_number > 0)
            return NULL;
        return number == DHP       ? "hierarchical JPEG files"
               : number == JPEG_LS ? "JPEG-LS files"
               : number >= FIRST_EXTENSION && number <= LAST_EXTENSION
                   ? "JPEG files with extensions"
                   : NULL;
    case JERR_SOF_UNSUPPORTED:
        return "lossless and hierarchical JPEG files";
    case JERR_FRACT_SAMPLE_NOTIMPL:
        return "JPEG files whose sampling factors do not divide each other";
    case JERR_COMPONENT_COUNT:
        return "JPEG files of more than four channels";
    case JERR_NO_IMAGE:
        return "JPEG files of tables alone";
    case JERR_NO_QUANT_TABLE:
        return "JPEG files without their quantisation tables";
#ifndef D_ARITH_CODING_SUPPORTED
    case JERR_ARITH_NOTIMPL:
        return "with this libjpeg, arithmetic JPEG files";
#endif
    default:
        return NULL;
    }
}

static void describe(j_common_ptr jpeg, gf_error *err)
{
    char text[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, text);
    const char *kind = jpeg->is_decompressor ? unsupported_kind(jpeg) : NULL;
    if (kind) {
        gf_error_set(err, "%s cannot be read", kind);
        return;
    }
    switch (jpeg->err->msg_code) {
    case JERR_BAD_PRECISION:
        gf_error_set(err, "%d-bit JPEG files cannot be read", jpeg->err->msg_parm.i[0]);
        break;
    case JERR_IMAGE_TOO_BIG:
        (void)gf_fail_jpeg_side(err);
        break;
    case JERR_OUT_OF_MEMORY:
        gf_error_no_memory_in(err, "libjpeg");
        break;
    default:
        gf_error_set(err, "%s: %s", jpeg->is_decompressor ? "damaged JPEG" : "libjpeg", text);
    }
}

static void on_error(j_common_ptr jpeg)
{
    gf_jpeg_errors *errors = (gf_jpeg_errors *)jpeg->err;
    describe(jpeg, errors->err);
    longjmp(errors->escape, 1);
}

/* Whether the pixels are still the ones that were encoded. */
static bool is_harmless(j_common_ptr jpeg)
{
    switch (jpeg->err->msg_code) {
    case JWRN_ADOBE_XFORM:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL:
        return true;
    case JWRN_EXTRANEOUS_DATA: /* padding among the headers; after a scan, see scan_log.h */
        return ((j_decompress_ptr)jpeg)->input_scan_number == 0;
    default:
        return false;
    }
}

static void on_message(j_common_ptr jpeg, int level)
{
    if (level < 0 && !is_harmless(jpeg))
        on_error(jpeg);
}

struct jpeg_error_mgr *gf_jpeg_errors_init(gf_jpeg_errors *errors, gf_error *err)
{
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = on_error;
    errors->manager.emit_message = on_message;
    errors->err = err;
    return &errors->manager;
}
