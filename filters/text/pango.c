#include "filters/text/pango.h"

#include <dlfcn.h>
#include <pthread.h>

static gf_pango pango;
static gf_error failure;

static bool find_functions(void *library)
{
#define FIND(result, name, ...) &&(pango.name = dlsym(library, #name))
    return library GF_PANGO_FUNCTIONS(FIND);
#undef FIND
}

/* Without any, Pango prints warnings of its own and draws boxes. */
static bool has_fonts(void)
{
    enum { ALIASES = 4 }; /* sans, serif, monospace and system-ui are always listed */
    void **families;
    int count;
    pango.pango_font_map_list_families(pango.pango_cairo_font_map_get_default(), &families, &count);
    pango.g_free(families);
    return count > ALIASES;
}

static void load(void)
{
    if (!find_functions(dlopen("libpangocairo-1.0.so.0", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE)))
        gf_error_set(&failure, "this needs Pango (Debian's libpangocairo-1.0-0): %s", dlerror());
    else if (!has_fonts())
        gf_error_set(&failure,
                     "this needs a font, and none is installed (Debian has fonts-dejavu-core)");
}

const gf_pango *gf_pango_load(gf_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (failure.text[0])
        *err = failure;
    return failure.text[0] ? NULL : &pango;
}

/* Fontconfig keeps offsets in place of pointers, so LeakSanitizer takes its caches for leaks. */
#ifdef __has_feature
#if __has_feature(address_sanitizer)
const char *__lsan_default_suppressions(void);
const char *__lsan_default_options(void);

const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig\n";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#endif
#endif
