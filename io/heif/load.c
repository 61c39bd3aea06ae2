#include "io/heif/module.h"
#include "io/library.h"

static const gf_heif_module *load(gf_error *err)
{
    return gf_module_load("the libheif module", "gpufilter-heif.so", GF_NAME_OF(GF_HEIF_SYMBOL),
                          err);
}

static const gf_heif_module *lacks(const char *codec, const char *plugin, gf_error *err)
{
    gf_error_set(err, "libheif has no %s; install the package libheif-plugin-%s", codec, plugin);
    return NULL;
}

const gf_heif_module *gf_heif_load_decoder(gf_heif_codec codec, gf_error *err)
{
    const gf_heif_module *module = load(err);
    if (!module || module->decodes(codec))
        return module;
    return codec == GF_HEVC ? lacks("HEVC decoder", "libde265", err)
                            : lacks("AV1 decoder", "dav1d", err);
}

const gf_heif_module *gf_heif_load_encoder(gf_error *err)
{
    const gf_heif_module *module = load(err);
    return !module || module->encodes_av1() ? module : lacks("AV1 encoder from AOM", "aomenc", err);
}
