#include "io/colour/cms.h"

bool gf_cms_load(gf_cms *cms, gf_error *err)
{
    static const char *const symbols[] = {GF_CMS(GF_SYMBOL_NAME) NULL};
    static const gf_library library = {"Little CMS", "liblcms2.so.2", symbols};
    return gf_library_load(&library, cms, err);
}
