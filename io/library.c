#include "io/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The directory of the program or the shared library that holds this code. */
static bool find_home(char home[PATH_MAX])
{
    static const char landmark;
    struct link_map *object;
    if (dladdr1(&landmark, &(Dl_info){0}, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0])
        return dlinfo(object, RTLD_DI_ORIGIN, home) == 0;
    char *slash = readlink("/proc/self/exe", home, PATH_MAX - 1) > 0 ? strrchr(home, '/') : NULL;
    if (slash)
        *slash = '\0';
    return slash != NULL;
}

static bool find_near_home(const char *file, char *path, size_t size)
{
    /* As built, from the installed library, and from the installed program. */
    static const char *const places[] = {"", "/gpufilter", "/" GF_LIB_FROM_BIN "/gpufilter"};
    char home[PATH_MAX] = "";
    if (!find_home(home))
        return false;
    for (int i = 0; i < GF_COUNT(places); i++) {
        snprintf(path, size, "%s%s/%s", home, places[i], file);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

bool gf_library_load(const gf_library *library, void *pointers, gf_error *err)
{
    char path[PATH_MAX + NAME_MAX];
    const bool near = find_near_home(library->file, path, sizeof path);
    void *object = dlopen(near ? path : library->file, RTLD_LAZY | RTLD_LOCAL);
    if (!object && !near)
        return gf_fail(err, "this needs %s, beside the program or installed: %s", library->title,
                       dlerror());
    for (int i = 0; library->symbols[i]; i++) {
        void *address = object ? dlsym(object, library->symbols[i]) : NULL;
        if (!address)
            return gf_fail(err, "%s did not load: %s", library->title, dlerror());
        memcpy((void **)pointers + i, &address, sizeof address);
    }
    return true;
}

const void *gf_module_load(const char *title, const char *file, const char *symbol, gf_error *err)
{
    const gf_library library = {title, file, (const char *const[]){symbol, NULL}};
    const void *table = NULL;
    return gf_library_load(&library, &table, err) ? table : NULL;
}
