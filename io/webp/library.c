#include "io/webp/library.h"

bool gf_libwebp_load(gf_libwebp *lib, bool writing, gf_error *err)
{
    static const char *const codec_symbols[] = {GF_WEBP_CODEC(GF_SYMBOL_NAME) NULL};
    static const char *const demux_symbols[] = {GF_WEBP_DEMUX(GF_SYMBOL_NAME) NULL};
    static const char *const mux_symbols[] = {GF_WEBP_MUX(GF_SYMBOL_NAME) NULL};
    static const gf_library codec = {"libwebp", "libwebp.so.7", codec_symbols};
    static const gf_library demux = {"libwebpdemux", "libwebpdemux.so.2", demux_symbols};
    static const gf_library mux = {"libwebpmux", "libwebpmux.so.3", mux_symbols};
    return gf_library_load(&codec, &lib->codec, err) &&
           (writing ? gf_library_load(&mux, &lib->mux, err)
                    : gf_library_load(&demux, &lib->demux, err));
}
