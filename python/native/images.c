/* Running, loading, saving and comparing single images. */
#include "python/native/native.h"

static int to_image(PyObject *fields, void *to)
{
    gf_image *image = to;
    unsigned long long address = 0;
    *image = (gf_image){.size = sizeof *image};
    const int ok = fields == Py_None ||
                   PyArg_ParseTuple(fields, "Kniiiii", &address, &image->stride, &image->width,
                                    &image->height, &image->layout, &image->depth, &image->memory);
    image->data = (void *)(uintptr_t)address;
    return ok;
}

static PyObject *from_image(const gf_image *image)
{
    return Py_BuildValue("Kniiiii", (unsigned long long)(uintptr_t)image->data,
                         (Py_ssize_t)image->stride, image->width, image->height, image->layout,
                         image->depth, image->memory);
}

/* Ends a call that has an output. */
static PyObject *end_with_image(library_call *call, bool ok, const gf_image *out)
{
    end_call(call, ok);
    PyObject *owner = own_image(out);
    return owner ? Py_BuildValue("NN", owner, from_image(out)) : NULL;
}

PyObject *native_run(PyObject *module, PyObject *args)
{
    (void)module;
    gf_chain *chain;
    gf_image in, out;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_chain, &chain, to_image, &in, to_image, &out))
        return NULL;
    library_call call;
    begin_call(&call, NULL);
    return end_with_image(&call, gf_chain_run(chain, in.layout ? &in : NULL, &out, &call.why),
                          &out);
}

PyObject *native_describe(PyObject *module, PyObject *args)
{
    (void)module;
    gf_chain *chain;
    gf_image in, out = {.size = sizeof out};
    if (!PyArg_ParseTuple(args, "O&O&", to_chain, &chain, to_image, &in))
        return NULL;
    library_call call;
    begin_call(&call, NULL);
    return end_call(&call, gf_chain_describe(chain, &in, &out, &call.why)) ? from_image(&out)
                                                                           : NULL;
}

static int to_address(PyObject *number, void *address)
{
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

PyObject *native_enqueue(PyObject *module, PyObject *args)
{
    (void)module;
    gf_chain *chain;
    gf_image in, out;
    if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&", to_chain, &chain, to_image, &in, to_address,
                          &in.data, to_image, &out, to_address, &out.data, to_address, &in.stream))
        return NULL;
    out.stream = in.stream;
    library_call call;
    begin_call(&call, NULL);
    return end_call(&call, gf_chain_enqueue(chain, &in, &out, &call.why)) ? Py_NewRef(Py_None)
                                                                          : NULL;
}

PyObject *native_load(PyObject *module, PyObject *args)
{
    (void)module;
    gf_context *context;
    Py_buffer source;
    int is_path;
    gf_image out;
    gf_load_options options = {.size = sizeof options};
    if (!PyArg_ParseTuple(args, "O&y*pO&ippO&", to_context, &context, &source, &is_path, to_image,
                          &out, &options.frame, &options.no_orient, &options.stored_colors,
                          to_chain, &options.chain))
        return NULL;
    library_call call;
    begin_call(&call, NULL);
    const bool ok =
        is_path ? gf_image_load(context, source.buf, &out, &options, &call.why)
                : gf_image_decode(context, source.buf, source.len, &out, &options, &call.why);
    PyObject *result = end_with_image(&call, ok, &out);
    PyBuffer_Release(&source);
    return result;
}

/* NULL for None. The text lives as long as the object. */
static int to_path(PyObject *bytes, void *path)
{
    *(char **)path = NULL;
    return bytes == Py_None || PyBytes_AsStringAndSize(bytes, path, NULL) == 0;
}

PyObject *native_save(PyObject *module, PyObject *args)
{
    (void)module;
    gf_context *context;
    const char *path;
    gf_image image;
    gf_save_options options = {.size = sizeof options};
    if (!PyArg_ParseTuple(args, "O&O&O&ziiip", to_context, &context, to_path, &path, to_image,
                          &image, &options.format, &options.quality, &options.subsampling,
                          &options.compression, &options.lossless))
        return NULL;
    gf_bytes file = {0};
    library_call call;
    begin_call(&call, NULL);
    const bool ok = path ? gf_image_save(context, path, &image, &options, &call.why)
                         : gf_image_encode(context, &image, &options, &file, &call.why);
    PyObject *bytes =
        end_call(&call, ok) ? PyBytes_FromStringAndSize(file.data, (Py_ssize_t)file.count) : NULL;
    gf_bytes_release(&file);
    return bytes;
}

static PyObject *list_regions(const gf_difference *found)
{
    PyObject *regions = PyList_New(found->region_count);
    for (int i = 0; regions && i < found->region_count; i++) {
        PyObject *region = Py_BuildValue("iiii", found->regions[i].x, found->regions[i].y,
                                         found->regions[i].width, found->regions[i].height);
        if (!region || PyList_SetItem(regions, i, region) != 0)
            Py_CLEAR(regions);
    }
    return regions;
}

PyObject *native_compare(PyObject *module, PyObject *args)
{
    (void)module;
    gf_context *context;
    const char *paths[2];
    gf_image images[2];
    gf_diff_options options = {.size = sizeof options};
    if (!PyArg_ParseTuple(args, "O&(O&O&)(O&O&)yO&", to_context, &context, to_path, &paths[0],
                          to_path, &paths[1], to_image, &images[0], to_image, &images[1],
                          &options.rules, to_path, &options.picture))
        return NULL;
    gf_difference found = {.size = sizeof found};
    library_call call;
    begin_call(&call, NULL);
    const bool ok =
        paths[0] ? gf_file_compare(context, paths[0], paths[1], &options, &found, &call.why)
                 : gf_image_compare(context, &images[0], &images[1], &options, &found, &call.why);
    if (!end_call(&call, ok))
        return NULL;
    return Py_BuildValue("NLLdddN", PyBool_FromLong(found.same), (long long)found.compared_pixels,
                         (long long)found.diff_pixels, found.max_delta, found.psnr, found.ssim,
                         list_regions(&found));
}
