#include "io/jpeg/errors.h"

#include <jerror.h>

#include "io/failure.h"

static void describe(j_common_ptr jpeg, gf_error *err)
{
    char text[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, text);
    switch (jpeg->err->msg_code) {
    case JERR_BAD_PRECISION:
        gf_error_set(err, "%d-bit JPEG files cannot be read", jpeg->err->msg_parm.i[0]);
        break;
    case JERR_SOF_UNSUPPORTED:
        gf_error_set(err, "lossless and hierarchical JPEG files cannot be read");
        break;
    case JERR_IMAGE_TOO_BIG:
        gf_error_set(err, "JPEG files with a side over %ld cannot be read", JPEG_MAX_DIMENSION);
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
    case JWRN_EXTRANEOUS_DATA: /* padding among the headers; after a scan, it lost its way */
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
