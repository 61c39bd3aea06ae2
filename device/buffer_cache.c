#include "device/buffer_cache.h"

#include "core/memory.h"
#include "device/shares.h"

enum { MOST_OPERAND_BYTES = 256 << 20 }; /* on a device without a budget */

typedef struct block {
    struct block *next;
    void *data;
    size_t size;
    gf_place place;
} block;

typedef struct buffer_cache buffer_cache;

typedef struct stream {
    struct stream *next;
    buffer_cache *owner;
    gf_stream *inner;
    bool settled; /* all that was queued has been waited for, with success */
} stream;

struct buffer_cache {
    gf_device device;
    gf_device *inner;
    gf_step_caches steps;

    pthread_mutex_t lock; /* guards the rest */
    block *lent, *spare;  /* the most recently used first */
    size_t lent_bytes, most_lent_bytes;
    stream *idle;
};

/* There are four sizes for each power of two, so that images of about one size share blocks. */
static size_t class_step(size_t size)
{
    size_t step = 4096;
    while (size / 8 > step)
        step *= 2;
    return step;
}

static size_t size_class(size_t size)
{
    return GF_ROUND_UP(GF_MAX(size, 1), class_step(size));
}

size_t gf_buffer_cache_round_down(size_t size)
{
    return size - size % class_step(size);
}

static block *unlink_block(block **link)
{
    block *b = *link;
    if (b)
        *link = b->next;
    return b;
}

/* The smallest that has from `size` to `most` bytes. */
static block *take_spare(buffer_cache *cache, gf_place place, size_t size, size_t most)
{
    pthread_mutex_lock(&cache->lock);
    block **best = NULL;
    for (block **link = &cache->spare; *link; link = &(*link)->next) {
        const block *b = *link;
        const bool fits = b->place == place && b->size >= size && b->size <= most;
        if (fits && (!best || b->size < (*best)->size))
            best = link;
    }
    block *found = best ? unlink_block(best) : NULL;
    pthread_mutex_unlock(&cache->lock);
    return found;
}

/* Frees the stalest spares: all, or those beyond twice what jobs have ever held at once. */
static void shed_spares(buffer_cache *cache, bool all)
{
    pthread_mutex_lock(&cache->lock);
    block **link = &cache->spare;
    for (size_t room = all ? 0 : 2 * cache->most_lent_bytes; *link && (*link)->size <= room;
         link = &(*link)->next)
        room -= (*link)->size;
    block *stale = *link;
    *link = NULL;
    pthread_mutex_unlock(&cache->lock);

    for (block *b; (b = unlink_block(&stale)); free(b))
        cache->inner->backend->release(cache->inner, b->place, b->data);
}

/* Frees the stalest spare in that place, if there is one. */
static bool shed_one(buffer_cache *cache, gf_place place)
{
    pthread_mutex_lock(&cache->lock);
    block **stalest = NULL;
    for (block **link = &cache->spare; *link; link = &(*link)->next)
        stalest = (*link)->place == place ? link : stalest;
    block *b = stalest ? unlink_block(stalest) : NULL;
    pthread_mutex_unlock(&cache->lock);
    if (!b)
        return false;
    cache->inner->backend->release(cache->inner, place, b->data);
    free(b);
    return true;
}

/* If there is no room, a spare that is far too large is better than freeing one. */
static block *new_block(buffer_cache *cache, gf_place place, size_t size, gf_error *err)
{
    block *b = gf_alloc_zero(sizeof *b, err);
    if (!b)
        return NULL;
    *b = (block){.size = size, .place = place};
    shed_spares(cache, false);
    while (!(b->data = cache->inner->backend->alloc(cache->inner, place, size, err))) {
        block *oversized = take_spare(cache, place, size, SIZE_MAX);
        if (oversized || !shed_one(cache, place)) {
            free(b);
            return oversized;
        }
    }
    return b;
}

static void *cache_alloc(gf_device *device, gf_place place, size_t size, gf_error *err)
{
    buffer_cache *cache = (buffer_cache *)device;
    block *b = take_spare(cache, place, size_class(size), 2 * size_class(size));
    if (!b && !(b = new_block(cache, place, size_class(size), err)))
        return NULL;
    pthread_mutex_lock(&cache->lock);
    b->next = cache->lent;
    cache->lent = b;
    cache->lent_bytes += b->size;
    cache->most_lent_bytes = GF_MAX(cache->most_lent_bytes, cache->lent_bytes);
    pthread_mutex_unlock(&cache->lock);
    return b->data;
}

static void cache_release(gf_device *device, gf_place place, void *data)
{
    (void)place;
    if (!data)
        return;
    buffer_cache *cache = (buffer_cache *)device;
    pthread_mutex_lock(&cache->lock);
    block **link = &cache->lent;
    while ((*link)->data != data)
        link = &(*link)->next;
    block *b = unlink_block(link);
    cache->lent_bytes -= b->size;
    b->next = cache->spare;
    cache->spare = b;
    pthread_mutex_unlock(&cache->lock);
}

