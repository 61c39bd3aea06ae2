/*
 * Runs a batch's files. A thread takes a file from start to end, which wastes the least, so one
 * file's decoding overlaps others' copies, kernels and encoding, and nothing queues up in memory.
 * Large files go first, and those that could keep the rest waiting let idle threads help.
 */
#include "core/clock.h"
#include "core/memory.h"
#include "engine/batch/crew.h"
#include "engine/batch/state.h"
#include "io/format.h"

typedef struct task {
    gf_entry *entry;
    double weight;
    bool shared; /* among threads */
} task;

typedef struct workshop {
    gf_batch_state *s;
    task *tasks;
    int count;
    double weight;    /* of them all */
    gf_context alone; /* the batch's context, with one thread */
    gf_crew crew;
    pthread_mutex_t reporting;
} workshop;

/* One file, on its way. */
typedef struct piece {
    const gf_batch_state *s;
    gf_path input, output;
    gf_record record;
} piece;

/* By powers of two, within which a directory's files stay together. */
static int heaviest_first(const void *first, const void *second)
{
    const task *a = first, *b = second;
    const int order = ilogb(b->weight) - ilogb(a->weight);
    return order ? order : (a->entry > b->entry) - (a->entry < b->entry);
}

static bool schedule(workshop *w, gf_error *err)
{
    enum { OPENING_BYTES = 4096 }; /* even an empty file costs as much as this many */
    const gf_batch_state *s = w->s;
    if (!(w->tasks = gf_alloc_zero(s->count * sizeof *w->tasks, err)))
        return false;
    for (int i = 0; i < s->count; i++) {
        gf_entry *entry = &s->entries[i];
        if (entry->status == GF_PLANNED)
            w->tasks[w->count++] =
                (task){.entry = entry, .weight = (double)entry->input_stamp.size + OPENING_BYTES};
    }
    qsort(w->tasks, w->count, sizeof *w->tasks, heaviest_first);

    const int threads = gf_pool_threads(s->context->pool);
    for (int i = w->count - 1; i >= 0; i--) {
        w->weight += w->tasks[i].weight;
        w->tasks[i].shared = w->count - i <= threads || w->tasks[i].weight * threads > w->weight;
    }
    return true;
}

static bool forecast_from(const workshop *w, const task *sample, gf_forecast *forecast)
{
    const gf_job *job = &w->s->batch->job;
    gf_path path;
    gf_error err;
    gf_plan plan = gf_plan_start((gf_shape){0});
    gf_reader *reader = gf_reader_open(gf_join(&path, w->s->roots.source, sample->entry->input),
                                       &job->reading.read, &err);
    const bool ok = reader && gf_plan_file(&plan, reader, job->chain, &job->reading, &err);
    if (ok)
        *forecast = gf_forecast_batch(&plan, gf_reader_info(reader), w->weight / sample->weight,
                                      gf_pool_threads(w->s->context->pool));
    gf_plan_free(&plan);
    gf_reader_close(reader);
    return ok;
}

/* Judges by the file at which half of the work is done, or by one soon after that can be read. */
static bool gpu_pays(const workshop *w)
{
    enum { MAX_SAMPLES = 4 };
    if (w->s->batch->job.device.kind != GF_AUTO || !w->s->context->gpu_present())
        return false;
    int middle = 0;
    double before = 0;
    while ((before += w->tasks[middle].weight) < w->weight / 2)
        middle++;
    gf_forecast forecast;
    for (int i = middle; i < GF_MIN(middle + MAX_SAMPLES, w->count); i++)
        if (forecast_from(w, &w->tasks[i], &forecast))
            return forecast.gpu < forecast.cpu;
    return false;
}

static bool unchanged(const piece *p)
{
    struct stat now;
    return stat(p->input.text, &now) == 0 &&
           gf_same_output_stamp(gf_stamp_of(&now), p->record.input_stamp);
}

/*
 * The record goes first, and counts only while a file with its stamp exists. So at whatever moment
 * a run is killed, the next can tell an input from the output that replaced it.
 */
