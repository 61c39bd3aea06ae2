#include "io/opencv/load.h"

#include "io/library.h"

const gf_opencv_module *gf_opencv_load(gf_error *err)
{
    return gf_module_load("the OpenCV module", "gpufilter-opencv.so", GF_NAME_OF(GF_OPENCV_SYMBOL),
                          err);
}
