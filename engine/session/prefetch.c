#include "engine/session/prefetch.h"

#include <sys/resource.h>

#include "device/shares.h"
#include "engine/exec/schedule.h"

enum {
    MOST_GROUPS = 4,         /* being decoded at once */
    MOST_BYTES = 1500 << 20, /* larger groups pin more memory, and are no faster */
    MOST_GROUP_FILES = 256,
    LEAST_GROUP_FILES = 4,
    MOST_OPEN_FILES = 512,
    LEAST_FILES_A_THREAD = 16,
    SIZE_RATIO = 4, /* a group takes as long as its largest file */
};

typedef struct slot {
    gf_prefetched file; /* first, since it is released by its address */
    struct slot *next;
    int index;
    size_t bytes; /* that it counts for in `held` */
} slot;

struct gf_prefetcher {
    gf_session *session;
    gf_file_list list;
    bool *grouped; /* for each file, whether it may be */
    slot *slots;
    int slot_count, most_groups, group_files;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t decoded;
    int next[2];       /* no file before these is left, of those not `grouped` and of the others */
    int left;          /* of the others */
    int groups;        /* being decoded */
    size_t room, held; /* of the GPU's memory */
    int spare_count;   /* less those that groups may yet take */
    slot *spare, *ready, **ready_end;
};

typedef struct group {
    size_t room; /* for images and the decoder's buffers */
    int count;
    slot *slots[MOST_GROUP_FILES];
    int offered;
    slot *owners[MOST_GROUP_FILES];
    gf_reader *readers[MOST_GROUP_FILES];
    gf_view images[MOST_GROUP_FILES];
} group;

bool gf_enough_for_groups(const gf_context *context, int files)
{
    return files >= LEAST_FILES_A_THREAD * gf_pool_threads(context->pool);
}

static int first_left(gf_prefetcher *p, bool grouped)
{
    int *next = &p->next[grouped];
    while (*next < p->list.count && p->grouped[*next] != grouped)
        ++*next;
    return *next;
}

static int take_first(gf_prefetcher *p, bool grouped)
{
    const int index = first_left(p, grouped);
    p->next[grouped]++;
    p->left -= grouped;
    return index;
}

static slot *claim_file(gf_prefetcher *p)
{
    pthread_mutex_lock(&p->lock);
    slot *s = p->left > 0 ? p->spare : NULL;
    if (s) {
        p->spare = s->next;
        s->index = take_first(p, true);
    }
    pthread_mutex_unlock(&p->lock);
    return s;
}

/* A file that is not what its name says could hold much memory while it waits, so it is closed. */
static gf_reader *open_file(const gf_prefetcher *p, int index)
{
    gf_path path;
    gf_error ignored;
    gf_reader *reader =
        gf_reader_open(p->list.path(p->list.arg, index, &path), &p->list.options, &ignored);
    if (reader && gf_worth_decoding_in_group(p->session->context, reader))
        return reader;
    gf_reader_close(reader);
    return NULL;
}

static size_t image_bytes(const gf_reader *reader)
{
    const gf_shape shape = gf_reader_info(reader)->shape;
    return gf_stride(shape) * shape.height;
}

/* A decoder needs about the file and a second image, and the buffer cache rounds sizes up. */
static size_t decoding_bytes(const gf_reader *reader)
{
    return (2 * image_bytes(reader) + gf_reader_file(reader)->size) / 8 * 9;
}

static void fill_group(gf_prefetcher *p, group *g)
{
    const size_t largest = g->room / LEAST_GROUP_FILES;
    size_t used = 0, latest = 0;
    for (slot *s; g->count < p->group_files && used + latest <= g->room &&
                  !gf_interrupted(p->session->context) && (s = claim_file(p));) {
        g->slots[g->count++] = s;
        gf_reader *reader = s->file.reader = open_file(p, s->index);
        const size_t bytes = reader ? decoding_bytes(reader) : SIZE_MAX;
        if (bytes > GF_MIN(largest, g->room - used) ||
            (g->offered > 0 && bytes > SIZE_RATIO * (used / g->offered)))
            continue;
        g->owners[g->offered] = s;
        g->readers[g->offered++] = reader;
        used += latest = bytes;
    }
}

/* After a failure, later groups are smaller if memory was short, and otherwise there are none. */
static void publish_group(gf_prefetcher *p, group *g, const gf_error *failure, double seconds)
{
    pthread_mutex_lock(&p->lock);
    for (int i = 0; i < g->offered; i++) {
        slot *s = g->owners[i];
        if (failure)
            gf_device_image_free(gf_session_device(p->session), &g->images[i]);
        s->file.image = g->images[i];
        s->file.seconds = seconds / g->offered;
        p->held += s->bytes = g->images[i].data ? image_bytes(g->readers[i]) : 0;
    }
    for (int i = 0; i < g->count; i++) {
        *p->ready_end = g->slots[i];
        p->ready_end = &g->slots[i]->next;
    }
    *p->ready_end = NULL;
    if (failure)
        p->room = failure->kind == GF_DEVICE_FULL ? p->room / 2 : 0;
    p->spare_count += p->group_files - g->count;
    p->held -= g->room;
    p->groups--;
    pthread_cond_broadcast(&p->decoded);
    pthread_mutex_unlock(&p->lock);
}

