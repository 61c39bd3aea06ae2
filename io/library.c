#include "io/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool find_near_program(const char *file, char *path, size_t size)
{
    static const char *const places[] = {"", "/../lib/gpufilter"};
    char program[PATH_MAX] = "";
    char *slash =
        readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? strrchr(program, '/') : NULL;
    if (!slash)
        return false;
    *slash = '\0';
    for (int i = 0; i < GF_COUNT(places); i++) {
        snprintf(path, size, "%s%s/%s", program, places[i], file);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

bool gf_library_load(const gf_library *library, void *pointers, gf_error *err)
{
    char path[PATH_MAX + NAME_MAX];
    const bool near = find_near_program(library->file, path, sizeof path);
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
