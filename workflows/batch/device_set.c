#include "workflows/batch/device_set.h"

#include <stdio.h>

enum {
    MAX_FALLBACKS = 3
}; /* one file may be too large for the GPU; after this many it is dropped */

/* Opens the queue after the last. One that fails is closed again. */
static bool add_device(gf_device_set *devices, gf_context *context, gf_choice choice, gf_error *err)
{
    gf_admission *queue = &devices->queues[devices->count];
    const bool ok = gf_admission_open(queue, context, choice, err);
    if (!ok)
        gf_admission_close(queue);
    devices->count += ok;
    return ok;
}

static bool open_auto(gf_device_set *devices, gf_context *context, gf_choice choice, bool gpu_pays,
                      gf_error *err)
{
    const gf_choice gpu = {.kind = GF_CUDA, .memory = choice.memory}, cpu = {.kind = GF_CPU};
    const bool on_gpu = gpu_pays && add_device(devices, context, gpu, &devices->warning);
    devices->reason = gpu_pays && !on_gpu      ? "the GPU did not start"
                      : context->gpu_present() ? "it should finish first"
                                               : "there is no GPU";
    if (!add_device(devices, context, cpu, err))
        return false;
    if (on_gpu)
        devices->spare = &devices->queues[--devices->count];
    return true;
}

bool gf_device_set_open(gf_device_set *devices, gf_context *context, gf_choice choice,
                        gf_batch_estimate estimate, gf_error *err)
{
    *devices = (gf_device_set){.reason = "it was asked for"};
    pthread_mutex_init(&devices->lock, NULL);
    if (choice.kind == GF_AUTO)
        return open_auto(devices, context, choice, estimate.gpu_pays, err);
    bool ok = add_device(devices, context, choice, err);
    for (int i = 0; ok && i < choice.other_count; i++) {
        choice.gpu = choice.others[i];
        ok = add_device(devices, context, choice, err);
    }
    return ok;
}

void gf_device_set_close(gf_device_set *devices)
{
    for (int i = 0; i < devices->count + (devices->spare != NULL); i++)
        gf_admission_close(&devices->queues[i]);
    pthread_mutex_destroy(&devices->lock);
}

/* Ties go round. Returns -1 once the GPU has been dropped. */
static int claim(gf_device_set *devices)
{
    pthread_mutex_lock(&devices->lock);
    int best = -1;
    if (devices->fallbacks < MAX_FALLBACKS) {
        best = devices->turn = (devices->turn + 1) % devices->count;
        for (int i = 0; i < devices->count; i++)
            if (devices->busy[i] < devices->busy[best])
                best = i;
        devices->busy[best]++;
    }
    pthread_mutex_unlock(&devices->lock);
    return best;
}

bool gf_device_set_run(gf_device_set *devices, gf_context *context, gf_job *job, gf_report *report,
                       gf_error *err)
{
    const int index = claim(devices);
    if (index < 0)
        return gf_admission_run(devices->spare, context, job, report, err);
    const bool ok = gf_admission_run(&devices->queues[index], context, job, report, err);

    /* If the CPU then succeeds, the fault was the GPU's rather than the file's. */
    gf_error second;
    const bool retry = !ok && devices->spare && !gf_interrupted(context);
    const bool fell_back = retry && gf_admission_run(devices->spare, context, job, report, &second);
    pthread_mutex_lock(&devices->lock);
    devices->busy[index]--;
    if (fell_back && devices->fallbacks++ == 0)
        devices->warning = *err;
    pthread_mutex_unlock(&devices->lock);
    if (retry && !fell_back)
        *err = second;
    return ok || fell_back;
}

void gf_device_set_describe(const gf_device_set *devices, char *text, size_t size)
{
    size_t used = 0;
    for (int i = 0; i < devices->count && used < size; i++)
        used += snprintf(text + used, size - used, "%s%s (%s)", i ? ", " : "",
                         devices->queues[i].device->name, devices->queues[i].device->model);
}
