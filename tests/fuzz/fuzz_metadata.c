/* EXIF, XMP and IPTC without a picture around them, so that many more are tried. */
#include "core/hash.h"
#include "io/metadata/gain_map.h"
#include "io/metadata/iptc.h"
#include "io/metadata/xmp.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/file_rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gf_error err = {0};
    gf_file_info info = {.shape = {1, 1, GF_RGB, GF_U8}};
    gf_metadata *m = &info.metadata;
    const int first = size > 0 ? data[0] : 0;
    const bool taken =
        first == '8' ? gf_iptc_add(m, data, size, &err)
                     : gf_metadata_append(first == '<' ? &m->xmp : &m->exif, data, size, &err);
    gf_metadata_tidy(m, 3);
    require(taken && check_metadata(&info, gf_hash(data, size) | 1, &err), &err);
    gf_buffer description = {0};
    require(gf_gain_map_xmp(&description, m->xmp.size ? &m->xmp : &gf_blank_xmp, GF_KEEP_SAFE,
                            &m->exif, &(double){0}, &err) &&
                gf_announce_gain_map(&m->xmp, size, &err),
            &err);
    gf_buffer_free(&description);
    gf_metadata_free(m);
    return 0;
}
