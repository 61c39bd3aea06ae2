#include "workflows/batch/tasks.h"

#include "core/memory.h"
#include "io/format.h"

/* By powers of two, within which a directory's files stay together. */
static int heaviest_first(const void *first, const void *second)
{
    const gf_task *a = first, *b = second;
    const int order = ilogb(b->weight) - ilogb(a->weight);
    return order ? order : (a->entry > b->entry) - (a->entry < b->entry);
}

bool gf_tasks_make(gf_tasks *tasks, const gf_batch_state *s, gf_error *err)
{
    enum { OPENING_BYTES = 4096 }; /* even an empty file costs as much as this many */
    *tasks = (gf_tasks){.s = s};
    if (!(tasks->tasks = gf_alloc_zero(s->count * sizeof *tasks->tasks, err)))
        return false;
    for (int i = 0; i < s->count; i++) {
        gf_entry *entry = &s->entries[i];
        if (entry->status == GF_PLANNED)
            tasks->tasks[tasks->count++] = (gf_task){
                .entry = entry, .weight = (double)entry->input_stamp.size + OPENING_BYTES};
    }
    qsort(tasks->tasks, tasks->count, sizeof *tasks->tasks, heaviest_first);

    const int threads = gf_pool_threads(s->context->pool);
    for (int i = tasks->count - 1; i >= 0; i--) {
        tasks->weight += tasks->tasks[i].weight;
        tasks->tasks[i].shared =
            tasks->count - i <= threads || tasks->tasks[i].weight * threads > tasks->weight;
    }
    return true;
}

static bool add_sample(const gf_tasks *tasks, const gf_task *t, double weight,
                       gf_workload *workload)
{
    gf_path path;
    gf_job job = tasks->s->batch->job;
    job.input = gf_join(&path, tasks->s->roots.source, t->entry->input);
    job.format = t->entry->format->name;
    return gf_workload_add(workload, tasks->s->context, &job, weight / t->weight);
}

/* Each share of the work is judged by the file in its middle, or by the next that can be read. */
gf_batch_estimate gf_tasks_estimate(const gf_tasks *tasks)
{
    enum { SHARES = 8, TRIES = 3 };
    const gf_device_kind kind = tasks->s->batch->job.device.kind;
    if (kind != GF_CUDA && (kind != GF_AUTO || !tasks->s->context->gpu_present()))
        return (gf_batch_estimate){0};
    gf_workload workload = {0};
    double before = 0;
    for (int share = 0, middle = 0; share < SHARES; share++) {
        while (before + tasks->tasks[middle].weight < tasks->weight * (share + 0.5) / SHARES)
            before += tasks->tasks[middle++].weight;
        for (int i = middle; i < GF_MIN(middle + TRIES, tasks->count); i++)
            if (add_sample(tasks, &tasks->tasks[i], tasks->weight / SHARES, &workload))
                break;
    }
    return gf_estimate_batch(&workload);
}
