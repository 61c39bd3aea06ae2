/* Many files into one tensor, which the engine sees as one tall image with a band for each. */
#include "api/boundary.h"
#include "api/output.h"
#include "api/tensor_options.h"
#include "engine/exec/render.h"
#include "engine/session/job_list.h"

typedef struct loader {
    gf_api_call *call;
    gf_tensor_request request;
    gf_chain no_chain;
    gf_staged_output staged;
} loader;

/* An item that is under way. */
typedef struct item_job {
    gf_tensor_item *item;
    gf_job job;
    gf_preprocessing preprocessing;
    gf_buffer bytes;
    gf_sink sink;
} item_job;

static void make_job(loader *l, int index, item_job *j)
{
    const gf_tensor_request *request = &l->request;
    gf_tensor_item *item = gf_item_at(request, index);
    *j = (item_job){
        item,
        gf_library_job(l->call->library, request->chain ? request->chain : &l->no_chain),
        request->preprocessing,
        .bytes = {(uint8_t *)item->bytes, item->byte_count, item->byte_count},
    };
    j->preprocessing.box = (gf_box){item->x, item->y, item->width, item->height};
    j->preprocessing.seed = item->seed;
    j->preprocessing.flip = item->flip;

    gf_job *job = &j->job;
    job->input = job->output = item->path ? item->path : GF_NAME_OF_BYTES;
    job->input_bytes = item->bytes ? &j->bytes : NULL;
    job->reading.orient = request->orient;
    job->reading.preprocessing = &j->preprocessing;
    job->reading.read.plain_inks = job->reading.read.frame_given = true;
    job->reading.read.threads = 1;
    job->result.sink = &j->sink;
}

/* From the options, if they settle it without a file. */
static bool foresee_shape(const loader *l, gf_shape *shape)
{
    const gf_preprocessing *how = &l->request.preprocessing;
    *shape = how->crop_width ? (gf_shape){how->crop_width, how->crop_height, GF_RGB, GF_U8}
                             : (gf_shape){how->width, how->height, GF_RGB, GF_U8};
    if (shape->width == 0 || !l->request.chain)
        return shape->width > 0;
    gf_plan plan = gf_plan_start(*shape);
    plan.max_pixels = l->call->library->max_pixels;
    const bool planned = gf_chain_plan(l->request.chain, &plan, &(gf_error){0});
    *shape = plan.shape;
    gf_plan_free(&plan);
    return planned;
}

/* If no file can be planned, the error is the first one's. */
static bool find_shape(loader *l, gf_shape *shape)
{
    gf_api_call *call = l->call;
    if (foresee_shape(l, shape))
        return true;
    for (int i = 0; i < l->request.count && !gf_interrupted(&call->context); i++) {
        item_job j;
        gf_report report;
        make_job(l, i, &j);
        j.job.dry_run = true;
        if (gf_run_job(&call->context, &j.job, &report, i == 0 ? &call->err : &(gf_error){0})) {
            *shape = report.written;
            call->err = (gf_error){0};
            return true;
        }
    }
    call->working = true;
    return false;
}

/* Settles the format, and checks the tensor against it. */
static bool check_tensor(loader *l, gf_shape image, gf_user_image *out)
{
    gf_error *err = &l->call->err;
    gf_tensor *tensor = &l->request.tensor;
    gf_tensor_format *format = &l->request.format;
    const int channels = gf_channels(image.layout);
    if (tensor->data && (tensor->width != image.width || tensor->height != image.height ||
                         tensor->channels != channels))
        return gf_fail(err, "the tensor is for %dx%d images of %d channels, not %dx%d of %d",
                       tensor->width, tensor->height, tensor->channels, image.width, image.height,
                       channels);
    if ((int64_t)l->request.count * image.height * (format->planar ? channels : 1) > GF_MAX_SIDE)
        return gf_fail(err, "a tensor has at most %d rows in all", GF_MAX_SIDE);
    tensor->width = image.width;
    tensor->height = image.height;
    tensor->channels = channels;
    image.depth = format->image.depth;
    format->image = image;

    gf_shape all = gf_tensor_shape(format);
    all.height *= l->request.count;
    gf_image given = {sizeof given, tensor->data, .memory = tensor->memory, tensor->stream};
    gf_set_shape(&given, all);
    return gf_check_size(image.width, image.height, l->call->library->max_pixels, err) &&
           gf_user_image_check(out, "the tensor", &given, GF_OUTPUT, l->call->library, err) &&
           (tensor->data || gf_output_allocate(l->call->library, out, all, err));
}

