#include "engine/ration.h"

#include <pthread.h>

#include "core/memory.h"

typedef struct portion {
    struct portion *next;
    void *data;
    size_t size;
} portion;

typedef struct ration {
    gf_device device;
    gf_backend backend; /* the inner one's, whose streams serve as they are */
    gf_device *inner;

    pthread_mutex_t lock; /* guards the rest */
    size_t limit, held;
    portion *portions;
} ration;

/* A GPU hands out its memory in pages of this size, unless a block is small enough to share one. */
size_t gf_footprint(size_t size)
{
    enum { PAGE = 2 << 20 };
    return size > PAGE / 2 ? GF_ROUND_UP(size + 2 * GF_GPU_SLACK, PAGE) : size;
}

static void *ration_alloc(gf_device *device, gf_place place, size_t size, gf_error *err)
{
    ration *r = (ration *)device;
    if (place != GF_ON_DEVICE)
        return r->inner->backend->alloc(r->inner, place, size, err);
    portion *p = gf_alloc_zero(sizeof *p, err);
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
        p->next = r->portions;
        r->portions = p;
        r->held += p->size;
    } else {
        err->kind = GF_DEVICE_FULL;
        free(p);
    }
    pthread_mutex_unlock(&r->lock);
    return data;
}

static void ration_release(gf_device *device, gf_place place, void *data)
{
    ration *r = (ration *)device;
    if (place != GF_ON_DEVICE || !data) {
        r->inner->backend->release(r->inner, place, data);
        return;
    }
    pthread_mutex_lock(&r->lock);
    r->inner->backend->release(r->inner, place, data);
    portion **link = &r->portions;
    while ((*link)->data != data)
        link = &(*link)->next;
    portion *p = *link;
    *link = p->next;
    r->held -= p->size;
    pthread_mutex_unlock(&r->lock);
    free(p);
}

static gf_stream *ration_open_stream(gf_device *device, gf_error *err)
{
    gf_device *inner = ((ration *)device)->inner;
    return inner->backend->open_stream(inner, err);
}

static void *ration_prepare(gf_device *device, const gf_step *step)
{
    gf_device *inner = ((ration *)device)->inner;
    return inner->backend->prepare ? inner->backend->prepare(inner, step) : NULL;
}

static void ration_close(gf_device *device)
{
    ration *r = (ration *)device;
    gf_device_close(r->inner);
    pthread_mutex_destroy(&r->lock);
    free(r);
}

gf_device *gf_ration_open(gf_device *device, size_t allowance, gf_error *err)
{
    ration *r = device ? gf_alloc_zero(sizeof *r, err) : NULL;
    if (!r) {
        gf_device_close(device);
        return NULL;
    }
    allowance = device->allowance ? GF_MIN(allowance, device->allowance) : allowance;
    *r = (ration){*device, *device->backend, device, .limit = allowance};
    r->device.backend = &r->backend;
    r->device.allowance = allowance;
    r->backend.alloc = ration_alloc;
    r->backend.release = ration_release;
    r->backend.open_stream = ration_open_stream;
    r->backend.prepare = ration_prepare;
    r->backend.close = ration_close;
    pthread_mutex_init(&r->lock, NULL);
    return &r->device;
}

void gf_ration_limit(gf_device *rationed, size_t limit)
{
    ration *r = (ration *)rationed;
    pthread_mutex_lock(&r->lock);
    r->limit = limit;
    pthread_mutex_unlock(&r->lock);
}
