/* Loading many files into one tensor. */
#include "python/native/native.h"

/* The columns of a table of int64 that has a row for each file. The box is also a result. */
enum { TOP, LEFT, HEIGHT, WIDTH, FLIP, SEED, COLUMNS };

typedef struct batch {
    Py_ssize_t count, held;
    gf_tensor_item *items;
    Py_buffer *files; /* the first `held` */
} batch;

static int to_options(PyObject *fields, void *to)
{
    gf_tensor_options *o = to;
    *o = (gf_tensor_options){.size = sizeof *o};
    return PyArg_ParseTuple(fields, "(dd)(dd)i(ii)(ii)ps(ffff)(ffff)", &o->box_scale[0],
                            &o->box_scale[1], &o->box_ratio[0], &o->box_ratio[1], &o->shorter_side,
                            &o->height, &o->width, &o->crop_height, &o->crop_width, &o->no_orient,
                            &o->filter, &o->mean[0], &o->mean[1], &o->mean[2], &o->mean[3],
                            &o->deviation[0], &o->deviation[1], &o->deviation[2], &o->deviation[3]);
}

static int to_tensor(PyObject *fields, void *to)
{
    gf_tensor *t = to;
    unsigned long long address = 0;
    *t = (gf_tensor){.size = sizeof *t};
    const int ok = PyArg_ParseTuple(fields, "Kiiiipi", &address, &t->height, &t->width,
                                    &t->channels, &t->element, &t->planar, &t->memory);
    t->data = (void *)(uintptr_t)address;
    return ok;
}

/* `sources` has a path or a name for each file, and its bytes or None. Close it even after an
 * error.
 */
static bool open_batch(batch *b, PyObject *sources, const Py_buffer *table)
{
    *b = (batch){.count = PyTuple_Size(sources)};
    if (table->len != b->count * COLUMNS * (Py_ssize_t)sizeof(int64_t) || b->count > INT_MAX) {
        PyErr_SetString(PyExc_ValueError, "the table does not match the files");
        return false;
    }
    if (!(b->items = PyMem_Calloc(b->count, sizeof *b->items)) ||
        !(b->files = PyMem_Calloc(b->count, sizeof *b->files)))
        return PyErr_NoMemory();
    for (const int64_t *row = table->buf; b->held < b->count; b->held++, row += COLUMNS) {
        Py_buffer *file = &b->files[b->held];
        const char *path;
        if (!PyArg_ParseTuple(PyTuple_GetItem(sources, b->held), "yz*", &path, file))
            return false;
        b->items[b->held] = (gf_tensor_item){
            .size = sizeof *b->items,
            .path = path,
            .bytes = file->obj && !file->buf ? "" : file->buf,
            .byte_count = file->len,
            .x = (int)row[LEFT],
            .y = (int)row[TOP],
            .width = (int)row[WIDTH],
            .height = (int)row[HEIGHT],
            .seed = row[SEED],
            .flip = row[FLIP] != 0,
        };
    }
    return true;
}

static void close_batch(batch *b)
{
    for (Py_ssize_t i = 0; i < b->held; i++)
        PyBuffer_Release(&b->files[i]);
    PyMem_Free(b->files);
    PyMem_Free(b->items);
}

/* Writes the boxes back, and lists each failure's index, message and code. */
static PyObject *report_items(const batch *b, int64_t *row)
{
    PyObject *failures = PyList_New(0);
    for (Py_ssize_t i = 0; failures && i < b->count; i++, row += COLUMNS) {
        const gf_tensor_item *item = &b->items[i];
        row[TOP] = item->y;
        row[LEFT] = item->x;
        row[HEIGHT] = item->height;
        row[WIDTH] = item->width;
        if (item->failure.code == 0)
            continue;
        PyObject *failure = Py_BuildValue("nNi", i, message_of(&item->failure), item->failure.code);
        if (!failure || PyList_Append(failures, failure) != 0)
            Py_CLEAR(failures);
        Py_XDECREF(failure);
    }
    return failures;
}

PyObject *native_load_tensor(PyObject *module, PyObject *args)
{
    (void)module;
    gf_context *context;
    PyObject *sources, *result = NULL;
    Py_buffer table, stop;
    gf_tensor_options options;
    gf_tensor t;
    if (!PyArg_ParseTuple(args, "O&O!w*O&O&O&z*", to_context, &context, &PyTuple_Type, &sources,
                          &table, to_options, &options, to_chain, &options.chain, to_tensor, &t,
                          &stop))
        return NULL;
    batch b;
    if (open_batch(&b, sources, &table)) {
        library_call call;
        begin_call(&call, stop.buf);
        end_call(&call, gf_tensor_load(context, b.items, (int)b.count, &options, &t, &call.why));
        PyObject *owner = own_tensor(&t);
        if (owner)
            result = Py_BuildValue("NK(iii)N", owner, (unsigned long long)(uintptr_t)t.data,
                                   t.height, t.width, t.channels, report_items(&b, table.buf));
    }
    close_batch(&b);
    PyBuffer_Release(&table);
    PyBuffer_Release(&stop);
    return result;
}