static bool record_output(void *arg, const struct stat *file, gf_error *err)
{
    piece *p = arg;
    const bool in_place = p->s->roots.same;
    if (in_place && !unchanged(p))
        return gf_fail(err, "something else changed it during this run");
    p->record.output_stamp = gf_stamp_of(file);
    return gf_records_add(p->s->records, &p->record, in_place, err);
}

/* Some network file systems set a file's time when it is closed. */
static bool confirm_record(piece *p, gf_error *err)
{
    struct stat file;
    if (stat(p->output.text, &file) != 0 ||
        gf_same_output_stamp(gf_stamp_of(&file), p->record.output_stamp))
        return true;
    p->record.output_stamp = gf_stamp_of(&file);
    return gf_records_add(p->s->records, &p->record, p->s->roots.same, err);
}

static bool filter_file(workshop *w, const task *t, gf_report *report, gf_error *err)
{
    const gf_batch_state *s = w->s;
    const gf_entry *entry = t->entry;
    gf_context *context = t->shared ? s->context : &w->alone;
    piece p = {.s = s,
               .record = {.recipe = s->recipe,
                          .input_stamp = entry->input_stamp,
                          .input = entry->input,
                          .output = entry->output}};
    gf_job job = s->batch->job;
    job.input = gf_join(&p.input, s->roots.source, entry->input);
    job.output = gf_join(&p.output, s->roots.destination, entry->output);
    job.format = entry->format->name;
    job.reading.read.threads = job.writing.threads = gf_pool_threads(context->pool);
    job.approve = record_output;
    job.approve_arg = &p;

    if (gf_make_way(&s->roots, entry->output, err) &&
        gf_crew_run(&w->crew, context, &job, report, err) && confirm_record(&p, err)) {
        gf_records_supersede(s->records, entry->output);
        return true;
    }
    /* Among thousands of files, an error is no use unless it names the input. */
    const size_t length = strlen(job.input);
    if (strncmp(err->text, job.input, length) != 0 || err->text[length] != ':')
        gf_error_prefix(err, "%s", job.input);
    return false;
}

static bool do_task(void *arg, int item, int seat, gf_error *err)
{
    (void)seat;
    workshop *w = arg;
    const task *t = &w->tasks[item];
    gf_report report = {0};
    if (!gf_interrupted(w->s->context) && filter_file(w, t, &report, err))
        t->entry->status = GF_DONE;
    else if (gf_interrupted(w->s->context))
        return false;
    else
        gf_entry_fail(t->entry, err);

    gf_tally *tally = w->s->tally;
    pthread_mutex_lock(&w->reporting);
    tally->progress += t->weight / w->weight;
    gf_times_add(&tally->times, &report.times);
    gf_entry_report(w->s, t->entry);
    pthread_mutex_unlock(&w->reporting);
    return true;
}

static bool do_tasks(workshop *w, gf_error *err)
{
    gf_batch_state *s = w->s;
    gf_pool *pool = s->context->pool;
    bool ok = gf_crew_open(&w->crew, s->context, s->batch->job.device, gpu_pays(w), err);
    if (ok && s->batch->on_start)
        s->batch->on_start();
    ok = ok && gf_make_destination(&s->roots, err) && gf_records_begin(s->records, err);
    if (ok) {
        gf_crew_describe(&w->crew, s->tally->devices, sizeof s->tally->devices);
        s->tally->reason = w->crew.reason;
        s->tally->started = gf_now();
        ok = gf_pool_run(pool, w->count, gf_pool_threads(pool), do_task, w, err) ||
             gf_interrupted(s->context);
        s->tally->warning = w->crew.warning;
    }
    gf_crew_close(&w->crew);
    return ok;
}

bool gf_work(gf_batch_state *s, gf_error *err)
{
    workshop w = {.s = s, .alone = *s->context};
    pthread_mutex_init(&w.reporting, NULL);
    const bool ok = (w.alone.pool = gf_pool_create(1, err)) && schedule(&w, err) &&
                    (w.count == 0 || do_tasks(&w, err));
    gf_pool_destroy(w.alone.pool);
    pthread_mutex_destroy(&w.reporting);
    free(w.tasks);
    return ok;
}
