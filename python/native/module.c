#include "python/native/native.h"

PyMODINIT_FUNC PyInit__native(void);

#define METHOD(name)                                                                               \
    {                                                                                              \
#name, native_##name, METH_VARARGS, NULL                                                   \
    }

static PyMethodDef methods[] = {
    METHOD(context),     METHOD(chain),         METHOD(run),           METHOD(describe),
    METHOD(enqueue),     METHOD(load),          METHOD(save),          METHOD(compare),
    METHOD(load_tensor), METHOD(import_dlpack), METHOD(export_dlpack), {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "gpufilter._native", .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", gf_version()) != 0)
        Py_CLEAR(module);
    return module;
}