static gf_sink sink_of(const loader *l, int index)
{
    const gf_shape shape = gf_tensor_shape(&l->request.format);
    const gf_view *all = &l->staged.sink.image;
    return (gf_sink){
        .image = {shape, 0, shape.height, gf_row(all, index * shape.height), all->stride},
        .on_device = l->staged.sink.on_device};
}

static const gf_job *begin_item(void *arg, int index, void *memory, bool *shared, gf_error *err)
{
    (void)err;
    loader *l = arg;
    item_job *j = memory;
    make_job(l, index, j);
    j->sink = sink_of(l, index);
    j->job.result.tensor = &l->request.format;
    if ((*shared = l->request.count == 1))
        j->job.reading.read.threads = gf_pool_threads(l->call->context.pool);
    return &j->job;
}

static void end_item(void *arg, void *memory, const gf_report *report, gf_error *failure)
{
    (void)arg, (void)report;
    const item_job *j = memory;
    gf_tensor_item *item = j->item;
    const gf_box box = j->preprocessing.box;
    item->x = box.x;
    item->y = box.y;
    item->width = box.width;
    item->height = box.height;
    item->failure.code = item->failure.message[0] = 0;
    if (failure)
        gf_set_failure(&item->failure, failure, GF_FAILED_IMAGE);
}

/* Each row of the source is the same row of zeros. */
static bool clear_slot(const loader *l, int index)
{
    gf_api_call *call = l->call;
    const gf_sink sink = sink_of(l, index);
    const gf_shape shape = sink.image.shape;
    const gf_view zeros = {shape, 0, shape.height, gf_alloc_zero(gf_stride(shape), &call->err), 0};
    gf_plan copy = gf_plan_start(shape);
    gf_device *device = sink.on_device ? l->staged.owner : call->context.cpu;
    const bool ok =
        zeros.data && gf_render(&call->context, device, &copy, (gf_source){.image = zeros}, sink,
                                &(gf_times){0}, &call->err);
    free(zeros.data);
    return ok;
}

static bool load_items(loader *l)
{
    gf_api_call *call = l->call;
    const gf_job_list list = {l->request.count, sizeof(item_job), begin_item, end_item, l,
                              .overlaps = true};
    call->working = true;
    bool ok = gf_run_jobs(&call->library->session, &call->context, &list, &call->err) &&
              !call->interrupted;
    for (int i = 0; ok && i < list.count; i++)
        ok = gf_item_at(&l->request, i)->failure.code == 0 || clear_slot(l, i);
    return ok;
}

static bool load(loader *l, gf_tensor *tensor)
{
    gf_library *library = l->call->library;
    gf_error *err = &l->call->err;
    gf_user_image out = {0};
    gf_shape image;
    const bool ok = find_shape(l, &image) && check_tensor(l, image, &out) &&
                    gf_staged_output_open(&l->staged, library, &out, err) && load_items(l) &&
                    gf_staged_output_deliver(&l->staged, library, &out, err);
    gf_staged_output_close(&l->staged);
    if (!ok) {
        gf_image_release(&out.given);
    } else if (!l->request.tensor.data) {
        l->request.tensor.data = out.given.data;
        l->request.tensor.allocation = out.given.allocation;
        gf_write_struct(tensor, &l->request.tensor, sizeof *tensor);
    }
    return ok;
}

bool gf_tensor_load(gf_context *context, gf_tensor_item *items, int count,
                    const gf_tensor_options *options, gf_tensor *tensor, gf_failure *why)
{
    gf_api_call call;
    loader l = {.call = &call};
    const bool ok = gf_api_begin(&call, context) &&
                    gf_read_tensor_request(&l.request, call.library, items, count, options, tensor,
                                           &call.err) &&
                    load(&l, tensor);
    return gf_api_end(&call, ok, why);
}

void gf_tensor_release(gf_tensor *tensor)
{
    if (!tensor ||
        !gf_check_struct(tensor, GF_FIRST_SIZE(gf_tensor, allocation), "", &(gf_error){0}))
        return;
    gf_image_release(
        &(gf_image){sizeof(gf_image), .memory = tensor->memory, .allocation = tensor->allocation});
    gf_write_struct(tensor, &(gf_tensor){0}, sizeof *tensor);
}
