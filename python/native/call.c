/* What happens around every call: the GIL, signals, CUDA's current context, and exceptions. */
#include "python/native/native.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const double SECONDS_BETWEEN_CHECKS = 0.02;

static _Thread_local library_call *current_call;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Any of the library's threads asks this, but only the main thread runs signals' handlers. */
static bool is_interrupted(void *arg)
{
    library_call *call = arg;
    if (call->stop)
        return __atomic_load_n(call->stop, __ATOMIC_RELAXED);
    if (call != current_call || now() < call->next_check)
        return false;
    bool raised = false;
    if (syscall(SYS_gettid) == getpid()) {
        PyEval_RestoreThread(call->thread);
        raised = PyErr_CheckSignals() != 0;
        call->thread = PyEval_SaveThread();
    }
    call->next_check = now() + SECONDS_BETWEEN_CHECKS;
    return raised;
}

/* The library may select another GPU for the thread, which PyTorch and CuPy would then use too. */
static struct {
    int (*get)(void **context);
    int (*set)(void *context);
} cuda;

void watch_cuda_context(void)
{
    void *driver = cuda.get ? NULL : dlopen("libcuda.so.1", RTLD_LAZY);
    if (driver && (*(void **)&cuda.set = dlsym(driver, "cuCtxSetCurrent")))
        *(void **)&cuda.get = dlsym(driver, "cuCtxGetCurrent");
}

void begin_call(library_call *call, const char *stop)
{
    call->stop = stop;
    call->next_check = now() + SECONDS_BETWEEN_CHECKS;
    call->outer = current_call;
    if (!cuda.get || cuda.get(&call->cuda_context) != 0)
        call->cuda_context = NULL;
    current_call = call;
    gf_set_interrupt(is_interrupted, call);
    call->thread = PyEval_SaveThread();
}

PyObject *message_of(const gf_failure *why)
{
    return PyUnicode_DecodeUTF8(why->message, (Py_ssize_t)strlen(why->message), "backslashreplace");
}

static void raise_failure(const gf_failure *why)
{
    PyObject *errors = PyImport_ImportModule("gpufilter._errors");
    if (errors)
        Py_XDECREF(PyObject_CallMethod(errors, "fail", "Ni", message_of(why), why->code));
    Py_XDECREF(errors);
}

bool end_call(library_call *call, bool ok)
{
    if (call->cuda_context)
        cuda.set(call->cuda_context);
    PyEval_RestoreThread(call->thread);
    current_call = call->outer;
    gf_set_interrupt(current_call ? is_interrupted : NULL, current_call);
    if (!ok && !PyErr_Occurred())
        raise_failure(&call->why);
    return !PyErr_Occurred();
}