static stream *take_idle(buffer_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    stream *s = cache->idle;
    if (s)
        cache->idle = s->next;
    pthread_mutex_unlock(&cache->lock);
    return s;
}

static gf_stream *cache_open_stream(gf_device *device, gf_error *err)
{
    buffer_cache *cache = (buffer_cache *)device;
    stream *s = take_idle(cache);
    if (s || !(s = gf_alloc_zero(sizeof *s, err)))
        return (gf_stream *)s;
    *s = (stream){NULL, cache, cache->inner->backend->open_stream(cache->inner, err), true};
    if (s->inner)
        return (gf_stream *)s;
    free(s);
    return NULL;
}

static const gf_backend *backend_of(const stream *s)
{
    return s->owner->inner->backend;
}

static void destroy_stream(stream *s)
{
    backend_of(s)->close_stream(s->inner);
    free(s);
}

static void cache_close_stream(gf_stream *opaque)
{
    stream *s = (stream *)opaque;
    buffer_cache *cache = s->owner;
    if (!s->settled) {
        destroy_stream(s);
        return;
    }
    pthread_mutex_lock(&cache->lock);
    s->next = cache->idle;
    cache->idle = s;
    pthread_mutex_unlock(&cache->lock);
}

static stream *unsettle(gf_stream *opaque)
{
    stream *s = (stream *)opaque;
    s->settled = false;
    return s;
}

static bool cache_upload(gf_stream *opaque, const gf_view *to, const gf_view *from, gf_error *err)
{
    const stream *s = unsettle(opaque);
    return backend_of(s)->upload(s->inner, to, from, err);
}

static bool cache_download(gf_stream *opaque, const gf_view *to, const gf_view *from, gf_error *err)
{
    const stream *s = unsettle(opaque);
    return backend_of(s)->download(s->inner, to, from, err);
}

static bool cache_run(gf_stream *opaque, const gf_call *call, gf_error *err)
{
    const stream *s = unsettle(opaque);
    return backend_of(s)->run(s->inner, call, err);
}

static bool cache_run_group(gf_stream *opaque, const gf_call *calls, int count, gf_error *err)
{
    const stream *s = unsettle(opaque);
    return gf_run_calls(backend_of(s), s->inner, calls, count, err);
}

static bool cache_wait(gf_stream *opaque, gf_times *times, gf_error *err)
{
    stream *s = (stream *)opaque;
    return s->settled = backend_of(s)->wait(s->inner, times, err);
}

static void *cache_prepare(gf_device *device, const gf_step *step)
{
    gf_device *inner = ((buffer_cache *)device)->inner;
    return inner->backend->prepare ? inner->backend->prepare(inner, step) : NULL;
}

static void cache_close(gf_device *device)
{
    buffer_cache *cache = (buffer_cache *)device;
    gf_lru_destroy(&cache->steps.operands);
    gf_lru_destroy(&cache->steps.kernels);
    for (stream *s; (s = take_idle(cache));)
        destroy_stream(s);
    shed_spares(cache, true);
    gf_device_close(cache->inner);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static const gf_backend cache_backend = {
    .close = cache_close,
    .alloc = cache_alloc,
    .release = cache_release,
    .open_stream = cache_open_stream,
    .close_stream = cache_close_stream,
    .upload = cache_upload,
    .download = cache_download,
    .run = cache_run,
    .wait = cache_wait,
    .prepare = cache_prepare,
    .run_group = cache_run_group,
};

gf_device *gf_buffer_cache_open(gf_device *device, gf_error *err)
{
    buffer_cache *cache = device ? gf_alloc_zero(sizeof *cache, err) : NULL;
    if (!cache) {
        gf_device_close(device);
        return NULL;
    }
    *cache = (buffer_cache){.device = *device, .inner = device};
    cache->device.backend = &cache_backend;
    gf_lru_init(&cache->steps.operands,
                device->budget ? gf_share_of(device, GF_KEPT_OPERANDS_SHARE) : MOST_OPERAND_BYTES);
    gf_lru_init(&cache->steps.kernels, SIZE_MAX);
    pthread_mutex_init(&cache->lock, NULL);
    return &cache->device;
}

void gf_buffer_cache_trim(gf_device *device)
{
    buffer_cache *cache = (buffer_cache *)device;
    gf_lru_trim(&cache->steps.operands);
    shed_spares(cache, true);
}

gf_step_caches *gf_step_caches_of(gf_device *device)
{
    return device->backend == &cache_backend ? &((buffer_cache *)device)->steps : NULL;
}
