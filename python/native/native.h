/*
 * The extension module: gpufilter.h's functions on plain numbers, and DLPack's capsules. It trusts
 * the addresses that it is given. The package around it does all that knows of arrays, and
 * _native.pyi has the signatures.
 */
#ifndef GF_PYTHON_NATIVE_H
#define GF_PYTHON_NATIVE_H

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdlib.h>
#include <string.h>

#include "include/gpufilter.h"

typedef PyObject *native_function(PyObject *module, PyObject *args);

native_function native_context, native_chain, native_run, native_load, native_save, native_compare;
native_function native_describe, native_enqueue, native_load_tensor;
native_function native_import_dlpack, native_export_dlpack;

/* Converters for PyArg_ParseTuple's "O&". None is a NULL chain. */
int to_context(PyObject *capsule, void *context);
int to_chain(PyObject *capsule, void *chain);

/* A call into the library, during which other Python threads run. */
typedef struct library_call {
    gf_failure why;
    PyThreadState *thread;
    double next_check;          /* for signals */
    const char *stop;           /* instead: another thread sets it to give up */
    void *cuda_context;         /* the caller's current one */
    struct library_call *outer; /* a signal's handler may call too */
} library_call;

/* From now on, calls leave the thread's current CUDA context as they found it. */
void watch_cuda_context(void);

void begin_call(library_call *call, const char *stop);

/* False if it raises: what a signal's handler raised, or else the failure unless `ok`. */
bool end_call(library_call *call, bool ok);

PyObject *message_of(const gf_failure *why);

/*
 * An object that releases the library's allocation when it goes, or None if there is no such thing.
 * If an exception is or gets raised, the allocation is released at once.
 */
PyObject *own_image(const gf_image *image);
PyObject *own_tensor(const gf_tensor *tensor);

#endif
