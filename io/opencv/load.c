#include "io/opencv/load.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MODULE_FILE "gpufilter-opencv.so"
#define QUOTE_(word) #word
#define QUOTE(word) QUOTE_(word)

static bool find_module(char *path, size_t size)
{
    static const char *const places[] = {"", "/../lib/gpufilter"};
    char program[PATH_MAX] = "";
    char *slash =
        readlink("/proc/self/exe", program, sizeof program - 1) > 0 ? strrchr(program, '/') : NULL;
    if (!slash)
        return false;
    *slash = '\0';
    for (int i = 0; i < GF_COUNT(places); i++) {
        snprintf(path, size, "%s%s/" MODULE_FILE, program, places[i]);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

const gf_opencv_module *gf_opencv_load(gf_error *err)
{
    char path[PATH_MAX + 64];
    if (!find_module(path, sizeof path)) {
        gf_error_set(err, "this needs the OpenCV module, but " MODULE_FILE
                          " is neither beside the program nor in ../lib/gpufilter");
        return NULL;
    }
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const gf_opencv_module *module = library ? dlsym(library, QUOTE(GF_OPENCV_SYMBOL)) : NULL;
    if (!module)
        gf_error_set(err, "the OpenCV module did not load: %s", dlerror());
    return module;
}
