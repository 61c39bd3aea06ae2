#include "io/png/gpu/decode.h"

#include "io/png/chunks.h"

enum { ALIGN = 256 };
enum { GATHER, INFLATE, UNFILTER, EXPAND, STEP_COUNT };

typedef struct buffer {
    uint8_t *data;
    size_t capacity;
} buffer;

struct gf_png_group {
    gf_device *gpu;
    buffer filtered; /* the files, and then the filtered rows */
    buffer streams;  /* and then the rows that need expanding */
    buffer table;    /* a byte for each image, to reject it, and then the descriptors */
    buffer staging;  /* the table as it is uploaded, and then those bytes as they come back */
    const uint8_t *rejected;

    /* A queued step may be read until the wait. */
    gf_png_counts counts;
    gf_step steps[STEP_COUNT];
};

/* The bytes that each kind of content takes in its buffer. */
typedef struct extents {
    size_t files, streams, filtered, rows;
} extents;

gf_png_group *gf_png_group_open(gf_device *gpu, gf_error *err)
{
    static const gf_kernels *const kernels[STEP_COUNT] = {&gf_png_gather, &gf_png_inflate,
                                                          &gf_png_unfilter_rows, &gf_png_expand};
    gf_png_group *group = gf_alloc_zero(sizeof *group, err);
    if (!group)
        return NULL;
    group->gpu = gpu;
    for (int i = 0; i < STEP_COUNT; i++)
        group->steps[i] = (gf_step){.kernels = kernels[i], .args = &group->counts};
    return group;
}

void gf_png_group_close(gf_png_group *group)
{
    if (!group)
        return;
    gf_device *gpu = group->gpu;
    gpu->backend->release(gpu, GF_ON_DEVICE, group->filtered.data);
    gpu->backend->release(gpu, GF_ON_DEVICE, group->streams.data);
    gpu->backend->release(gpu, GF_ON_DEVICE, group->table.data);
    gpu->backend->release(gpu, GF_STAGING, group->staging.data);
    free(group);
}

/* Allocating stalls the whole GPU, so a buffer that grows takes an eighth more than it needs. */
static bool reserve(gf_device *gpu, gf_place place, buffer *b, size_t size, gf_error *err)
{
    if (size <= b->capacity)
        return true;
    size += b->data ? size / 8 : 0;
    gpu->backend->release(gpu, place, b->data);
    b->data = gpu->backend->alloc(gpu, place, size, err);
    b->capacity = b->data ? size : 0;
    return b->data != NULL;
}

static size_t append(size_t *extent, size_t size)
{
    const size_t start = *extent;
    *extent += GF_ROUND_UP(size, ALIGN);
    return start;
}

static void place_image(gf_png_image *image, extents *used)
{
    image->stream = append(&used->streams, image->stream_bytes + GF_PNG_PADDING);
    image->filtered = append(&used->filtered, gf_png_filtered_bytes(image) + GF_PNG_PADDING);
    image->rows = image->pixels;
    image->row_stride = image->pixel_stride;
    if (image->expansion != GF_PNG_AS_STORED) {
        image->row_stride = GF_ROUND_UP(image->row_bytes, GF_GPU_ALIGN);
        image->rows = (ptrdiff_t)append(&used->rows, image->row_stride * image->shape.height);
    }
}

size_t gf_png_device_bytes(const gf_png_file *file)
{
    gf_png_image image = file->image;
    extents used = {.files = GF_ROUND_UP(file->size, ALIGN)};
    place_image(&image, &used);
    const size_t size = GF_MAX(used.files, used.filtered) + GF_MAX(used.streams, used.rows) +
                        ALIGN + sizeof image + file->chunks * sizeof(gf_png_chunk);
    return size + size / 8;
}

static gf_png_chunk *list_chunks(gf_png_chunk *chunk, const gf_png_file *file, int index,
                                 const uint8_t *block, size_t to)
{
    const uint8_t *at = file->data + file->first_chunk;
    for (uint32_t i = 0; i < file->chunks; i++) {
        const size_t size = gf_png_data_size(at);
        *chunk++ = (gf_png_chunk){at + GF_PNG_CHUNK_HEADER - block, to, size, index};
        at += GF_PNG_CHUNK_FRAME + size;
        to += size;
    }
    return chunk;
}

static size_t descriptors_start(const gf_png_group *group)
{
    return GF_ROUND_UP((size_t)group->counts.images, ALIGN);
}

static void describe(gf_png_group *group, const gf_png_file *files, const gf_view *views,
                     const uint8_t *block)
{
    gf_png_image *images = (gf_png_image *)(group->staging.data + descriptors_start(group));
    gf_png_chunk *chunk = (gf_png_chunk *)(images + group->counts.images);
    extents used = {0};
    memset(group->staging.data, false, descriptors_start(group));
    for (int i = 0; i < group->counts.images; i++) {
        images[i] = files[i].image;
        images[i].pixels = (intptr_t)views[i].data - (intptr_t)group->streams.data;
        images[i].pixel_stride = views[i].stride;
        place_image(&images[i], &used);
        chunk = list_chunks(chunk, &files[i], i, block, images[i].stream);
    }
}

static bool run(const gf_png_group *group, gf_stream *stream, int step, gf_error *err)
{
    const bool inflating = step == INFLATE;
    const gf_call call = {
        .step = &group->steps[step],
        .in = gf_byte_rows(inflating ? group->streams.data : group->filtered.data, 1, 1),
        .out = gf_byte_rows(inflating ? group->filtered.data : group->streams.data, 1, 1),
        .table = group->table.data + descriptors_start(group),
        .scratch = group->table.data,
    };
    return group->gpu->backend->run(stream, &call, err);
}

bool gf_png_group_decode(gf_png_group *group, gf_stream *stream, const gf_png_file *files,
                         const gf_view *images, int count, gf_error *err)
{
    const uint8_t *block = files[0].data, *end = block;
    extents used = {0};
    group->counts = (gf_png_counts){.images = count};
    for (int i = 0; i < count; i++) {
        gf_png_image image = files[i].image;
        place_image(&image, &used);
        block = GF_MIN(block, files[i].data);
        end = GF_MAX(end, files[i].data + files[i].size);
        group->counts.chunks += files[i].chunks;
    }
    used.files = end - block;
    const size_t table_size = descriptors_start(group) + count * sizeof(gf_png_image) +
                              group->counts.chunks * sizeof(gf_png_chunk);
    gf_device *gpu = group->gpu;
    if (!reserve(gpu, GF_STAGING, &group->staging, table_size + count, err) ||
        !reserve(gpu, GF_ON_DEVICE, &group->table, table_size, err) ||
        !reserve(gpu, GF_ON_DEVICE, &group->filtered, GF_MAX(used.files, used.filtered), err) ||
        !reserve(gpu, GF_ON_DEVICE, &group->streams, GF_MAX(used.streams, used.rows), err))
        return false;
    describe(group, files, images, block);

    const gf_backend *backend = gpu->backend;
    uint8_t *table = group->table.data, *staged = group->staging.data;
    group->rejected = staged + table_size;
    return gf_copy_bytes(backend->upload, stream, table, staged, table_size, err) &&
           gf_copy_bytes(backend->upload, stream, group->filtered.data, block, used.files, err) &&
           run(group, stream, GATHER, err) && run(group, stream, INFLATE, err) &&
           run(group, stream, UNFILTER, err) && (!used.rows || run(group, stream, EXPAND, err)) &&
           gf_copy_bytes(backend->download, stream, staged + table_size, table, count, err);
}

bool gf_png_group_decoded(const gf_png_group *group, int index)
{
    return !group->rejected[index];
}
