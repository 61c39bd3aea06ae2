#include "io/opencv/load.h"

#include "io/library.h"

#define NAME_OF(symbol) GF_SYMBOL_NAME(symbol)

const gf_opencv_module *gf_opencv_load(gf_error *err)
{
    static const char *const symbols[] = {NAME_OF(GF_OPENCV_SYMBOL) NULL};
    static const gf_library library = {"the OpenCV module", "gpufilter-opencv.so", symbols};
    const gf_opencv_module *module;
    return gf_library_load(&library, &module, err) ? module : NULL;
}
