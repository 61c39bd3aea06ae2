#include "engine/session/job_list.h"

#include <sys/resource.h>

#include "engine/session/run_job.h"

/* A job that is under way. */
typedef struct slot {
    gf_job_run run;
    gf_report report;
    max_align_t item[];
} slot;

typedef struct shared_state {
    gf_session *session;
    const gf_job_list *list;
    gf_context *context;
    gf_context alone; /* the same with one thread */
    int claim;        /* how many jobs a thread takes at once */
    atomic_int next;
} shared_state;

typedef struct worker {
    shared_state *all;
    slot *slots[GF_MOST_MEMBERS]; /* the members', and then spare ones */
    gf_member members[GF_MOST_MEMBERS];
    int count, limit;
    size_t bytes, file_weight;
} worker;

/* Groups shrink towards the end, so that the threads finish together. */
int gf_group_limit(const gf_session *session, int left, int outputs)
{
    const int each = 4 * (1 + outputs); /* descriptors, of which half stay free */
    const int threads = gf_pool_threads(session->context->pool);
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    const int most = (int)GF_MIN(files.rlim_cur / each / threads, (rlim_t)GF_MOST_MEMBERS);
    return GF_MAX(GF_MIN(GF_DIV_UP(left, threads), most), 1);
}

static void end_job(const worker *w, slot *s, gf_task_state state)
{
    gf_error err = {0};
    const bool ok = gf_job_end(&s->run, state, &err);
    w->all->list->end(w->all->list->arg, s->item, &s->report, ok ? NULL : &err);
}

/* Members that must start again go last, so that they keep no finished file waiting. */
static void run_group(worker *w)
{
    if (w->count == 0)
        return;
    if (!gf_interrupted(&w->all->alone))
        gf_run_group(w->all->session, &w->all->alone, w->members, w->count, w->bytes);
    for (int done = true; done >= false; done--)
        for (int i = 0; i < w->count; i++)
            if (w->members[i].done == done)
                end_job(w, w->slots[i], done ? GF_TASK_DONE : GF_TASK_ABANDONED);
    w->count = 0;
    w->bytes = w->file_weight = 0;
}

/* Runs the members so far, and makes the job that came after them the first. */
static void make_room(worker *w)
{
    const int index = w->count;
    run_group(w);
    slot *newest = w->slots[index];
    w->slots[index] = w->slots[0];
    w->slots[0] = newest;
}

/*
 * A group's files are read into pinned memory, which is slow to get, and are held to an eighth of
 * its room. Those that the whole GPU shares gain little from company, and so count for more.
 */
static size_t file_weight(const gf_task *task)
{
    const gf_reader *reader = task->source.reader;
    return reader ? gf_reader_file(reader)->size * (gf_reader_gpu_slowdown(reader) ? 8 : 32) : 0;
}

/* While other threads are busy with other lists, one may gather two parts into its group. */
static int jobs_in_view(const gf_job_list *list, int index)
{
    return list->overlaps ? 2 * list->count : list->count - index;
}

static void place_job(worker *w, slot *s, int index, bool shared)
{
    gf_session *session = w->all->session;
    const size_t room = shared ? 0 : gf_group_room(session);
    gf_task *task = room > 0 ? gf_job_task(&s->run) : NULL;
    const size_t bytes =
        task ? gf_member_bytes(session->context, gf_session_device(session), task) : 0;
    const size_t weight = bytes ? file_weight(task) : 0;
    if (shared || w->bytes + bytes > room || w->file_weight + weight > room)
        make_room(w);
    if (bytes == 0 || bytes > room) {
        end_job(w, s, GF_TASK_NOT_RUN);
        return;
    }
    if (w->count == 0)
        w->limit = gf_group_limit(session, jobs_in_view(w->all->list, index),
                                  1 + s->run.prepared.tees.count);
    w->members[w->count++] = (gf_member){task, &s->report.usage, false};
    w->bytes += bytes;
    w->file_weight += weight;
    if (w->count == w->limit)
        run_group(w);
}

static void take_job(worker *w, int index)
{
    const gf_job_list *list = w->all->list;
    slot *s = w->slots[w->count];
    gf_error err = {0};
    bool shared = false;
    s->report = (gf_report){0};
    const gf_job *job = list->begin(list->arg, index, s->item, &shared, &err);
    gf_context *context = shared ? w->all->context : &w->all->alone;
    if (job && gf_job_begin(&s->run, context, job, &s->report, &err))
        place_job(w, s, index, shared);
    else
        list->end(list->arg, s->item, &s->report, &err);
}

static bool work(void *arg, int item, int index, gf_error *err)
{
    (void)item, (void)index;
    shared_state *all = arg;
    worker w = {.all = all};
    bool ok = true;
    for (int next = 0, end = 0; ok && !gf_interrupted(&all->alone);) {
        if (next == end) {
            next = atomic_fetch_add(&all->next, all->claim);
            end = next + all->claim;
        }
        if (!w.slots[w.count] &&
            !(w.slots[w.count] = gf_alloc(sizeof(slot) + all->list->item_size, err)))
            ok = false;
        else if (next < all->list->count)
            take_job(&w, next++);
        else
            break;
    }
    run_group(&w);
    for (int i = 0; i < GF_MOST_MEMBERS; i++)
        free(w.slots[i]);
    return ok;
}

bool gf_run_jobs(gf_session *session, gf_context *context, const gf_job_list *list, gf_error *err)
{
    gf_pool *pool = context->pool;
    const int threads = GF_MIN(gf_pool_threads(pool), list->count);
    shared_state all = {session, list, context, .alone = *context, .claim = 1};
    if (list->overlaps && gf_session_device(session)->remote)
        all.claim = GF_MIN(gf_group_limit(session, list->count, 1), GF_MOST_MEMBERS / 2);
    const bool ok = (all.alone.pool = gf_pool_create(1, err)) &&
                    gf_pool_run(pool, threads, threads, work, &all, err);
    gf_pool_destroy(all.alone.pool);
    return ok;
}
