#include "device/budget.h"

#include <pthread.h>

#include "core/memory.h"

typedef struct allocation {
    struct allocation *next;
    void *data;
    size_t size;
} allocation;

typedef struct budget {
    gf_device device;
    gf_backend backend; /* the inner one's, whose streams serve as they are */
    gf_device *inner;

    pthread_mutex_t lock; /* guards the rest */
    size_t limit, held;
    allocation *allocations;
} budget;

/* A GPU hands out its memory in pages of this size, unless a block is small enough to share one. */
size_t gf_footprint(size_t size)
{
    enum { PAGE = 2 << 20 };
    return size > PAGE / 2 ? GF_ROUND_UP(size + 2 * GF_GPU_SLACK, PAGE) : size;
}

static void *budget_alloc(gf_device *device, gf_place place, size_t size, gf_error *err)
{
    budget *r = (budget *)device;
    if (place != GF_ON_DEVICE)
        return r->inner->backend->alloc(r->inner, place, size, err);
    allocation *p = gf_alloc_zero(sizeof *p, err);
    if (!p)
        return NULL;
    p->size = gf_footprint(size);
    void *data = NULL;
    pthread_mutex_lock(&r->lock);
    if (r->held + p->size > r->limit)
        gf_error_set(err, "%s: this needs more memory than --gpu-memory allows", device->name);
    else
        data = p->data = r->inner->backend->alloc(r->inner, place, size, err);
    if (data) {
        p->next = r->allocations;
        r->allocations = p;
        r->held += p->size;
    } else {
        err->kind = GF_DEVICE_FULL;
        free(p);
    }
    pthread_mutex_unlock(&r->lock);
    return data;
}

static void budget_release(gf_device *device, gf_place place, void *data)
{
    budget *r = (budget *)device;
    if (place != GF_ON_DEVICE || !data) {
        r->inner->backend->release(r->inner, place, data);
        return;
    }
    pthread_mutex_lock(&r->lock);
    r->inner->backend->release(r->inner, place, data);
    allocation **link = &r->allocations;
    while ((*link)->data != data)
        link = &(*link)->next;
    allocation *p = *link;
    *link = p->next;
    r->held -= p->size;
    pthread_mutex_unlock(&r->lock);
    free(p);
}

static gf_stream *budget_open_stream(gf_device *device, gf_error *err)
{
    gf_device *inner = ((budget *)device)->inner;
    return inner->backend->open_stream(inner, err);
}

static void *budget_prepare(gf_device *device, const gf_step *step)
{
    gf_device *inner = ((budget *)device)->inner;
    return inner->backend->prepare ? inner->backend->prepare(inner, step) : NULL;
}

static void budget_close(gf_device *device)
{
    budget *r = (budget *)device;
    gf_device_close(r->inner);
    pthread_mutex_destroy(&r->lock);
    free(r);
}

gf_device *gf_budget_open(gf_device *device, size_t bytes, gf_error *err)
{
    budget *r = device ? gf_alloc_zero(sizeof *r, err) : NULL;
    if (!r) {
        gf_device_close(device);
        return NULL;
    }
    bytes = device->budget ? GF_MIN(bytes, device->budget) : bytes;
    *r = (budget){*device, *device->backend, device, .limit = bytes};
    r->device.backend = &r->backend;
    r->device.budget = bytes;
    r->backend.alloc = budget_alloc;
    r->backend.release = budget_release;
    r->backend.open_stream = budget_open_stream;
    r->backend.prepare = budget_prepare;
    r->backend.close = budget_close;
    pthread_mutex_init(&r->lock, NULL);
    return &r->device;
}

void gf_budget_set_limit(gf_device *budgeted, size_t limit)
{
    budget *r = (budget *)budgeted;
    pthread_mutex_lock(&r->lock);
    r->limit = limit;
    pthread_mutex_unlock(&r->lock);
}