/* It is admitted like a task, so one that has the GPU to itself finds every image in a slot. */
static void decode_group(gf_prefetcher *p, size_t room)
{
    group g = {.room = room};
    fill_group(p, &g);
    if (g.offered < LEAST_GROUP_FILES) {
        publish_group(p, &g, NULL, 0);
        return;
    }
    gf_error err = {.kind = GF_OTHER_ERROR};
    gf_times times = {0};
    gf_admission admission = {0};
    gf_admit(&p->session->devices, &admission);
    const bool ok =
        gf_read_to_device(admission.device, g.readers, g.images, g.offered, &times, &err);
    publish_group(p, &g, ok ? NULL : &err, times.decode);
    gf_leave(&p->session->devices, &admission, false);
}

/* Sets aside memory and slots for another group, and gives those bytes; or 0. */
static size_t reserve_group(gf_prefetcher *p)
{
    const size_t room = p->room / (p->most_groups + 1);
    if (room == 0 || p->groups == p->most_groups || p->held + room > p->room ||
        p->spare_count < p->group_files || p->left < 2 * LEAST_GROUP_FILES * (p->groups + 1) ||
        gf_interrupted(p->session->context))
        return 0;
    p->groups++;
    p->held += room;
    p->spare_count -= p->group_files;
    return room;
}

int gf_prefetcher_next(gf_prefetcher *p, gf_prefetched **file)
{
    pthread_mutex_lock(&p->lock);
    const size_t room = reserve_group(p);
    if (room) {
        pthread_mutex_unlock(&p->lock);
        decode_group(p, room);
        pthread_mutex_lock(&p->lock);
    }
    while (!p->ready && p->left == 0 && first_left(p, false) >= p->list.count)
        pthread_cond_wait(&p->decoded, &p->lock);
    slot *s = p->ready;
    if (s && !(p->ready = s->next))
        p->ready_end = &p->ready;
    const int index = s ? s->index : take_first(p, first_left(p, true) < first_left(p, false));
    pthread_mutex_unlock(&p->lock);
    *file = s ? &s->file : NULL;
    return index;
}

static void free_image(gf_prefetcher *p, slot *s)
{
    if (s->file.image.data)
        gf_device_image_free(gf_session_device(p->session), &s->file.image);
    p->held -= s->bytes;
    s->bytes = 0;
}

static void add_spare(gf_prefetcher *p, slot *s)
{
    *s = (slot){.next = p->spare};
    p->spare = s;
    p->spare_count++;
}

void gf_prefetcher_release(gf_prefetcher *p, gf_prefetched *file)
{
    if (!file)
        return;
    gf_reader_close(file->reader);
    pthread_mutex_lock(&p->lock);
    free_image(p, (slot *)file);
    add_spare(p, (slot *)file);
    pthread_mutex_unlock(&p->lock);
}

/* The files keep their readers, so the CPU decodes them. */
static void reclaim(void *arg)
{
    gf_prefetcher *p = arg;
    pthread_mutex_lock(&p->lock);
    for (int i = 0; i < p->slot_count; i++)
        free_image(p, &p->slots[i]);
    p->room /= 2;
    pthread_mutex_unlock(&p->lock);
}

/* Most of the process's descriptors stay free for the jobs. */
static int most_open_files(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0
               ? (int)GF_MIN(limit.rlim_cur / 4, (rlim_t)MOST_OPEN_FILES)
               : 0;
}

/* A task may be admitted to any of several GPUs, so groups are only for a session that has one. */
static void plan_groups(gf_prefetcher *p)
{
    const gf_session *session = p->session;
    const gf_device *gpu = gf_session_device(session);
    if (!gpu->remote || session->devices.count > 1)
        return;
    for (int i = 0; i < p->list.count; i++)
        p->left += p->grouped[i] = p->list.may_group(p->list.arg, i);
    p->most_groups = GF_CLAMP(gf_pool_threads(session->context->pool) / 2, 1, MOST_GROUPS);
    p->group_files = GF_MIN(p->slot_count / (2 * p->most_groups), MOST_GROUP_FILES);
    if (gf_enough_for_groups(session->context, p->left) && p->group_files >= LEAST_GROUP_FILES)
        p->room = GF_MIN(gf_share_of(gpu, GF_PREFETCH_SHARE), (size_t)MOST_BYTES);
}

gf_prefetcher *gf_prefetcher_open(gf_session *session, const gf_file_list *list, gf_error *err)
{
    const int slots = most_open_files();
    gf_prefetcher *p = gf_alloc_zero(sizeof *p + slots * sizeof(slot) + list->count, err);
    if (!p)
        return NULL;
    *p = (gf_prefetcher){session, *list, .slots = (slot *)(p + 1), .slot_count = slots,
                         .ready_end = &p->ready};
    p->grouped = (bool *)(p->slots + slots);
    pthread_mutex_init(&p->lock, NULL);
    pthread_cond_init(&p->decoded, NULL);
    for (int i = 0; i < slots; i++)
        add_spare(p, &p->slots[i]);
    plan_groups(p);
    session->reclaim = reclaim;
    session->reclaim_arg = p;
    return p;
}

void gf_prefetcher_close(gf_prefetcher *p)
{
    if (!p)
        return;
    for (slot *s = p->ready; s; s = s->next) {
        gf_reader_close(s->file.reader);
        free_image(p, s);
    }
    p->session->reclaim = NULL;
    pthread_cond_destroy(&p->decoded);
    pthread_mutex_destroy(&p->lock);
    free(p);
}
