#include "api/output.h"

#include <unistd.h>

#include "api/boundary.h"
#include "device/foreign.h"

/* What an image's `allocation` points to, in CUDA memory. On the host it is the pixels. */
typedef struct device_block {
    gf_library *library;
    gf_result_block memory;
} device_block;

static void *allocate_on_device(gf_library *library, size_t size, void **allocation, gf_error *err)
{
    device_block *block = gf_alloc_zero(sizeof *block, err);
    if (!block || !(block->memory.data = gf_results_take(&library->results, size, err))) {
        free(block);
        return NULL;
    }
    block->library = library;
    block->memory.size = size;
    *allocation = block;
    return block->memory.data;
}

static void set_view(gf_image *image, const gf_view *view)
{
    gf_set_shape(image, view->shape);
    image->data = view->data;
    image->stride = view->stride;
}

bool gf_output_allocate(gf_library *library, gf_user_image *out, gf_shape shape, gf_error *err)
{
    const size_t row = gf_row_bytes(shape), size = row * shape.height;
    void **allocation = &out->given.allocation;
    void *data = gf_is_foreign(out) ? allocate_on_device(library, size, allocation, err)
                                    : (*allocation = gf_alloc(size, err));
    out->view = (gf_view){shape, 0, shape.height, data, (ptrdiff_t)row};
    set_view(&out->given, &out->view);
    return data != NULL;
}

void gf_image_release(gf_image *image)
{
    if (!image || !gf_check_struct(image, GF_FIRST_SIZE(gf_image, allocation), "", &(gf_error){0}))
        return;
    const device_block *block = image->memory == GF_MEMORY_CUDA ? image->allocation : NULL;
    if (block && block->library->process == getpid()) {
        /* Not before its next use: on a loader's thread, that would break a graph's capture. */
        gf_queue *queue = block->library->queue;
        if (queue)
            queue->drain(queue);
        gf_results_give(&block->library->results, block->memory);
    }
    free(image->allocation);
    gf_write_struct(image, &(gf_image){0}, sizeof *image);
}

/* Kernels write the caller's memory itself only on the host, and where its samples are aligned. */
bool gf_staged_output_open(gf_staged_output *staged, gf_library *library, const gf_user_image *out,
                           gf_error *err)
{
    gf_view *image = &staged->sink.image;
    *staged = (gf_staged_output){.sink = {.image = out->view, .on_device = gf_is_foreign(out)}};
    image->shape = gf_stored_as(&out->given, image->shape);
    if (!gf_is_foreign(out) && gf_has_aligned_samples(image))
        return true;
    staged->owner = gf_owner_of(library, out);
    return !image->data || gf_device_image_alloc(staged->owner, image, image->shape, err);
}

bool gf_staged_output_deliver(const gf_staged_output *staged, const gf_library *library,
                              const gf_user_image *out, gf_error *err)
{
    const gf_view *result = &staged->sink.image;
    if (gf_is_foreign(out))
        return gf_foreign_export(library->session.choice.gpu, out->given.stream, result, &out->view,
                                 err) ||
               gf_fail_in(err, "%s", out->name);
    if (staged->owner)
        gf_copy_rows(&out->view, result);
    return true;
}

void gf_staged_output_close(gf_staged_output *staged)
{
    if (staged->owner)
        gf_device_image_free(staged->owner, &staged->sink.image);
}

/* A job's own result on the host has no gaps, and so is handed over as it is. */
static bool adopt_result(gf_library *library, gf_user_image *out, const gf_view *result,
                         gf_error *err)
{
    if (gf_is_foreign(out))
        return gf_output_allocate(library, out, result->shape, err);
    set_view(&out->given, result);
    out->given.allocation = result->data;
    return true;
}

bool gf_run_job_into(gf_api_call *call, gf_job *job, gf_user_image *out, gf_image *image)
{
    gf_library *library = call->library;
    gf_error *err = &call->err;
    const bool allocates = !out->view.data;
    gf_staged_output staged;
    out->given.allocation = NULL;
    job->output = out->name;
    job->result.sink = &staged.sink;
    job->result.layout = out->given.layout != GF_LAYOUT_ANY;
    job->result.depth = out->given.depth != 0;
    const bool ok = gf_staged_output_open(&staged, library, out, err) &&
                    gf_api_run_job(call, job) &&
                    (!allocates || adopt_result(library, out, &staged.sink.image, err)) &&
                    gf_staged_output_deliver(&staged, library, out, err);
    gf_staged_output_close(&staged);
    if (!ok)
        gf_image_release(&out->given);
    else if (allocates)
        gf_write_struct(image, &out->given, sizeof *image);
    return ok;
}
