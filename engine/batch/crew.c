#include "engine/batch/crew.h"

#include <stdio.h>

#include "engine/resident.h"

enum { MAX_RESCUES = 3 }; /* one file may be too large for the GPU; after this many it is dropped */

static gf_device *open_resident(gf_context *context, gf_device_kind kind, int gpu, gf_error *err)
{
    const gf_choice choice = {.kind = kind, .gpu = gpu};
    return gf_resident_open(gf_open_choice(context, choice, err), err);
}

static bool enlist(gf_crew *crew, gf_device *device)
{
    crew->devices[crew->count] = device;
    crew->count += device != NULL;
    return device != NULL;
}

bool gf_crew_open(gf_crew *crew, gf_context *context, gf_choice choice, bool gpu_pays,
                  gf_error *err)
{
    *crew = (gf_crew){.reason = "it was asked for"};
    pthread_mutex_init(&crew->lock, NULL);
    if (choice.kind != GF_AUTO) {
        bool ok = enlist(crew, open_resident(context, choice.kind, choice.gpu, err));
        for (int i = 0; ok && i < choice.other_count; i++)
            ok = enlist(crew, open_resident(context, GF_CUDA, choice.others[i], err));
        return ok;
    }
    crew->reason = context->gpu_present() ? "it should finish first" : "there is no GPU";
    if (gpu_pays && enlist(crew, open_resident(context, GF_CUDA, 0, &crew->warning)))
        return (crew->spare = open_resident(context, GF_CPU, 0, err)) != NULL;
    if (gpu_pays)
        crew->reason = "the GPU did not start";
    return enlist(crew, open_resident(context, GF_CPU, 0, err));
}

void gf_crew_close(gf_crew *crew)
{
    for (int i = 0; i < crew->count; i++)
        gf_device_close(crew->devices[i]);
    gf_device_close(crew->spare);
    pthread_mutex_destroy(&crew->lock);
}

/* Ties go round. Returns -1 once the GPU has been dropped. */
static int claim(gf_crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    int best = -1;
    if (crew->rescues < MAX_RESCUES) {
        best = crew->turn = (crew->turn + 1) % crew->count;
        for (int i = 0; i < crew->count; i++)
            if (crew->busy[i] < crew->busy[best])
                best = i;
        crew->busy[best]++;
    }
    pthread_mutex_unlock(&crew->lock);
    return best;
}

static bool run_on(gf_device *device, gf_context *context, gf_job *job, gf_report *report,
                   gf_error *err)
{
    job->open_device = device;
    return gf_run_job(context, job, report, err);
}

bool gf_crew_run(gf_crew *crew, gf_context *context, gf_job *job, gf_report *report, gf_error *err)
{
    const int index = claim(crew);
    if (index < 0)
        return run_on(crew->spare, context, job, report, err);
    const bool ok = run_on(crew->devices[index], context, job, report, err);

    /* If the CPU then succeeds, the fault was the GPU's rather than the file's. */
    gf_error second;
    const bool retry = !ok && crew->spare && !gf_interrupted(context);
    const bool rescued = retry && run_on(crew->spare, context, job, report, &second);
    pthread_mutex_lock(&crew->lock);
    crew->busy[index]--;
    if (rescued && crew->rescues++ == 0)
        crew->warning = *err;
    pthread_mutex_unlock(&crew->lock);
    if (retry && !rescued)
        *err = second;
    return ok || rescued;
}

void gf_crew_describe(const gf_crew *crew, char *text, size_t size)
{
    size_t used = 0;
    for (int i = 0; i < crew->count && used < size; i++)
        used += snprintf(text + used, size - used, "%s%s (%s)", i ? ", " : "",
                         crew->devices[i]->name, crew->devices[i]->model);
}
