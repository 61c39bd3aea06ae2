#include "io/png/gpu/decode_readers.h"

#include "device/shares.h"
#include "io/png/gpu/decode.h"

enum { INTERLACE_FIELD = 28 };

/* The files that are taken, in the order of those offered. */
typedef struct selection {
    uint8_t *block;
    gf_png_file *files;
    gf_view *images;
    int count;
} selection;

/* An animation is left to its reader, which warns of the frames that are not read. */
static size_t samples(const gf_reader *reader)
{
    const gf_shape shape = reader->info.shape;
    const bool supported = !reader->info.converted && reader->info.frames == 1 &&
                           GF_MAX(shape.width, shape.height) <= GF_PNG_MAX_SIDE &&
                           reader->file.size > 0 && reader->file.size <= GF_PNG_MAX_FILE_BYTES &&
                           gf_span_number(&reader->file, INTERLACE_FIELD, 1, true) == 0;
    return supported ? gf_image_samples(shape) : 0;
}

/* A file has one thread block, which is about as fast as a core. */
static int slowdown(const gf_reader *reader)
{
    (void)reader;
    return 1;
}

/* The filtered rows, and the stream or the rows that need expanding. */
static size_t workspace(const gf_reader *reader)
{
    const gf_shape shape = reader->info.shape;
    return gf_stride(shape) * shape.height + reader->file.size + sizeof(gf_png_image) +
           4 * GF_PNG_PADDING;
}

/* A file that cannot be read, or has changed since it was opened, is left to its reader too. */
static bool load(gf_png_file *file, const gf_reader *reader, uint8_t *to)
{
    gf_error ignored;
    return gf_span_read(&reader->file, 0, to, reader->file.size, &ignored) &&
           gf_png_parse(file, to, reader->file.size, reader->info.indexed) &&
           gf_same_shape(file->image.shape, reader->info.shape);
}

static bool select_files(selection *s, gf_device *gpu, const gf_gpu_file *offered, int count,
                         gf_error *err)
{
    size_t room = gf_share_of(gpu, GF_CODEC_DATA_SHARE), total = 0;
    for (int i = 0; i < count; i++)
        total += offered[i].reader->file.size;
    if (!(s->files = gf_alloc(count * sizeof *s->files, err)) ||
        !(s->images = gf_alloc(count * sizeof *s->images, err)) ||
        !(s->block = gpu->backend->alloc(gpu, GF_STAGING, GF_MIN(total, room), err)))
        return false;
    uint8_t *at = s->block;
    for (const gf_gpu_file *offer = offered; offer < offered + count; offer++) {
        gf_png_file *file = &s->files[s->count];
        /* A file needs more of the room than its size, so the block cannot overflow. */
        if (offer->reader->file.size > room || !load(file, offer->reader, at) ||
            gf_png_device_bytes(file) > room)
            continue;
        if (!gf_device_image_alloc(gpu, offer->image, file->image.shape, err))
            return false;
        s->images[s->count++] = *offer->image;
        room -= gf_png_device_bytes(file);
        at += file->size;
    }
    return true;
}

static bool decode_selection(const selection *s, gf_device *gpu, const gf_gpu_file *offered,
                             const gf_idle_work *idle, gf_error *err)
{
    gf_png_group *group = gf_png_group_open(gpu, err);
    gf_stream *stream = group ? gpu->backend->open_stream(gpu, err) : NULL;
    bool ok = stream && gf_png_group_decode(group, stream, s->files, s->images, s->count, err);
    if (ok)
        gf_do_idle_work(idle);
    ok = ok && gpu->backend->wait(stream, &(gf_times){0}, err);
    if (stream)
        gpu->backend->close_stream(stream);
    for (int i = 0; ok && i < s->count; offered++)
        if (offered->image->data && !gf_png_group_decoded(group, i++))
            gf_device_image_free(gpu, offered->image);
    gf_png_group_close(group);
    return ok;
}

static bool decode(gf_device *gpu, const gf_gpu_file *offered, int count, const gf_idle_work *idle,
                   gf_error *err)
{
    selection s = {0};
    const bool ok = select_files(&s, gpu, offered, count, err) &&
                    (s.count == 0 || decode_selection(&s, gpu, offered, idle, err));
    gpu->backend->release(gpu, GF_STAGING, s.block);
    free(s.files);
    free(s.images);
    return ok;
}

const gf_gpu_decoder gf_png_gpu_decoder = {samples, slowdown, workspace, decode};
