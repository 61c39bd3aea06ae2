/* Takes and gives the capsules of DLPack's Python protocol, with a version or without. */
#include "python/native/native.h"

/* The binary interface of DLPack 1.x. */
typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id, ndim;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* in elements; no strides means row-major */
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_managed {
    dl_tensor tensor;
    void *manager;
    void (*deleter)(struct dl_managed *self);
} dl_managed;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

enum { DL_MAJOR = 1, DL_READ_ONLY = 1, DL_IS_COPY = 2, MOST_DIMENSIONS = 4 };

static const char PLAIN[] = "dltensor", VERSIONED[] = "dltensor_versioned";

/* A consumer renames the capsule, and then owes the call of its deleter. */
static void destroy_capsule(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, VERSIONED)) {
        dl_versioned *managed = PyCapsule_GetPointer(capsule, VERSIONED);
        managed->deleter(managed);
    } else if (PyCapsule_IsValid(capsule, PLAIN)) {
        dl_managed *managed = PyCapsule_GetPointer(capsule, PLAIN);
        managed->deleter(managed);
    }
}

static PyObject *tuple_of(const int64_t *numbers, int count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* The capsule is not consumed, so it keeps the memory alive, and its own destructor lets that go.
 */
PyObject *native_import_dlpack(PyObject *module, PyObject *args)
{
    (void)module;
    PyObject *capsule;
    if (!PyArg_ParseTuple(args, "O", &capsule))
        return NULL;
    const dl_versioned *versioned =
        PyCapsule_IsValid(capsule, VERSIONED) ? PyCapsule_GetPointer(capsule, VERSIONED) : NULL;
    if (versioned && versioned->major != DL_MAJOR)
        return PyErr_Format(PyExc_BufferError, "DLPack %u is not supported", versioned->major);
    const dl_tensor *t = versioned ? &versioned->tensor : PyCapsule_GetPointer(capsule, PLAIN);
    if (!t)
        return NULL;
    const bool writable = !versioned || !(versioned->flags & (DL_READ_ONLY | DL_IS_COPY));
    return Py_BuildValue(
        "K(ii)(iii)NNN", (unsigned long long)(uintptr_t)t->data + t->byte_offset, t->device_type,
        t->device_id, t->type_code, t->bits, t->lanes, tuple_of(t->shape, t->ndim),
        t->strides ? tuple_of(t->strides, t->ndim) : Py_NewRef(Py_None), PyBool_FromLong(writable));
}

/* Only one of the two forms is handed out. */
typedef struct exported {
    dl_managed plain;
    dl_versioned versioned;
    PyObject *owner;
    int64_t shape[MOST_DIMENSIONS], strides[MOST_DIMENSIONS];
} exported;

/* On any thread, and perhaps after Python has ended. */
static void release_exported(exported *e)
{
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(e->owner);
        PyGILState_Release(state);
    }
    free(e);
}

static void delete_plain(dl_managed *self)
{
    release_exported(self->manager);
}

static void delete_versioned(dl_versioned *self)
{
    release_exported(self->manager);
}

PyObject *native_export_dlpack(PyObject *module, PyObject *args)
{
    (void)module;
    PyObject *owner;
    unsigned long long address;
    long long sides[MOST_DIMENSIONS] = {0};
    int versioned;
    dl_tensor t = {.lanes = 1};
    if (!PyArg_ParseTuple(args, "OK(ii)(bb)pLL|LL", &owner, &address, &t.device_type, &t.device_id,
                          &t.type_code, &t.bits, &versioned, &sides[0], &sides[1], &sides[2],
                          &sides[3]))
        return NULL;
    exported *e = malloc(sizeof *e);
    if (!e)
        return PyErr_NoMemory();
    t.data = (void *)(uintptr_t)address;
    t.ndim = sides[3] ? 4 : sides[2] ? 3 : 2;
    t.shape = e->shape;
    t.strides = e->strides;
    *e = (exported){{t, e, delete_plain}, {DL_MAJOR, 0, e, delete_versioned, 0, t}, .owner = owner};
    for (int64_t i = t.ndim - 1, stride = 1; i >= 0; stride *= sides[i--]) {
        e->shape[i] = sides[i];
        e->strides[i] = stride;
    }
    PyObject *capsule = versioned ? PyCapsule_New(&e->versioned, VERSIONED, destroy_capsule)
                                  : PyCapsule_New(&e->plain, PLAIN, destroy_capsule);
    if (capsule)
        Py_INCREF(owner);
    else
        free(e);
    return capsule;
}
