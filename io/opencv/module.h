/*
 * OpenCV takes longer to load than most jobs take to run, so it sits behind this table in a shared
 * object of its own. Nothing is thrown through it.
 */
#ifndef GF_IO_OPENCV_MODULE_H
#define GF_IO_OPENCV_MODULE_H

#include "core/image.h"
#include "io/writer.h"

GF_BEGIN_C

/* Pixels or a file's bytes, in memory that OpenCV owns. */
typedef struct gf_opencv_result {
    void *owner;
    gf_view image;
    const uint8_t *bytes;
    size_t size;
} gf_opencv_result;

typedef struct gf_opencv_module {
    bool (*decode)(const uint8_t *file, size_t size, gf_opencv_result *result, gf_error *err);
    bool (*encode)(const gf_view *image, const char *format, const gf_write_options *options,
                   gf_opencv_result *result, gf_error *err);
    void (*release)(gf_opencv_result *result);
} gf_opencv_module;

/* The module's one symbol. The number changes with any of the structures above. */
#define GF_OPENCV_SYMBOL gf_opencv_module_2

GF_END_C

#endif
