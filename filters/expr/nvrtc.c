/* NVIDIA's run-time compiler. It is large and few jobs need it, so it is loaded on demand. */
#include <dlfcn.h>
#include <stdio.h>

#include "filters/expr/compile.h"

/* The part of nvrtc.h that is used. Each returns 0 on success. */
typedef struct nvrtc {
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*compile)(void *program, int option_count, const char *const *options);
    int (*log_size)(void *program, size_t *size);
    int (*log)(void *program, void *text);
    int (*code_size)(void *program, size_t *size);
    int (*code)(void *program, void *cubin);
    int (*destroy)(void **program);
} nvrtc;

static void *open_library(int cuda_major)
{
    char name[32];
    snprintf(name, sizeof name, "libnvrtc.so.%d", cuda_major);
    return dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
}

static bool find_functions(void *library, nvrtc *api)
{
    return (api->create = dlsym(library, "nvrtcCreateProgram")) &&
           (api->compile = dlsym(library, "nvrtcCompileProgram")) &&
           (api->log_size = dlsym(library, "nvrtcGetProgramLogSize")) &&
           (api->log = dlsym(library, "nvrtcGetProgramLog")) &&
           (api->code_size = dlsym(library, "nvrtcGetCUBINSize")) &&
           (api->code = dlsym(library, "nvrtcGetCUBIN")) &&
           (api->destroy = dlsym(library, "nvrtcDestroyProgram"));
}

static bool build(const nvrtc *api, void *program, const char *const *options, gf_buffer *code,
                  gf_error *err)
{
    int count = 0;
    while (options[count])
        count++;
    const bool compiled = api->compile(program, count, options) == 0;

    size_t size = 0;
    code->size = 0;
    if ((compiled ? api->code_size : api->log_size)(program, &size) != 0 || size == 0 ||
        !gf_buffer_reserve(code, size, err) ||
        (compiled ? api->code : api->log)(program, code->data) != 0)
        return gf_fail(err, "NVRTC gave no result");
    code->size = size;
    return compiled || gf_fail(err, "NVRTC failed: %s", (const char *)code->data);
}

bool gf_nvrtc_compile(int cuda_major, const char *source, const char *const *options,
                      gf_buffer *code, gf_error *err)
{
    void *library = open_library(cuda_major), *program = NULL;
    if (!library)
        return gf_fail(err, "NVRTC was not found");
    nvrtc api;
    bool ok = find_functions(library, &api) &&
              api.create(&program, source, "formula.cu", 0, NULL, NULL) == 0;
    if (ok) {
        ok = build(&api, program, options, code, err);
        api.destroy(&program);
    } else {
        gf_error_set(err, "NVRTC did not start");
    }
    dlclose(library);
    return ok;
}
