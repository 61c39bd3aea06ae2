/* io/library.h where nothing can be loaded: a library is linked in, or else absent. */
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include "io/colour/cms.h"
#include "workflows/regress/json.h"

#define LINKED(name) {#name, (void *)(name)},

static const struct {
    const char *name;
    void *address;
} linked[] = {GF_CMS(LINKED) GF_CJSON(LINKED)};

static void *find_symbol(const char *name)
{
    for (int i = 0; i < GF_COUNT(linked); i++)
        if (strcmp(linked[i].name, name) == 0)
            return linked[i].address;
    return NULL;
}

bool gf_library_load(const gf_library *library, void *pointers, gf_error *err)
{
    for (int i = 0; library->symbols[i]; i++) {
        void *address = find_symbol(library->symbols[i]);
        if (!address)
            return gf_fail(err, "this needs %s, which the WebAssembly build lacks", library->title);
        memcpy((void **)pointers + i, &address, sizeof address);
    }
    return true;
}

/* Without its assembly, ISA-L's checksums are slower than zlib's. */

uint32_t crc32_gzip_refl(uint32_t init_crc, const unsigned char *buf, uint64_t len)
{
    return len ? crc32(init_crc, buf, len) : init_crc;
}

uint32_t isal_adler32(uint32_t init, const unsigned char *buf, uint64_t len)
{
    return len ? adler32(init, buf, len) : init;
}
