#include "device/arena.h"

#include "core/memory.h"

enum { MOST_PARTS = 256 };

typedef struct part {
    size_t start, end;
} part;

typedef struct arena {
    gf_device device;
    gf_backend backend; /* the inner one's, whose streams serve as they are */
    gf_device *inner;
    uint8_t *block;
    size_t size;
    int count;
    part parts[MOST_PARTS]; /* that are in use, in order */
} arena;

/* Takes the first gap that is large enough. */
static void *arena_alloc(gf_device *device, gf_place place, size_t size, gf_error *err)
{
    arena *a = (arena *)device;
    const size_t length = GF_ROUND_UP(GF_MAX(size, 1), GF_GPU_SLACK);
    for (int i = 0; place == GF_ON_DEVICE && a->count < MOST_PARTS && i <= a->count; i++) {
        const size_t start = i > 0 ? a->parts[i - 1].end : 0;
        if ((i < a->count ? a->parts[i].start : a->size) - start < length)
            continue;
        memmove(&a->parts[i + 1], &a->parts[i], (a->count++ - i) * sizeof(part));
        a->parts[i] = (part){start, start + length};
        return a->block + start;
    }
    return a->inner->backend->alloc(a->inner, place, size, err);
}

static void arena_release(gf_device *device, gf_place place, void *data)
{
    arena *a = (arena *)device;
    const size_t start = (uintptr_t)data - (uintptr_t)a->block;
    if (place != GF_ON_DEVICE || start >= a->size) {
        a->inner->backend->release(a->inner, place, data);
        return;
    }
    int i = 0;
    while (a->parts[i].start != start)
        i++;
    memmove(&a->parts[i], &a->parts[i + 1], (--a->count - i) * sizeof(part));
}

static gf_stream *arena_open_stream(gf_device *device, gf_error *err)
{
    gf_device *inner = ((arena *)device)->inner;
    return inner->backend->open_stream(inner, err);
}

static void arena_close(gf_device *device)
{
    arena *a = (arena *)device;
    a->inner->backend->release(a->inner, GF_ON_DEVICE, a->block);
    free(a);
}

gf_device *gf_arena_open(gf_device *device, size_t bytes, gf_error *err)
{
    arena *a = gf_alloc(sizeof *a, err);
    uint8_t *block = a ? device->backend->alloc(device, GF_ON_DEVICE, bytes, err) : NULL;
    if (!block) {
        free(a);
        return NULL;
    }
    *a = (arena){*device, *device->backend, device, block, .size = bytes};
    a->device.backend = &a->backend;
    a->backend.alloc = arena_alloc;
    a->backend.release = arena_release;
    a->backend.open_stream = arena_open_stream;
    a->backend.prepare = NULL;
    a->backend.close = arena_close;
    return &a->device;
}
