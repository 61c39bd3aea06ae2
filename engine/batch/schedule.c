#include "engine/batch/schedule.h"

#include "core/memory.h"
#include "io/format.h"

/* By powers of two, within which a directory's files stay together. */
static int heaviest_first(const void *first, const void *second)
{
    const gf_task *a = first, *b = second;
    const int order = ilogb(b->weight) - ilogb(a->weight);
    return order ? order : (a->entry > b->entry) - (a->entry < b->entry);
}

bool gf_schedule_make(gf_schedule *schedule, const gf_batch_state *s, gf_error *err)
{
    enum { OPENING_BYTES = 4096 }; /* even an empty file costs as much as this many */
    *schedule = (gf_schedule){.s = s};
    if (!(schedule->tasks = gf_alloc_zero(s->count * sizeof *schedule->tasks, err)))
        return false;
    for (int i = 0; i < s->count; i++) {
        gf_entry *entry = &s->entries[i];
        if (entry->status == GF_PLANNED)
            schedule->tasks[schedule->count++] = (gf_task){
                .entry = entry, .weight = (double)entry->input_stamp.size + OPENING_BYTES};
    }
    qsort(schedule->tasks, schedule->count, sizeof *schedule->tasks, heaviest_first);

    const int threads = gf_pool_threads(s->context->pool);
    for (int i = schedule->count - 1; i >= 0; i--) {
        schedule->weight += schedule->tasks[i].weight;
        schedule->tasks[i].shared = schedule->count - i <= threads ||
                                    schedule->tasks[i].weight * threads > schedule->weight;
    }
    return true;
}

static bool add_sample(const gf_schedule *schedule, const gf_task *t, double weight,
                       gf_workload *workload)
{
    gf_path path;
    gf_job job = schedule->s->batch->job;
    job.input = gf_join(&path, schedule->s->roots.source, t->entry->input);
    job.format = t->entry->format->name;
    return gf_workload_add(workload, schedule->s->context, &job, weight / t->weight);
}

/* Each share of the work is judged by the file in its middle, or by the next that can be read. */
gf_outlook gf_schedule_outlook(const gf_schedule *schedule)
{
    enum { SHARES = 8, TRIES = 3 };
    const gf_device_kind kind = schedule->s->batch->job.device.kind;
    if (kind != GF_CUDA && (kind != GF_AUTO || !schedule->s->context->gpu_present()))
        return (gf_outlook){0};
    gf_workload workload = {0};
    double before = 0;
    for (int share = 0, middle = 0; share < SHARES; share++) {
        while (before + schedule->tasks[middle].weight < schedule->weight * (share + 0.5) / SHARES)
            before += schedule->tasks[middle++].weight;
        for (int i = middle; i < GF_MIN(middle + TRIES, schedule->count); i++)
            if (add_sample(schedule, &schedule->tasks[i], schedule->weight / SHARES, &workload))
                break;
    }
    gf_outlook outlook = gf_outlook_of(&workload);
    outlook.engines_pay |= schedule->s->context->always_engines;
    return outlook;
}

static bool read_header(void *arg, int item, int seat, gf_error *err)
{
    (void)seat;
    const gf_schedule *schedule = arg;
    gf_task *t = &schedule->tasks[item];
    t->shared = false; /* there are then more files under way than cores */
    gf_path path;
    gf_read_options options = schedule->s->batch->job.reading.read;
    options.header_only = true;
    if (gf_interrupted(schedule->s->context))
        return true;
    gf_reader *reader =
        gf_reader_open(gf_join(&path, schedule->s->roots.source, t->entry->input), &options, err);
    t->engine_bytes = reader ? gf_reader_decoding_load(reader).engine_bytes : 0;
    gf_reader_close(reader);
    return true; /* a failure is reported in its turn */
}

/* Files that the engines cannot take come first, while those start. */
static int largest_planes_first(const void *first, const void *second)
{
    const size_t a = ((const gf_task *)first)->engine_bytes - 1;
    const size_t b = ((const gf_task *)second)->engine_bytes - 1;
    return a != b ? (b > a) - (b < a) : heaviest_first(first, second);
}

/* A round of the engines lasts as long as its largest file, and buffers that must grow stall it. */
bool gf_schedule_for_engines(gf_schedule *schedule, gf_error *err)
{
    gf_pool *pool = schedule->s->context->pool;
    if (!gf_pool_run(pool, schedule->count, gf_pool_threads(pool), read_header, schedule, err))
        return false;
    qsort(schedule->tasks, schedule->count, sizeof *schedule->tasks, largest_planes_first);
    return true;
}
