#include "io/exr/module.h"
#include "io/library.h"

const gf_exr_module *gf_exr_load(gf_error *err)
{
    return gf_module_load("the OpenEXR module", "gpufilter-openexr.so", GF_NAME_OF(GF_EXR_SYMBOL),
                          err);
}
