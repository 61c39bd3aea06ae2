#ifndef GF_IO_OPENCV_LOAD_H
#define GF_IO_OPENCV_LOAD_H

#include "io/opencv/module.h"

/* Loads the module from beside the program, or from ../lib/gpufilter. It stays loaded. */
const gf_opencv_module *gf_opencv_load(gf_error *err);

#endif
