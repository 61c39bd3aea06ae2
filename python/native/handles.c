/* Capsules for the library's contexts, chains and allocations. */
#include "python/native/native.h"

static const char CONTEXT[] = "gpufilter.context", CHAIN[] = "gpufilter.chain";

int to_context(PyObject *capsule, void *context)
{
    return (*(void **)context = PyCapsule_GetPointer(capsule, CONTEXT)) != NULL;
}

int to_chain(PyObject *capsule, void *chain)
{
    *(void **)chain = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, CHAIN);
    return !PyErr_Occurred();
}

/* It is never destroyed, since arrays that other libraries hold may need it to the very end. */
PyObject *native_context(PyObject *module, PyObject *args)
{
    (void)module;
    gf_context_options options = {.size = sizeof options};
    long long max_pixels;
    if (!PyArg_ParseTuple(args, "siL", &options.device, &options.threads, &max_pixels))
        return NULL;
    options.max_pixels = max_pixels;
    if (strncmp(options.device, "cuda", 4) == 0)
        watch_cuda_context();
    library_call call;
    begin_call(&call, NULL);
    gf_context *context = gf_context_create(&options, &call.why);
    PyObject *capsule = end_call(&call, context) ? PyCapsule_New(context, CONTEXT, NULL) : NULL;
    if (!capsule)
        gf_context_destroy(context);
    return capsule;
}

/* It may wait for the GPU. */
static void destroy_chain(PyObject *capsule)
{
    gf_chain *chain = PyCapsule_GetPointer(capsule, CHAIN);
    library_call call;
    begin_call(&call, NULL);
    gf_chain_destroy(chain);
    end_call(&call, true);
}

PyObject *native_chain(PyObject *module, PyObject *args)
{
    (void)module;
    gf_context *context;
    const char *text;
    if (!PyArg_ParseTuple(args, "O&y", to_context, &context, &text))
        return NULL;
    library_call call;
    begin_call(&call, NULL);
    gf_chain *chain = gf_chain_create(context, text, &call.why);
    PyObject *capsule = end_call(&call, chain) ? PyCapsule_New(chain, CHAIN, destroy_chain) : NULL;
    if (!capsule)
        gf_chain_destroy(chain);
    return capsule;
}

typedef struct allocation {
    gf_image image;
    gf_tensor tensor;
} allocation;

/* Freeing CUDA memory waits for the GPU, and other threads need not. */
static void release(allocation *memory)
{
    library_call call;
    begin_call(&call, NULL);
    gf_image_release(&memory->image);
    gf_tensor_release(&memory->tensor);
    end_call(&call, true);
}

static void destroy_allocation(PyObject *capsule)
{
    allocation *memory = PyCapsule_GetPointer(capsule, NULL);
    release(memory);
    PyMem_Free(memory);
}

static PyObject *own(allocation memory)
{
    if (!PyErr_Occurred() && !memory.image.allocation && !memory.tensor.allocation)
        return Py_NewRef(Py_None);
    allocation *copy = PyErr_Occurred() ? NULL : PyMem_Malloc(sizeof *copy);
    PyObject *capsule = copy ? PyCapsule_New(copy, NULL, destroy_allocation) : NULL;
    if (capsule) {
        *copy = memory;
        return capsule;
    }
    release(&memory);
    PyMem_Free(copy);
    return PyErr_Occurred() ? NULL : PyErr_NoMemory();
}

PyObject *own_image(const gf_image *image)
{
    return own((allocation){.image = *image, .tensor.size = sizeof(gf_tensor)});
}

PyObject *own_tensor(const gf_tensor *tensor)
{
    return own((allocation){.image.size = sizeof(gf_image), .tensor = *tensor});
}
