/* Finds the OpenCV module, for its decoder and its encoder. */
#ifndef GF_IO_OPENCV_LOAD_H
#define GF_IO_OPENCV_LOAD_H

#include "io/opencv/module.h"

/* The module stays loaded. */
const gf_opencv_module *gf_opencv_load(gf_error *err);

#endif
