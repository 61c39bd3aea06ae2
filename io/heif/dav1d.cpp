#include "io/heif/dav1d.h"

#include <algorithm>
#include <cstring>

#include <dlfcn.h>

#include "io/library.h"

static thread_local int wanted_threads;

void gf_set_dav1d_threads(int threads)
{
    wanted_threads = threads;
}

#if __has_include(<dav1d/dav1d.h>)
#include <dav1d/dav1d.h>

#if DAV1D_API_VERSION_MAJOR >= 6
extern "C" __attribute__((visibility("default"))) void dav1d_default_settings(Dav1dSettings *s)
{
    void *real = dlsym(RTLD_NEXT, "dav1d_default_settings");
    reinterpret_cast<void (*)(Dav1dSettings *)>(real)(s);
    Dl_info library;
    if (!dladdr(real, &library) ||
        !std::strstr(library.dli_fname, "libdav1d.so." GF_NAME_OF(DAV1D_API_VERSION_MAJOR)))
        return; /* its settings may be laid out otherwise */
    s->logger.callback = nullptr;
    s->n_threads = std::min(wanted_threads, DAV1D_MAX_THREADS);
    s->max_frame_delay = 1;
}
#endif
#endif
