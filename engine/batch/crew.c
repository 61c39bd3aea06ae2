#include "engine/batch/crew.h"

#include <stdio.h>

enum { MAX_RESCUES = 3 }; /* one file may be too large for the GPU; after this many it is dropped */

/* Opens the station after the last. One that fails is closed again. */
static bool enlist(gf_crew *crew, gf_context *context, gf_choice choice, gf_error *err)
{
    gf_station *station = &crew->stations[crew->count];
    const bool ok = gf_station_open(station, context, choice, crew->has_engines, &crew->cores, err);
    if (!ok)
        gf_station_close(station);
    crew->count += ok;
    return ok;
}

static bool open_auto(gf_crew *crew, gf_context *context, gf_choice choice, bool gpu_pays,
                      gf_error *err)
{
    const gf_choice gpu = {.kind = GF_CUDA, .memory = choice.memory}, cpu = {.kind = GF_CPU};
    const bool on_gpu = gpu_pays && enlist(crew, context, gpu, &crew->warning);
    crew->has_engines &= on_gpu;
    crew->reason = gpu_pays && !on_gpu      ? "the GPU did not start"
                   : context->gpu_present() ? "it should finish first"
                                            : "there is no GPU";
    if (!enlist(crew, context, cpu, err))
        return false;
    if (on_gpu)
        crew->spare = &crew->stations[--crew->count];
    return true;
}

bool gf_crew_open(gf_crew *crew, gf_context *context, gf_choice choice, gf_outlook outlook,
                  gf_error *err)
{
    *crew = (gf_crew){.reason = "it was asked for", .has_engines = outlook.engines_pay};
    pthread_mutex_init(&crew->lock, NULL);
    sem_init(&crew->cores, 0, gf_pool_threads(context->pool));
    if (choice.kind == GF_AUTO)
        return open_auto(crew, context, choice, outlook.gpu_pays, err);
    bool ok = enlist(crew, context, choice, err);
    for (int i = 0; ok && i < choice.other_count; i++) {
        choice.gpu = choice.others[i];
        ok = enlist(crew, context, choice, err);
    }
    return ok;
}

void gf_crew_close(gf_crew *crew)
{
    for (int i = 0; i < crew->count + (crew->spare != NULL); i++)
        gf_station_close(&crew->stations[i]);
    sem_destroy(&crew->cores);
    pthread_mutex_destroy(&crew->lock);
}

void gf_crew_start_engines(gf_crew *crew, const gf_context *context, int index)
{
    const gf_station *station = &crew->stations[index];
    gf_engines_start(station->engines, context->open_engines, station->choice.gpu);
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

bool gf_crew_run(gf_crew *crew, gf_context *context, gf_job *job, gf_report *report, gf_error *err)
{
    const int index = claim(crew);
    if (index < 0)
        return gf_station_run(crew->spare, context, job, report, err);
    const bool ok = gf_station_run(&crew->stations[index], context, job, report, err);

    /* If the CPU then succeeds, the fault was the GPU's rather than the file's. */
    gf_error second;
    const bool retry = !ok && crew->spare && !gf_interrupted(context);
    const bool rescued = retry && gf_station_run(crew->spare, context, job, report, &second);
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
                         crew->stations[i].device->name, crew->stations[i].device->model);
}

int gf_crew_count_engines(const gf_crew *crew, gf_error *why)
{
    int count = 0;
    gf_error_set(why, "they would not repay their start");
    for (int i = 0; crew->has_engines && i < crew->count; i++)
        count += gf_engines_count(crew->stations[i].engines, why);
    return count;
}
